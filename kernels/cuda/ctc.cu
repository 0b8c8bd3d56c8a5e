// Connectionist temporal classification, in logarithms: its loss, and forced alignment.
// Unit 0 is the blank. State 2k + 1 emits unit k of the target, and the even states the blank.
#include "common.cuh"

struct Batch {
    In log_p;           // [frames, units]
    const int* frames;  // The first frame of each sequence, and the end.
    const int* starts;  // Where each sequence's target begins in `units`, and the end.
    const int* units;
    const int* is_used;  // Whether each sequence has a target, and frames enough for it.
    int sequences;
};

// One sequence's frames and states. Read in reverse, its α is the β of the plain reading.
struct Lattice {
    In log_p;
    const int* target;
    int first_frame, frames, states;
    bool is_reversed;

    DEVICE Lattice(const Batch& batch, int sequence, bool is_reversed)
        : log_p(batch.log_p),
          target(batch.units + batch.starts[sequence]),
          first_frame(batch.frames[sequence]),
          frames(batch.frames[sequence + 1] - first_frame),
          states(2 * (batch.starts[sequence + 1] - batch.starts[sequence]) + 1),
          is_reversed(is_reversed) {}

    DEVICE int row(int t) const { return first_frame + (is_reversed ? frames - 1 - t : t); }
    DEVICE int unit(int s) const {
        return s % 2 ? target[(is_reversed ? states - 1 - s : s) / 2] : 0;
    }
    DEVICE float emission(int t, int s) const {
        return fmaxf(log_p[row(t)][unit(s)], LOWEST_EXPONENT);
    }
    // How many states back a path into `s` can come from.
    DEVICE int reach(int s) const { return s >= 3 && unit(s) != unit(s - 2) ? 2 : min(s, 1); }

    // α[t][s] = emission(t, s) + the join of α[t-1][s - reach(s) ..= s], by the whole block.
    template <class Join>
    DEVICE void fill(Rows<double> alpha, Join join) const {
        for (int t = 0; t < frames; t++) {
            for (int s = threadIdx.x; s < states; s += blockDim.x) {
                // These are far apart in a large matrix, and every frame would wait for them.
                prefetch(log_p[row(min(t + 4, frames - 1))] + unit(s));
                float emitted = emission(t, s);
                double sum = s < 2 ? 0.0 : minus_infinity();
                if (t > 0) {
                    const double* before = alpha[row(t - 1)] + s;
                    int back = reach(s);
                    sum = join(before[0], back > 0 ? before[-1] : minus_infinity());
                    sum = join(sum, back > 1 ? before[-2] : minus_infinity());
                }
                alpha[row(t)][s] = sum + emitted;
            }
            __syncthreads();
        }
    }
};

// A block for each sequence and each of α and β, which are [frames, most states].
KERNEL ctc_sums(Batch batch, Pair<double> sums) {
    if (!batch.is_used[blockIdx.x]) return;
    Lattice lattice(batch, blockIdx.x, blockIdx.y);
    lattice.fill(sums[blockIdx.y], [](double a, double b) { return log_add(a, b); });
}

// A warp for each frame, alone in its block. `losses` comes as zeros.
KERNEL ctc_gradient(Out losses, Out gradient, Batch batch, Pair<double> sums, float weight) {
    int row = blockIdx.x, sequence = sequence_of(batch.frames, batch.sequences, row);
    bool is_used = batch.is_used[sequence];
    _Pragma("unroll 8") for (int unit = threadIdx.x; unit < gradient.cols; unit += WARP) {
        gradient[row][unit] = is_used ? weight * expf(batch.log_p[row][unit]) : 0.0f;
    }
    if (!is_used) return;
    __syncthreads();

    Lattice lattice(batch, sequence, false);
    int t = row - lattice.first_frame, last = lattice.states - 1;
    const double* closing = sums.first[lattice.row(lattice.frames - 1)] + last;
    double total = last ? log_add(closing[0], closing[-1]) : closing[0];
    // Both sums hold this frame's emission.
    auto share = [&](int s) {
        double through = sums.first[row][s] + sums.second[row][last - s] - lattice.emission(t, s);
        return expf(float(through - total));
    };
    // The first state of each unit subtracts the shares of all its states.
    for (int s = 2 * threadIdx.x + 1; s < last; s += 2 * WARP) {
        int unit = lattice.unit(s), other = 1;
        while (lattice.unit(other) != unit) other += 2;
        if (other < s) continue;
        float sum = 0.0f;
        for (; other < last; other += 2) sum += lattice.unit(other) == unit ? share(other) : 0.0f;
        gradient[row][unit] -= weight * sum;
    }
    float blank = 0.0f;
    for (int s = 2 * threadIdx.x; s <= last; s += 2 * WARP) blank += share(s);
    blank = over_warp(Sum(), blank);
    if (threadIdx.x > 0) return;
    gradient[row][0] -= weight * blank;
    if (t == 0) losses[sequence][0] = -total;
}

// A block for each sequence. Writes the best path's state at each frame.
KERNEL ctc_align(int* path, Batch batch, Rows<double> best) {
    if (!batch.is_used[blockIdx.x]) return;
    Lattice lattice(batch, blockIdx.x, false);
    lattice.fill(best, [](double a, double b) { return fmax(a, b); });
    if (threadIdx.x > 0) return;
    int s = lattice.states - 1, reach = min(s, 1);
    for (int t = lattice.frames - 1; t >= 0; t--) {
        const double* scores = best[lattice.row(t)];
        int winner = s;
        for (int back = 1; back <= reach; back++) {
            if (scores[s - back] > scores[winner]) winner = s - back;
        }
        path[lattice.row(t)] = s = winner;
        reach = lattice.reach(s);
    }
}
