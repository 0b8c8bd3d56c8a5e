// Location-based attention for all running lanes and both directions of a layer.
//
//   location[j][c] = Σₖ filters[c][k] · previous weights[j + k - reach]
//   hidden[j][a]   = tanh(keys[j][a] + query[a] + Σ_c mix[a][c] · location[j][c])
//   weights        = softmax over frames j of Σ_a score[a] · hidden[j][a]
//   context        = Σ_j weights[j] · values[j]
//
// `hidden` is never stored. The backward steps compute only what the recurrence needs; the
// gradients of the keys, values and weights wait for one launch each over all steps.
#include "lstm.cuh"

// The host sets it; this value is for checking that the file compiles.
#ifndef CHANNELS
#define CHANNELS 10
#endif

// A value for each channel and one more, loaded as whole vectors.
struct alignas(16) Record {
    float values[CHANNELS / 4 * 4 + 4];

    DEVICE float& extra() { return values[CHANNELS]; }
    DEVICE float dot(const Record& other) const {
        float sum = 0.0f;
        UNROLL for (int c = 0; c < CHANNELS; c++) sum += values[c] * other.values[c];
        return sum;
    }
    DEVICE void add_scaled(float scale, const Record& other) {
        UNROLL for (int c = 0; c < CHANNELS; c++) values[c] += scale * other.values[c];
    }
};

DEVICE Record* records(float* row) { return reinterpret_cast<Record*>(row); }

struct Lane {
    int first_frame, frames, steps;
};

struct Attention {
    Rows<const Operand> values;  // [frames, values]
    Pair<const Operand> keys;    // [frames, size]
    Pair<float> weights;         // [rows, most frames]; zeros at first
    Out scorers;  // [directions, size] records: mix[a], and score[a] as the extra; padded to eight
    Out filters;  // [directions, taps] records
    Out locations;  // [slots, most frames] records, in training; the extra becomes d score[j]
    const Lane* lanes;
    int size, taps;
};

// A block's share: one direction and one `part` of the work (blockIdx.x) on one lane (blockIdx.y).
// The directions are neighbours, so that the second finds the values in the cache.
struct Place : Lane {
    int d, part, lane;
    int scratch_row;  // In a matrix with a row for each direction and lane.

    DEVICE Place(const Layer& layer, const Attention& attention)
        : Lane(attention.lanes[blockIdx.y]),
          d(blockIdx.x % layer.directions),
          part(blockIdx.x / layer.directions),
          lane(blockIdx.y),
          scratch_row(d * layer.running(0) + lane) {}

    // Where a part is a tile of WARP frames, each warp has a thread on each of them.
    DEVICE bool is_past_end() const { return part * WARP >= frames; }
    DEVICE bool has_frame() const { return part * WARP + lane_index() < frames; }
    DEVICE int frame() const { return min(part * WARP + lane_index(), frames - 1); }
};

// The weights of the step before, which at first are all on the frame where reading begins.
struct Previous {
    const float* weights;
    int frames, start;

    DEVICE Previous(const Layer& layer, const Attention& attention, int d, int step, int lane)
        : weights(step ? attention.weights[d][layer.row(d, step - 1, lane)] : nullptr),
          frames(attention.lanes[lane].frames),
          start(layer.is_backward(d) ? frames - 1 : 0) {}

    DEVICE float operator[](int frame) const {
        return frame < 0 || frame >= frames ? 0.0f : weights ? weights[frame] : frame == start;
    }
};

// Sums each thread's first N values with those of the same lane in the other warps.
template <int N>
DEVICE void sum_over_warps(float* values) {
    __shared__ float parts[N ? N : 1][WARPS][WARP];
    UNROLL for (int n = 0; n < N; n++) parts[n][warp_index()][lane_index()] = values[n];
    __syncthreads();
    for (int n = warp_index(); n < N; n += WARPS) {
        UNROLL for (int warp = 1; warp < WARPS; warp++) parts[n][0][lane_index()] +=
            parts[n][warp][lane_index()];
    }
    __syncthreads();
    UNROLL for (int n = 0; n < N; n++) values[n] = parts[n][0][lane_index()];
    __syncthreads();
}

