// Log mel energies and their deltas, for a batch of signals.
#include "common.cuh"

// Samples from full scale at ±1 to the 16-bit scale, with the CPU's limits.
KERNEL to_kaldi_scale(Out samples) {
    constexpr float FULL_SCALE = 32768.0f;
    int index = thread_index();
    if (index >= samples.cols) return;
    float x = samples[0][index];
    samples[0][index] = x != x ? 0.0f : fminf(fmaxf(x, -FULL_SCALE), FULL_SCALE) * FULL_SCALE;
}

struct Complex {
    float re, im;
    DEVICE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
    DEVICE Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
    DEVICE Complex operator*(Complex b) const {
        return {re * b.re - im * b.im, re * b.im + im * b.re};
    }
};

// A warp for each frame, with `half` complex values and as many floats of shared memory, where
// 2 · half is the length of the transform. `turns[k]` is exp(-πik / half).
// `filters` is [bins, half], and `spans` has the first and end columns that each bin uses.
KERNEL log_mel(Out out, const float* all_samples, const int* sample_starts, const int* frame_starts,
               int signals, int shift, float preemphasis, In window, const Complex* turns,
               In filters, const int* spans) {
    int frame = blockIdx.x, signal = sequence_of(frame_starts, signals, frame), half = filters.cols;
    const float* samples =
        all_samples + sample_starts[signal] + (frame - frame_starts[signal]) * shift;
    Complex* z = static_cast<Complex*>(shared_memory());
    float* power = reinterpret_cast<float*>(z + half);

    float mean = 0.0f;
    for (int n = threadIdx.x; n < window.cols; n += WARP) mean += samples[n];
    mean = over_warp(Sum(), mean) / window.cols;
    // The window is zero at the first sample, which has no predecessor to subtract.
    auto windowed = [&](int n) {
        if (n == 0 || n >= window.cols) return 0.0f;
        return (samples[n] - mean - preemphasis * (samples[n - 1] - mean)) * window[0][n];
    };
    // The even and odd samples are the two parts of a complex signal, stored in bit-reversed order.
    for (int n = threadIdx.x; n < half; n += WARP) {
        z[__brev(n) >> (__clz(half) + 1)] = {windowed(2 * n), windowed(2 * n + 1)};
    }
    __syncthreads();
    for (int span = 1, turn = half; span < half; span *= 2, turn /= 2) {
        for (int pair = threadIdx.x; pair < half / 2; pair += WARP) {
            int k = pair & (span - 1), low = 2 * pair - k;
            Complex a = z[low], b = z[low + span] * turns[k * turn];
            z[low] = a + b;
            z[low + span] = a - b;
        }
        __syncthreads();
    }
    for (int k = threadIdx.x; k < half; k += WARP) {
        Complex a = z[k], b = z[(half - k) & (half - 1)];
        Complex even = {a.re + b.re, a.im - b.im}, odd = {a.im + b.im, b.re - a.re};
        Complex twice = even + odd * turns[k];
        power[k] = 0.25f * (twice.re * twice.re + twice.im * twice.im);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < filters.rows; bin += WARP) {
        constexpr float EPSILON = 1.1920929e-7f;
        float energy = 0.0f;
        for (int k = spans[2 * bin]; k < spans[2 * bin + 1]; k++)
            energy += filters[bin][k] * power[k];
        out[frame][bin] = logf(fmaxf(energy, EPSILON));
    }
}

// Convolves each column of `in` along time, repeating a signal's first and last frames.
// `out` may have fewer frames of a signal than `in`.
KERNEL convolve_frames(Out out, const int* out_starts, In in, const int* in_starts, int signals,
                       In weights) {
    int row, col;
    if (!locate(out.rows, out.cols, row, col)) return;
    int signal = sequence_of(out_starts, signals, row);
    int first = in_starts[signal], last = in_starts[signal + 1] - 1;
    int start = first + row - out_starts[signal] - weights.cols / 2;
    float sum = 0.0f;
    for (int k = 0; k < weights.cols; k++)
        sum += weights[0][k] * in[min(max(start + k, first), last)][col];
    out[row][col] = sum;
}
