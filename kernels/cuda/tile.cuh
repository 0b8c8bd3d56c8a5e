// Matrices of 16 × 16 values, spread over a warp, and their products on tensor cores.
#pragma once
#include "common.cuh"

constexpr int TILE = 16;

// A thread holds two rows of four columns.
struct Tile {
    Four rows[2];

    DEVICE static int row(int half) { return lane_index() / 4 + 8 * half; }
    DEVICE static int col(int i) { return lane_index() % 4 * 4 + i; }

    // Calls visit(row, col, value) for this thread's values.
    template <class Visit>
    DEVICE void each(Visit visit) {
        UNROLL for (int i = 0; i < 8; i++) visit(row(i / 4), col(i % 4), rows[i / 4][i % 4]);
    }
    template <class Read>
    DEVICE static Tile of(Read read) {
        Tile tile = {};
        tile.each([&](int row, int col, float& value) { value = read(row, col); });
        return tile;
    }

    // The sum of column col(lane / 8).
    DEVICE float column_sum() const {
        Four sums;
        UNROLL for (int i = 0; i < 4; i++) sums[i] = rows[0][i] + rows[1][i];
        // Two threads split their columns, and each gives away those that it does not keep.
        auto trade = [](float first, float second, int mask) {
            bool keeps_second = lane_index() & mask;
            return (keeps_second ? second : first) + exchange(keeps_second ? first : second, mask);
        };
        float even = trade(sums[0], sums[2], 16), odd = trade(sums[1], sums[3], 16);
        float sum = trade(even, odd, 8);
        return sum + exchange(sum, 4);
    }
};

// Sums over the four threads that share a row.
DEVICE float over_row(float value) {
    value += exchange(value, 1);
    return value + exchange(value, 2);
}

// A tile in bf16. For f32 a second term holds what rounding lost, which makes 16 bits in all.
struct alignas(16) Factor {
    static constexpr int TERMS = BF16 ? 1 : 2;
    unsigned words[TERMS][4];

    Factor() = default;
    DEVICE Factor(Tile tile) {
        UNROLL for (int word = 0; word < 4; word++) {
            float first = tile.rows[word % 2][word / 2 * 2];
            float second = tile.rows[word % 2][word / 2 * 2 + 1];
            UNROLL for (int term = 0; term < TERMS; term++) {
                words[term][word] = pack_bf16(first, second);
                first -= unpack_bf16(words[term][word], 0);
                second -= unpack_bf16(words[term][word], 1);
            }
        }
    }
};

// The right factor of a product. `multiply_tile` would give a thread columns 2t and 2t + 1 of each
// half; these are ordered so that it gets 4t to 4t + 3, and a product can be the next left factor.
struct Right {
    Factor transposed;

    template <class Read>
    DEVICE static Right of(Read read) {
        return {Tile::of([&](int at, int row) {
            int half = at / 8, g = at % 8;
            return read(row, g / 2 * 4 + 2 * half + g % 2);
        })};
    }
};

// sum += left · right, by the whole warp.
DEVICE void add_product(Tile& sum, Factor left, Right right) {
    UNROLL for (int half = 0; half < 2; half++) {
        Four &upper = sum.rows[0], &lower = sum.rows[1];
        int i = 2 * half;
        float c[4] = {upper[i], upper[i + 1], lower[i], lower[i + 1]};
        // The product of the two second terms is too small to matter.
        UNROLL for (int pair = 0; pair < 2 * Factor::TERMS - 1; pair++) {
            const unsigned* b = right.transposed.words[pair / 2];
            multiply_tile(c, left.words[pair % 2], b[half], b[2 + half]);
        }
        upper[i] = c[0], upper[i + 1] = c[1], lower[i] = c[2], lower[i + 1] = c[3];
    }
}
