// The Kaldi pitch tracker for a batch of signals. The CPU's code explains each stage.
#include "common.cuh"

// Signals or their frames, one after another.
struct Batch {
    const int* starts;
    int count;

    DEVICE int length(int signal) const { return starts[signal + 1] - starts[signal]; }
    DEVICE int signal_of(int index) const { return sequence_of(starts, count, index); }
};

// A thread for each output. `weights` is [phases, taps], and `offsets` has each phase's first input
// within its period of `period` inputs.
KERNEL resample(Out out, Batch outputs, const float* samples, Batch inputs, In weights,
                const int* offsets, int period) {
    int index = thread_index();
    if (index >= out.cols) return;
    int signal = outputs.signal_of(index), n = index - outputs.starts[signal],
        phase = n % weights.rows;
    int first = n / weights.rows * period + offsets[phase];
    float sum = 0.0f;
    for (int k = max(0, -first); k < min(weights.cols, inputs.length(signal) - first); k++) {
        sum += weights[phase][k] * samples[inputs.starts[signal] + first + k];
    }
    out[0][index] = sum;
}

// A block for each signal. As in Kaldi, the last two samples do not count.
KERNEL ballast(Out ballasts, const float* samples, Batch signals, int frame_length, float factor) {
    __shared__ double sums[BLOCK], squares[BLOCK];
    int count = signals.length(blockIdx.x) - 2;
    double sum = 0.0, square = 0.0;
    for (int n = threadIdx.x; n < count; n += BLOCK) {
        double x = samples[signals.starts[blockIdx.x] + n];
        sum += x;
        square += x * x;
    }
    sums[threadIdx.x] = sum;
    squares[threadIdx.x] = square;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int i = 1; i < BLOCK; i++) sum += sums[i], square += squares[i];
    double mean = sum / max(count, 1),
           energy = (square / max(count, 1) - mean * mean) * frame_length;
    ballasts[blockIdx.x][0] = energy * energy * factor;
}

// A warp for each frame, with shared memory for the samples that its lags cover.
// Both results are [frames, lags].
KERNEL nccf(Out ballasted, Out plain, Batch frames, const float* samples, Batch signals,
            In ballasts, int length, int shift, int first_lag) {
    float* x = static_cast<float*>(shared_memory());
    int frame = blockIdx.x, signal = frames.signal_of(frame);
    int start = (frame - frames.starts[signal]) * shift;
    auto sample = [&](int n) {
        return start + n < signals.length(signal) ? samples[signals.starts[signal] + start + n]
                                                  : 0.0f;
    };
    float mean = 0.0f;
    for (int n = threadIdx.x; n < length; n += WARP) mean += sample(n);
    mean = over_warp(Sum(), mean) / length;
    for (int n = threadIdx.x; n < length + first_lag + plain.cols - 1; n += WARP)
        x[n] = sample(n) - mean;
    __syncthreads();
    for (int lag = threadIdx.x; lag < plain.cols; lag += WARP) {
        float product = 0.0f, own_energy = 0.0f, energy = 0.0f;
        for (int n = 0; n < length; n++) {
            float later = x[n + first_lag + lag];
            product += x[n] * later;
            own_energy += x[n] * x[n];
            energy += later * later;
        }
        auto ratio = [&](float norm) { return norm > 0.0f ? product / sqrtf(norm) : 0.0f; };
        ballasted[frame][lag] = ratio(own_energy * energy + ballasts[signal][0]);
        plain[frame][lag] = ratio(own_energy * energy);
    }
}

constexpr int MOST_STATES = 448;
// The lags from which a state's correlation is interpolated.
constexpr int BAND = 11;

