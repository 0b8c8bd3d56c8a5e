// Products of a vector with a padded matrix too large for the cache, by one block. Memory sets
// their speed, so each thread asks for several pieces before it uses the first.
#pragma once
#include "tile.cuh"

constexpr int SWEEP_THREADS = 512;
// The columns that a warp reads at once: eight for each of a row's four threads.
constexpr int CHUNK = 32;
// The loads that a thread has in flight. Ten make 80 KB for a block; an H100 needs about 35 KB.
constexpr int BURST = BF16 ? 10 : 4;

// Eight operands. They stay packed, so that many can wait in registers.
struct Eight {
    unsigned words[2 * sizeof(Operand)];
    DEVICE float operator[](int i) const {
        return BF16 ? unpack_bf16(words[i / 2], i % 2) : __uint_as_float(words[i]);
    }
};

// A run of the rows of a matrix that the kernel does not change.
struct Strip {
    Rows<const Operand> matrix;
    int first, count;

    // Past the end, the last row repeats.
    DEVICE Eight load(int row, int col) const {
        const Operand* from = matrix[first + min(row, count - 1)] + col;
        Eight eight;
        UNROLL for (int i = 0; i < 2 * int(sizeof(Operand)); i += 4) {
            uint4 four = read_once(reinterpret_cast<const unsigned*>(from) + i);
            eight.words[i] = four.x, eight.words[i + 1] = four.y;
            eight.words[i + 2] = four.z, eight.words[i + 3] = four.w;
        }
        return eight;
    }
};

// Prefetches what every warp will read a little at a time, waiting for each piece.
DEVICE void warm(const float* values, int count) {
    for (int at = 8 * threadIdx.x; at < count; at += 8 * SWEEP_THREADS) prefetch_near(values + at);
}

// Calls take(col, Σ weight(row) · strip[row][col]) for each column, and for the padding.
// It ends with a barrier.
template <class Weight, class Take>
DEVICE void weigh_rows(Strip strip, Weight weight, Take take) {
    __shared__ Four parts[2 * SWEEP_THREADS];
    for (int left = 0; left < strip.matrix.stride; left += 8 * SWEEP_THREADS) {
        // A team of threads spans a row.
        int team = min(SWEEP_THREADS, (strip.matrix.stride - left) / 8);
        int teams = SWEEP_THREADS / team, own = threadIdx.x / team;
        Four sums[2] = {};
        for (int top = own; own < teams && top < strip.count; top += BURST * teams) {
            Eight values[BURST];
            float weights[BURST];
            UNROLL for (int b = 0; b < BURST; b++) {
                int row = top + b * teams;
                values[b] = strip.load(row, left + threadIdx.x % team * 8);
                weights[b] = row < strip.count ? weight(row) : 0.0f;
            }
            UNROLL for (int b = 0; b < BURST; b++) {
                UNROLL for (int i = 0; i < 8; i++) sums[i / 4][i % 4] += weights[b] * values[b][i];
            }
        }
        parts[2 * threadIdx.x] = sums[0], parts[2 * threadIdx.x + 1] = sums[1];
        __syncthreads();
        for (int col = threadIdx.x; col < 8 * team; col += SWEEP_THREADS) {
            float sum = 0.0f;
            for (int other = 0; other < teams; other++)
                sum += parts[2 * team * other + col / 4][col % 4];
            take(left + col, sum);
        }
        __syncthreads();
    }
}

// Calls visit(top) for this warp's share of the tiles of rows from `first` to `end`.
template <class Visit>
DEVICE void share_rows(int first, int end, Visit visit) {
    for (int top = first + TILE * warp_index(); top < end; top += TILE * (SWEEP_THREADS / WARP))
        visit(top);
}

// The matrix's column behind column `col` of tile number `index`. A chunk is two tiles, which
// interleave so that a thread's columns in both are one load.
DEVICE int swept_column(int index, int col) {
    return index / 2 * CHUNK + col / 4 * 8 + index % 2 * 4 + col % 4;
}

// Calls visit(index, tile, the same columns of `vector`) along the rows from `top`, by one warp.
// `vector` is as long as a padded row. Beyond that, both are zero.
template <class Visit>
DEVICE void sweep_columns(Strip strip, int top, const float* vector, Visit visit) {
    int stride = strip.matrix.stride;
    for (int first = 0; first * TILE < stride; first += BURST) {
        Eight values[BURST];
        UNROLL for (int b = 0; b < BURST; b++) {
            int col = swept_column(first + b / 2 * 2, Tile::col(0));
            values[b] = col < stride ? strip.load(top + Tile::row(b % 2), col) : Eight{};
        }
        UNROLL for (int b = 0; b < BURST; b++) {
            int index = first + b, col = swept_column(index, Tile::col(0));
            // Without a branch here, the compiler would put each load off until its use.
            if (index / 2 * CHUNK >= stride) break;
            Tile tile;
            UNROLL for (int i = 0; i < 8; i++) {
                tile.rows[i / 4][i % 4] = values[b / 2 * 2 + i / 4][b % 2 * 4 + i % 4];
            }
            visit(index, tile, col < stride ? load_four(vector + col) : Four{});
        }
    }
}

// Calls take(row, strip[row] · vector) for each row. It ends with a barrier.
template <class Take>
DEVICE void dot_rows(Strip strip, const float* vector, Take take) {
    warm(vector, strip.matrix.stride);
    share_rows(0, strip.count, [&](int top) {
        float dots[2] = {};
        sweep_columns(strip, top, vector, [&](int, Tile tile, Four own) {
            UNROLL for (int i = 0; i < 8; i++) dots[i / 4] += tile.rows[i / 4][i % 4] * own[i % 4];
        });
        UNROLL for (int half = 0; half < 2; half++) {
            float dot = over_row(dots[half]);
            int row = top + Tile::row(half);
            if (Tile::col(0) == 0 && row < strip.count) take(row, dot);
        }
    });
    __syncthreads();
}
