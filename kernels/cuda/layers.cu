// The simple operations between the fused ones. Each thread makes one value.
#include "common.cuh"

// out[row] = in[rows[row]], or in[row] without `rows`. The padding of `out` becomes zero.
KERNEL gather(Rows<Operand> out, In in, const int* rows) {
    int row, col;
    if (!locate(out.rows, out.stride, row, col)) return;
    out[row][col] = col < out.cols ? in[rows ? rows[row] : row][col] : 0.0f;
}

// out[rows[row]] += in[row], or out[row] without `rows`. No row is named twice.
KERNEL scatter_add(Out out, In in, const int* rows) {
    int row, col;
    if (locate(in.rows, in.cols, row, col)) out[rows ? rows[row] : row][col] += in[row][col];
}

KERNEL repeat_row(Out out, In in) {
    int row, col;
    if (locate(out.rows, out.cols, row, col)) out[row][col] = in[0][col];
}

// out[row] += the rows of `table` that its bag names.
KERNEL add_bags(Out out, In table, const int* starts, const int* ids) {
    int row, col;
    if (!locate(out.rows, out.cols, row, col) || starts[row] == starts[row + 1]) return;
    float sum = out[row][col];
    for (int at = starts[row]; at < starts[row + 1]; at++) sum += table[ids[at]][col];
    out[row][col] = sum;
}

// Dropout, with the CPU's hash and so its mask.
KERNEL add_kept(Out out, In in, unsigned threshold, float scale, unsigned seed) {
    int row, col;
    if (!locate(out.rows, out.cols, row, col)) return;
    unsigned hash = unsigned(thread_index()) * 0x9e3779b9u ^ seed;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    if (hash >= threshold) out[row][col] += scale * in[row][col];
}

// x is [rows, heads × (query, key) × size], and y is [rows, heads × 2 · reach].
struct Band {
    In x;
    const int* starts;
    int sequences, size, reach;

    // The rows within reach of `row` in its sequence, itself among them.
    DEVICE void near(int row, int& first, int& end) const {
        int sequence = sequence_of(starts, sequences, row);
        first = max(starts[sequence], row - reach);
        end = min(starts[sequence + 1], row + reach + 1);
    }
    DEVICE int column(int head, int row, int other) const {
        return (2 * head + 1) * reach + other - row - (other > row);
    }
};

KERNEL band_similarity(Out y, Band band) {
    int row, col, first, end;
    if (!locate(y.rows, y.cols, row, col)) return;
    band.near(row, first, end);
    int head = col / (2 * band.reach), offset = col % (2 * band.reach) - band.reach;
    int other = row + offset + (offset >= 0), query = 2 * head * band.size;
    float sum = 0.0f;
    if (first <= other && other < end) {
        for (int k = query; k < query + band.size; k++) {
            sum += band.x[row][k] * band.x[other][k + band.size];
        }
    }
    y[row][col] = sum / band.size;
}

KERNEL band_similarity_backward(Out dx, Band band, In dy) {
    int row, col, first, end;
    if (!locate(dx.rows, dx.cols, row, col)) return;
    band.near(row, first, end);
    int head = col / (2 * band.size);
    bool is_key = col / band.size % 2;
    float sum = 0.0f;
    for (int other = first; other < end; other++) {
        if (other == row) continue;
        sum += is_key ? dy[other][band.column(head, other, row)] * band.x[other][col - band.size]
                      : dy[row][band.column(head, row, other)] * band.x[other][col + band.size];
    }
    dx[row][col] += sum / band.size;
}