// A block for each signal, and a thread for each state. Writes the cheapest path's state at each
// frame. `origins` is scratch, [frames, states], and `interpolation` is [states, lags].
KERNEL __launch_bounds__(MOST_STATES)
    pitch_path(int* path, Rows<int> origins, In ballasted, In interpolation, Batch frames,
               const float* lag_costs, float jump_cost) {
    __shared__ float costs[MOST_STATES];
    int first = frames.starts[blockIdx.x], end = frames.starts[blockIdx.x + 1];
    int to = threadIdx.x, states = origins.cols;
    const float* own = interpolation[min(to, states - 1)];
    int first_lag = 0;
    while (first_lag + BAND < interpolation.cols && own[first_lag] == 0.0f) first_lag++;
    EXPECT(first_lag + BAND == interpolation.cols || own[first_lag + BAND] == 0.0f);
    float band[BAND];
    UNROLL for (int k = 0; k < BAND; k++) band[k] = own[first_lag + k];
    costs[to] = 0.0f;
    __syncthreads();
    for (int frame = first; frame < end; frame++) {
        float best = -minus_infinity();
        if (to < states) {
            float correlation = 0.0f, jump = to;
            UNROLL for (int k = 0; k < BAND; k++) {
                correlation += band[k] * ballasted[frame][first_lag + k];
            }
            int origin = 0;
            _Pragma("unroll 8") for (int from = 0; from < states; from++, jump -= 1.0f) {
                // Rounded as on the CPU, not fused, since near ties are common.
                float cost = costs[from] + __fmul_rn(jump * jump, jump_cost);
                if (cost < best) best = cost, origin = from;
            }
            best += 1.0f - correlation + __fmul_rn(lag_costs[to], correlation);
            origins[frame][to] = origin;
        }
        costs[to] = best + over_block(Max(), -best);
        __syncthreads();
    }
    if (to > 0) return;
    int state = 0;
    while (state + 1 < states && costs[state] != 0.0f) state++;
    for (int frame = end - 1; frame >= first; frame--) {
        path[frame] = state;
        state = origins[frame][state];
    }
}

struct Point {
    float nccf, log_pitch, voicing;
};

// A thread for each frame. `interpolation` is [states, lags].
KERNEL pitch_points(Point* points, const int* path, In plain, In interpolation,
                    const float* lag_seconds) {
    int frame = thread_index();
    if (frame >= plain.rows) return;
    float nccf = 0.0f;
    for (int lag = 0; lag < plain.cols; lag++)
        nccf += interpolation[path[frame]][lag] * plain[frame][lag];
    nccf = fminf(fmaxf(nccf, -1.0f), 1.0f);
    float n = fabsf(nccf);
    float log_odds = -5.2f + 5.4f * expf(7.5f * (n - 1.0f)) + 4.8f * n - 2.0f * expf(-10.0f * n) +
                     4.2f * expf(20.0f * (n - 1.0f));
    points[frame] = {nccf, logf(1.0f / lag_seconds[path[frame]]), sigmoid(log_odds)};
}

// A thread for each row of `out`, which may have fewer frames of a signal than `points`.
KERNEL pitch_features(Out out, Batch rows, const Point* points, Batch frames, In delta, int reach,
                      float voicing_scale, float pitch_scale, float delta_scale) {
    int row = thread_index();
    if (row >= out.rows) return;
    int signal = rows.signal_of(row), t = row - rows.starts[signal],
        last = frames.length(signal) - 1;
    points += frames.starts[signal];
    float weight = 0.0f, above_mean = 0.0f, slope = 0.0f;
    for (int u = max(t - reach, 0); u <= min(t + reach, last); u++) {
        weight += points[u].voicing;
        above_mean += points[u].voicing * (points[t].log_pitch - points[u].log_pitch);
    }
    for (int k = 0; k < delta.cols; k++) {
        slope += delta[0][k] * points[min(max(t + k - delta.cols / 2, 0), last)].log_pitch;
    }
    out[row][0] = voicing_scale * (powf(1.0f - points[t].nccf + 1e-4f, 0.15f) - 1.0f);
    out[row][1] = pitch_scale * above_mean / weight;
    out[row][2] = delta_scale * slope;
}