// Sums eight values over a warp in nine exchanges. A thread gets sum number lane / 4.
DEVICE float sum_eight_over_warp(float (&values)[8]) {
    UNROLL for (int half = 4; half; half /= 2) {
        bool keeps_upper = lane_index() & 4 * half;
        UNROLL for (int i = 0; i < half; i++) {
            float lower = values[i], upper = values[i + half];
            values[i] =
                (keeps_upper ? upper : lower) + exchange(keeps_upper ? lower : upper, 4 * half);
        }
    }
    values[0] += exchange(values[0], 2);
    return values[0] + exchange(values[0], 1);
}

// Calls visit(first a, i, scorer, hidden) for this warp's share of a frame, eight values at a time.
template <class Visit>
DEVICE void for_each_hidden(const Layer& layer, const Attention& attention, const Place& at,
                            int step, const Record& location, Visit visit) {
    const float* query = layer.gates[layer.slot(at.d, step, at.lane)] + 4 * layer.units;
    for (int first = 8 * warp_index(); first < attention.size; first += 8 * WARPS) {
        Eight keys = load_eight(attention.keys[at.d][at.first_frame + at.frame()] + first);
        UNROLL for (int i = 0; i < 8; i++) {
            Record scorer = records(attention.scorers[at.d])[first + i];
            float sum = keys[i] + query[min(first + i, attention.size - 1)] + scorer.dot(location);
            visit(first, i, scorer, squash(sum));
        }
    }
}

// Lays out one direction's weights as records. A thread takes one of each kind.
KERNEL pack_scorer(Attention attention, int d, In score, In mix, In filters) {
    int index = thread_index();
    if (index < attention.size) {
        Record& scorer = records(attention.scorers[d])[index];
        for (int c = 0; c < CHANNELS; c++) scorer.values[c] = mix[index][c];
        scorer.extra() = score[0][index];
    }
    if (index < attention.taps) {
        for (int c = 0; c < CHANNELS; c++)
            records(attention.filters[d])[index].values[c] = filters[c][index];
    }
}

// A part is a tile of frames. scores is [directions × lanes, most frames].
KERNEL attention_scores(Layer layer, Attention attention, int step, Out scores) {
    Place at(layer, attention);
    if (at.is_past_end()) return;
    Previous previous(layer, attention, at.d, step, at.lane);
    Record location = {};
    for (int k = warp_index(); k < attention.taps; k += WARPS) {
        Record filter = records(attention.filters[at.d])[k];
        location.add_scaled(previous[at.frame() + k - attention.taps / 2], filter);
    }
    sum_over_warps<CHANNELS>(location.values);

    float score = 0.0f;
    for_each_hidden(
        layer, attention, at, step, location,
        [&](int, int, Record& scorer, float hidden) { score += scorer.extra() * hidden; });
    sum_over_warps<1>(&score);
    if (warp_index() > 0 || !at.has_frame()) return;
    scores[at.scratch_row][at.frame()] = score;
    if (attention.locations.rows) {
        records(attention.locations[layer.slot(at.d, step, at.lane)])[at.frame()] = location;
    }
}

// A part is 64 columns of the values, and finds the softmax for itself. contexts is [slots,
// values].
KERNEL attention_context(Layer layer, Attention attention, int step, In all_scores,
                         Rows<Operand> contexts) {
    constexpr int COLUMNS = 64, GROUPS = BLOCK * 8 / COLUMNS;
    __shared__ float parts[GROUPS][COLUMNS];
    Place at(layer, attention);
    const float* scores = all_scores[at.scratch_row];
    float top = minus_infinity(), total = 0.0f;
    for (int j = threadIdx.x; j < at.frames; j += BLOCK) top = fmaxf(top, scores[j]);
    top = over_block(Max(), top);
    // Not fmaxf, which would hide a NaN from the check for divergence.
    auto mass = [&](int j) {
        return __expf(scores[j] - top < LOWEST_EXPONENT ? LOWEST_EXPONENT : scores[j] - top);
    };
    for (int j = threadIdx.x; j < at.frames; j += BLOCK) total += mass(j);
    total = over_block(Sum(), total);
    float scale = at.frames ? 1.0f / total : 0.0f;
    for (int j = threadIdx.x; at.part == 0 && j < at.frames; j += BLOCK) {
        attention.weights[at.d][layer.row(at.d, step, at.lane)][j] = scale * mass(j);
    }

    int group = threadIdx.x / 8, offset = threadIdx.x % 8 * 8, first = at.part * COLUMNS;
    float sums[8] = {};
    if (first + offset < contexts.cols) {
        _Pragma("unroll 4") for (int j = group; j < at.frames; j += GROUPS) {
            Eight values = load_eight(attention.values[at.first_frame + j] + first + offset);
            float weight = mass(j);
            UNROLL for (int i = 0; i < 8; i++) sums[i] += weight * values[i];
        }
    }
    UNROLL for (int i = 0; i < 8; i++) parts[group][offset + i] = sums[i];
    __syncthreads();
    if (threadIdx.x >= COLUMNS || first + threadIdx.x >= contexts.cols) return;
    float sum = 0.0f;
    for (int group = 0; group < GROUPS; group++) sum += parts[group][threadIdx.x];
    contexts[layer.slot(at.d, step, at.lane)][first + threadIdx.x] = scale * sum;
}

// What the backward steps leave for each other and for the sums over all steps.
struct Gradients {
    In contexts;      // [slots, values]
    Out weights;      // [directions × lanes, most frames], for the current step
    Out locations;    // [slots, most frames] records
    Out query_parts;  // [directions × lanes, tiles × size], for the current step
};

// A part is a tile of frames. The weights are asked for by the context, by the next step's
// location features, and perhaps by a loss of their own.
KERNEL attention_weights_backward(Layer layer, Attention attention, int step, Gradients gradients,
                                  Pair<const float> from_loss) {
    Place at(layer, attention);
    if (at.is_past_end()) return;
    const float* d_context = gradients.contexts[layer.slot(at.d, step, at.lane)];
    float sum = 0.0f;
    for (int first = 8 * warp_index(); first < attention.values.cols; first += 8 * WARPS) {
        Eight values = load_eight(attention.values[at.first_frame + at.frame()] + first);
        // The padding of the values is zero.
        UNROLL for (int i = 0; i < 8; i++) sum +=
            values[i] * d_context[min(first + i, attention.values.cols - 1)];
    }
    for (int k = warp_index(); step + 1 < at.steps && k < attention.taps; k += WARPS) {
        int j = at.frame() - k + attention.taps / 2;
        if (j < 0 || j >= at.frames) continue;
        Record d_location = records(gradients.locations[layer.slot(at.d, step + 1, at.lane)])[j];
        Record filter = records(attention.filters[at.d])[k];
        sum += filter.dot(d_location);
    }
    sum_over_warps<1>(&sum);
    if (warp_index() > 0 || !at.has_frame()) return;
    if (from_loss[at.d].rows) sum += from_loss[at.d][layer.row(at.d, step, at.lane)][at.frame()];
    gradients.weights[at.scratch_row][at.frame()] = sum;
}

// A part is a tile of frames.
KERNEL attention_scores_backward(Layer layer, Attention attention, int step, Gradients gradients) {
    Place at(layer, attention);
    if (at.is_past_end()) return;
    int slot = layer.slot(at.d, step, at.lane);
    const float* weights = attention.weights[at.d][layer.row(at.d, step, at.lane)];
    const float* d_weights = gradients.weights[at.scratch_row];
    float expected = 0.0f;
    for (int j = threadIdx.x; j < at.frames; j += BLOCK) expected += weights[j] * d_weights[j];
    expected = over_block(Sum(), expected);
    float d_score =
        at.has_frame() ? weights[at.frame()] * (d_weights[at.frame()] - expected) : 0.0f;

    Record location = records(attention.locations[slot])[at.frame()], d_location = {};
    float* d_query = gradients.query_parts[at.scratch_row] + at.part * attention.size;
    float d_hidden[8];
    for_each_hidden(layer, attention, at, step, location,
                    [&](int first, int i, Record& scorer, float hidden) {
                        d_hidden[i] = d_score * scorer.extra() * (1.0f - hidden * hidden);
                        d_location.add_scaled(d_hidden[i], scorer);
                        if (i < 7) return;
                        float sum = sum_eight_over_warp(d_hidden);
                        int a = first + lane_index() / 4;
                        if (lane_index() % 4 == 0 && a < attention.size) d_query[a] = sum;
                    });
    sum_over_warps<CHANNELS>(d_location.values);
    if (warp_index() > 0 || !at.has_frame()) return;
    records(gradients.locations[slot])[at.frame()] = d_location;
    records(attention.locations[slot])[at.frame()].extra() = d_score;
}

// A part is BLOCK columns of the query.
KERNEL attention_query_backward(Layer layer, Attention attention, int step, Gradients gradients,
                                Rows<Operand> d_gates) {
    Place at(layer, attention);
    int a = at.part * BLOCK + threadIdx.x;
    if (a >= attention.size) return;
    float sum = 0.0f;
    for (int tile = 0; tile * WARP < at.frames; tile++) {
        sum += gradients.query_parts[at.scratch_row][tile * attention.size + a];
    }
    d_gates[layer.slot(at.d, step, at.lane)][4 * layer.units + a] = sum;
}

// Over all steps. A part is a tile of frames, and blockIdx.z chooses the columns. `sums` has a row
// for each direction, lane and tile: its share of the gradient of mix, then that of score.
KERNEL attention_keys_backward(Layer layer, Attention attention, Pair<float> d_keys, Out sums) {
    Place at(layer, attention);
    int a = blockIdx.z * blockDim.x + threadIdx.x;
    if (a >= attention.size) return;
    Record scorer = records(attention.scorers[at.d])[a], d_scorer = {};
    for (int j = at.part * WARP; j < min(at.part * WARP + WARP, at.frames); j++) {
        float key = attention.keys[at.d][at.first_frame + j][a], d_key = 0.0f;
        _Pragma("unroll 4") for (int step = 0; step < at.steps; step++) {
            int slot = layer.slot(at.d, step, at.lane);
            Record location = records(attention.locations[slot])[j];
            float hidden =
                squash(key + layer.gates[slot][4 * layer.units + a] + scorer.dot(location));
            float d_hidden = location.extra() * scorer.extra() * (1.0f - hidden * hidden);
            d_key += d_hidden;
            d_scorer.add_scaled(d_hidden, location);
            d_scorer.extra() += location.extra() * hidden;
        }
        d_keys[at.d][at.first_frame + j][a] = d_key;
    }
    float* row = sums[at.scratch_row * (gridDim.x / layer.directions) + at.part];
    UNROLL for (int c = 0; c < CHANNELS; c++) row[a * CHANNELS + c] = d_scorer.values[c];
    row[attention.size * CHANNELS + a] = d_scorer.extra();
}

// A part is a step. `sums` is [slots, channels × taps]: each slot's share of the filters' gradient.
KERNEL attention_filters_backward(Layer layer, Attention attention, Gradients gradients, Out sums) {
    Place at(layer, attention);
    if (at.part >= at.steps) return;
    int slot = layer.slot(at.d, at.part, at.lane);
    Previous previous(layer, attention, at.d, at.part, at.lane);
    for (int k = threadIdx.x; k < attention.taps; k += BLOCK) {
        Record sum = {};
        for (int j = 0; j < at.frames; j++) {
            Record d_location = records(gradients.locations[slot])[j];
            sum.add_scaled(previous[j + k - attention.taps / 2], d_location);
        }
        UNROLL for (int c = 0; c < CHANNELS; c++) sums[slot][c * attention.taps + k] =
            sum.values[c];
    }
}

// Over all steps and directions. A block takes eight frames (blockIdx.x) of a lane (blockIdx.y).
KERNEL attention_values_backward(Layer layer, Attention attention, Gradients gradients,
                                 Out d_values) {
    int lane = blockIdx.y, first = 8 * blockIdx.x, col = blockIdx.z * blockDim.x + threadIdx.x;
    Lane own = attention.lanes[lane];
    if (col >= d_values.cols || first >= own.frames) return;
    float sums[8] = {};
    for (int d = 0; d < layer.directions; d++) {
        for (int step = 0; step < own.steps; step++) {
            const float* weights = attention.weights[d][layer.row(d, step, lane)];
            float d_context = gradients.contexts[layer.slot(d, step, lane)][col];
            UNROLL for (int i = 0; i < 8; i++) sums[i] +=
                weights[min(first + i, own.frames - 1)] * d_context;
        }
    }
    UNROLL for (int i = 0; i < 8; i++) {
        if (first + i < own.frames) d_values[own.first_frame + first + i][col] += sums[i];
    }
}
