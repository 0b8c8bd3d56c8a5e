// An LSTM layer with location-based attention, in one launch and one product by cuBLAS a step.
//
//   location[j][c] = Σₖ filters[c][k] · previous weights[j + k - reach]
//   hidden[j][a]   = tanh(keys[j][a] + query[a] + Σ_c mix[a][c] · location[j][c])
//   weights        = softmax over frames j of Σ_a score[a] · hidden[j][a]
//   context        = Σ_j weights[j] · values[j]
//
// A block takes one direction of one lane, from the cell of one step to the context of the next.
// No block reads what another writes in the same launch. The product in between, of [state,
// context] with the gates' weights, is for all lanes at once, so those weights are read only once.
//
// `hidden` is never stored. The backward steps compute only what the recurrence needs; the
// gradients of the keys, values and weights wait for one launch each over all steps.
#include "lstm.cuh"
#include "sweep.cuh"

// The tiles that the channels fill; at least one.
#ifndef GROUPS
#define GROUPS 1
#endif

// A tile of weights and its transpose, as each thread of a warp multiplies by them.
struct Packed {
    Right ahead[WARP], back[WARP];

    template <class Read>
    DEVICE void fill(Read read) {
        ahead[lane_index()] = Right::of(read);
        back[lane_index()] = Right::of([&](int row, int col) { return read(col, row); });
    }
};

struct Lane {
    int first_frame, frames, steps;
};

struct Attention {
    Rows<const Operand> values;         // [frames, values]
    Pair<const Operand> keys;           // [frames, size]
    Rows<const Operand> query_weights;  // [directions × units, size]
    In scores;                          // [directions, size in whole chunks]
    Out filters;                        // [directions × tiles of taps × GROUPS] packed
    Out mixes;                          // [directions × tiles of size × GROUPS] packed
    Pair<float> weights;                // [rows, most frames]; zeros at first
    Out queries;                        // [slots, padded size]
    Out locations;                      // [slots, most frames × channels], in training
    const Lane* lanes;
    int size, taps;
    int context_column;  // Where the context begins in `Layer::before`.
};

// What the backward steps leave for each other and for the sums over all steps. Frames and
// channels are in whole tiles, here and in `Attention::locations`.
struct Gradients {
    Pair<const float> from_loss;  // Like the weights; absent if no loss depends on them.
    Out before;                   // Like `Layer::before`.
    Out scores;                   // [slots, most frames]
    Out locations;                // [slots, most frames × channels]
    // The rest have a row for each direction and lane, and are zeros at first.
    Out cells;    // [units]
    Out weights;  // [most frames]
    Out carried;  // [TILE × most frames]: parts of what the locations ask of the weights before.
    Out query;    // [size in whole chunks]
    Out query_parts;  // [tiles of frames × size in whole chunks]
};

DEVICE int tiles_of(int count) { return (count + TILE - 1) / TILE; }

// A block's direction and lane. The directions are neighbours, so that one finds the values in the
// cache after the other.
struct Place : Lane {
    int d, lane, scratch_row;
    const Layer& layer;
    const Attention& attention;

    DEVICE Place(const Layer& layer, const Attention& attention)
        : Lane(attention.lanes[blockIdx.x / layer.directions]),
          d(blockIdx.x % layer.directions),
          lane(blockIdx.x / layer.directions),
          scratch_row(d * layer.running(0) + lane),
          layer(layer),
          attention(attention) {}

    DEVICE int slot(int step) const { return layer.slot(d, step, lane); }
    DEVICE float* weights(int step) const { return attention.weights[d][layer.row(d, step, lane)]; }
    DEVICE Strip keys() const { return {attention.keys[d], first_frame, frames}; }
    DEVICE Strip values() const { return {attention.values, first_frame, frames}; }
    DEVICE Strip query_weights() const {
        return {attention.query_weights, d * layer.units, layer.units};
    }
    // Taps by channels.
    DEVICE Packed& filters(int tile, int group) const {
        return packed(attention.filters, d * tiles_of(attention.taps) + tile, group);
    }
    // Channels by the columns of a swept tile.
    DEVICE Packed& mix(int tile, int group) const {
        return packed(attention.mixes, d * (attention.scores.cols / TILE) + tile, group);
    }
    // Prefetches the scorer's weights and a step's query.
    DEVICE void warm_scorer(int step) const {
        auto warm_table = [&](Out table) {
            int rows = table.rows / layer.directions;
            if (rows) warm(table[d * rows], rows * table.stride);
        };
        warm_table(attention.filters), warm_table(attention.mixes);
        warm(attention.scores[d], attention.scores.cols);
        warm(attention.queries[slot(step)], attention.queries.cols);
    }
    DEVICE static Packed& packed(Out table, int tile, int group) {
        return *reinterpret_cast<Packed*>(table[tile * GROUPS + group]);
    }
};

// The weights of the step before, which at first are all on the frame where reading begins.
struct Previous {
    const float* weights;
    int frames, start, reach;

    DEVICE Previous(const Place& at, int step)
        : weights(step ? at.weights(step - 1) : nullptr),
          frames(at.frames),
          start(at.layer.is_backward(at.d) ? frames - 1 : 0),
          reach(at.attention.taps / 2) {}

    // Frames by taps or taps by frames, where `first` is the sum of the first of each.
    DEVICE Tile under_taps(int first) const {
        first -= reach;
        if (!weights) return Tile::of([&](int row, int col) { return first + row + col == start; });
        // Loads without branches between them are under way together.
        return Tile::of([&](int row, int col) {
            int frame = first + row + col, inside = min(max(frame, 0), frames - 1);
            return weights[inside] * (frame == inside);
        });
    }
};

// One slot's locations, or their gradients.
struct Locations {
    float* data;

    DEVICE Four& four(int frame, int group, int col) const {
        return reinterpret_cast<Four*>(data)[(frame * GROUPS + group) * (TILE / 4) + col / 4];
    }
    DEVICE float at(int frame, int group, int col) const {
        return four(frame, group, col)[col % 4];
    }
    // Frames outside the sequence are zeros.
    DEVICE Tile load(int top, int group, int frames) const {
        Tile tile;
        UNROLL for (int half = 0; half < 2; half++) {
            int frame = top + Tile::row(half);
            tile.rows[half] =
                0 <= frame && frame < frames ? four(frame, group, Tile::col(0)) : Four{};
        }
        return tile;
    }
    DEVICE void store(int top, int group, const Tile& tile) const {
        UNROLL for (int half = 0; half < 2; half++) {
            four(top + Tile::row(half), group, Tile::col(0)) = tile.rows[half];
        }
    }
};

DEVICE float activate(float x) { return BF16 ? rough_tanh(x) : squash(x); }

DEVICE float or_zero(In matrix, int row, int col) {
    return row < matrix.rows && col < matrix.cols ? matrix[row][col] : 0.0f;
}

// A warp for each direction (blockIdx.x), tile (y) and group (z).
KERNEL pack_attention(Layer layer, Attention attention, Pair<const float> filters,
                      Pair<const float> mixes) {
    Place at(layer, attention);
    int tile = blockIdx.y, channel = TILE * blockIdx.z;
    if (tile < tiles_of(attention.taps)) {
        at.filters(tile, blockIdx.z).fill([&](int k, int c) {
            return or_zero(filters[at.d], channel + c, TILE * tile + k);
        });
    }
    if (tile < attention.scores.cols / TILE) {
        at.mix(tile, blockIdx.z).fill([&](int c, int a) {
            return or_zero(mixes[at.d], swept_column(tile, a), channel + c);
        });
    }
}

// Calls visit(index, hidden, its columns of score) along the tile of frames from `top`.
template <class Visit>
DEVICE void sweep_hidden(const Place& at, const float* query, int top,
                         const Factor (&location)[GROUPS], Visit visit) {
    const float* score = at.attention.scores[at.d];
    sweep_columns(at.keys(), top, query, [&](int index, Tile hidden, Four query) {
        UNROLL for (int i = 0; i < 8; i++) hidden.rows[i / 4][i % 4] += query[i % 4];
        UNROLL for (int group = 0; group < GROUPS; group++) {
            add_product(hidden, location[group], at.mix(index, group).ahead[lane_index()]);
        }
        hidden.each([](int, int, float& value) { value = activate(value); });
        visit(index, hidden, load_four(score + swept_column(index, Tile::col(0))));
    });
}

DEVICE void score_frames(const Place& at, int step, float* scores) {
    const Attention& attention = at.attention;
    Previous previous(at, step);
    int slot = at.slot(step);
    at.warm_scorer(step);
    if (step > 0) warm(previous.weights, at.frames);
    share_rows(0, at.frames, [&](int top) {
        Tile sums[GROUPS] = {};
        _Pragma("unroll 4") for (int tile = 0; tile < tiles_of(attention.taps); tile++) {
            Factor under = previous.under_taps(top + TILE * tile);
            UNROLL for (int group = 0; group < GROUPS; group++) {
                add_product(sums[group], under, at.filters(tile, group).ahead[lane_index()]);
            }
        }
        Factor location[GROUPS];
        UNROLL for (int group = 0; group < GROUPS; group++) {
            location[group] = sums[group];
            if (attention.locations.rows)
                Locations{attention.locations[slot]}.store(top, group, sums[group]);
        }
        float dots[2] = {};
        sweep_hidden(at, attention.queries[slot], top, location, [&](int, Tile hidden, Four score) {
            UNROLL for (int i = 0; i < 8; i++) {
                dots[i / 4] += hidden.rows[i / 4][i % 4] * score[i % 4];
            }
        });
        UNROLL for (int half = 0; half < 2; half++) {
            float score = over_row(dots[half]);
            int frame = top + Tile::row(half);
            if (Tile::col(0) == 0 && frame < at.frames) scores[frame] = score;
        }
    });
    __syncthreads();
}

DEVICE void softmax(float* scores, int count) {
    float top = minus_infinity(), total = 0.0f;
    for (int j = threadIdx.x; j < count; j += SWEEP_THREADS) top = fmaxf(top, scores[j]);
    top = over_block(Max(), top);
    // Not fmaxf, which would hide a NaN from the check for divergence.
    auto mass = [&](int j) {
        return __expf(scores[j] - top < LOWEST_EXPONENT ? LOWEST_EXPONENT : scores[j] - top);
    };
    for (int j = threadIdx.x; j < count; j += SWEEP_THREADS) total += mass(j);
    total = over_block(Sum(), total);
    for (int j = threadIdx.x; j < count; j += SWEEP_THREADS) scores[j] = mass(j) / total;
    __syncthreads();
}

// Finishes the step before `step`, and attends for `step`. A lane may have only one of the two.
KERNEL __launch_bounds__(SWEEP_THREADS, 1)
    attention_step(Layer layer, Attention attention, int step, Out y) {
    Place at(layer, attention);
    for (int unit = threadIdx.x; step > 0 && unit < layer.units; unit += SWEEP_THREADS)
        advance_unit(layer, at.d, step - 1, at.lane, unit, y);
    if (step == at.steps) return;
    __syncthreads();

    int slot = at.slot(step);
    Operand* before = layer.before[slot];
    const float* from_input = layer.gates[slot] + 4 * layer.units;
    float *query = attention.queries[slot], *weights = at.weights(step);
    weigh_rows(
        at.query_weights(), [&](int unit) -> float { return before[unit]; },
        [&](int a, float sum) { query[a] = a < attention.size ? from_input[a] + sum : 0.0f; });
    score_frames(at, step, weights);
    softmax(weights, at.frames);
    weigh_rows(
        at.values(), [&](int frame) { return weights[frame]; },
        [&](int col, float sum) { before[attention.context_column + col] = sum; });
}

// The weights are asked for by the context, by the next step's locations, and perhaps by a loss of
// their own. Returns the mean of their gradient under the weights.
DEVICE float retreat_to_weights(const Place& at, int step, const Gradients& gradients) {
    float *d_weights = gradients.weights[at.scratch_row], mean = 0.0f;
    dot_rows(at.values(), gradients.before[at.slot(step)] + at.attention.context_column,
             [&](int frame, float dot) { d_weights[frame] = dot; });
    const float *weights = at.weights(step), *carried = gradients.carried[at.scratch_row];
    In from_loss = gradients.from_loss[at.d];
    for (int j = threadIdx.x; j < at.frames; j += SWEEP_THREADS) {
        float sum = d_weights[j];
        UNROLL for (int part = 0; part < TILE; part++) sum += carried[part * at.frames + j];
        if (from_loss.rows) sum += from_loss[at.layer.row(at.d, step, at.lane)][j];
        d_weights[j] = sum;
        mean += weights[j] * sum;
    }
    return over_block(Sum(), mean);
}

// Through the softmax and `hidden`, to the locations and each tile's part of the query.
DEVICE void retreat_to_locations(const Place& at, int step, const Gradients& gradients,
                                 float mean) {
    int slot = at.slot(step);
    const float *weights = at.weights(step), *d_weights = gradients.weights[at.scratch_row];
    share_rows(0, at.frames, [&](int top) {
        float d_scores[2];
        UNROLL for (int half = 0; half < 2; half++) {
            int j = top + Tile::row(half);
            d_scores[half] = j < at.frames ? weights[j] * (d_weights[j] - mean) : 0.0f;
            if (Tile::col(0) == 0) gradients.scores[slot][j] = d_scores[half];
        }
        Factor location[GROUPS];
        UNROLL for (int group = 0; group < GROUPS; group++) {
            location[group] = Locations{at.attention.locations[slot]}.load(top, group, at.frames);
        }
        Tile d_location[GROUPS] = {};
        float* d_query = gradients.query_parts[at.scratch_row] + top / TILE * gradients.query.cols;
        auto retreat = [&](int index, Tile tile, Four score) {
            UNROLL for (int i = 0; i < 8; i++) {
                float& hidden = tile.rows[i / 4][i % 4];
                hidden = d_scores[i / 4] * score[i % 4] * (1.0f - hidden * hidden);
            }
            UNROLL for (int group = 0; group < GROUPS; group++) {
                add_product(d_location[group], tile, at.mix(index, group).back[lane_index()]);
            }
            float sum = tile.column_sum();
            if (lane_index() % 8 < 4)
                d_query[swept_column(index, Tile::col(lane_index() / 8))] = sum;
        };
        sweep_hidden(at, at.attention.queries[slot], top, location, retreat);
        UNROLL for (int group = 0; group < GROUPS; group++) {
            Locations{gradients.locations[slot]}.store(top, group, d_location[group]);
        }
    });
    __syncthreads();
}

// d previous weights[j] = Σₖ Σ_c filters[c][k] · d location[j - k + reach][c]. With k = TILE · tile
// + part, a product's row and column add up to j whatever the tile, so only the parts stay apart.
DEVICE void carry_to_previous(const Place& at, int step, const Gradients& gradients) {
    Locations d_locations{gradients.locations[at.slot(step)]};
    float* carried = gradients.carried[at.scratch_row];
    int taps = at.attention.taps;
    share_rows(-TILE, at.frames, [&](int top) {
        Tile sums = {};
        _Pragma("unroll 4") for (int tile = 0; tile < tiles_of(taps); tile++) {
            UNROLL for (int group = 0; group < GROUPS; group++) {
                add_product(sums, d_locations.load(top - TILE * tile + taps / 2, group, at.frames),
                            at.filters(tile, group).back[lane_index()]);
            }
        }
        sums.each([&](int row, int part, float sum) {
            int j = top + row + part;
            if (0 <= j && j < at.frames) carried[part * at.frames + j] = sum;
        });
    });
}

// Goes back through the attention of `step`, and then through the cell of the step before.
KERNEL __launch_bounds__(SWEEP_THREADS, 1)
    attention_step_backward(Layer layer, Attention attention, int step, Gradients gradients,
                            Rows<Operand> d_gates, In dy) {
    Place at(layer, attention);
    float* d_state = step < at.steps ? gradients.before[at.slot(step)] : nullptr;
    if (d_state && attention.size > 0) {
        at.warm_scorer(step);
        retreat_to_locations(at, step, gradients, retreat_to_weights(at, step, gradients));
        const float* parts = gradients.query_parts[at.scratch_row];
        float* d_query = gradients.query[at.scratch_row];
        int tiles = tiles_of(at.frames);
        for (int a = threadIdx.x; a < attention.size; a += SWEEP_THREADS) {
            float sum = 0.0f;
            for (int first = 0; first < tiles; first += 16) {
                UNROLL for (int tile = first; tile < first + 16; tile++) {
                    sum += parts[min(tile, tiles - 1) * gradients.query.cols + a] * (tile < tiles);
                }
            }
            d_query[a] = sum;
            d_gates[at.slot(step)][4 * layer.units + a] = sum;
        }
        if (step == 0) return;
        carry_to_previous(at, step, gradients);
        __syncthreads();
        dot_rows(at.query_weights(), d_query, [&](int unit, float dot) { d_state[unit] += dot; });
    }
    for (int unit = threadIdx.x; step > 0 && unit < layer.units; unit += SWEEP_THREADS) {
        retreat_unit(layer, at.d, step - 1, at.lane, unit, d_state ? d_state[unit] : 0.0f,
                     gradients.cells[at.scratch_row][unit], dy, d_gates);
    }
}

// Over all steps, for a tile of frames (blockIdx.y). A warp takes a chunk of the keys' columns, and
// holds `hidden` transposed. `sums` comes as zeros, with a row for each direction, lane and tile:
// its share of the gradient of mix, then of score.
KERNEL attention_keys_backward(Layer layer, Attention attention, Gradients gradients,
                               Pair<const float> mixes, Pair<float> d_keys, Out sums) {
    constexpr int SPAN = CHUNK / TILE;
    Place at(layer, attention);
    int top = TILE * blockIdx.y, size = attention.size, channels = mixes.first.cols;
    int left = (blockIdx.z * blockDim.x + threadIdx.x) / WARP * CHUNK;
    if (top >= at.frames || left >= size) return;

    Tile keys[SPAN], d_key[SPAN] = {}, d_mix[SPAN][GROUPS] = {};
    Factor mix[SPAN][GROUPS];
    float score[SPAN][2], d_score[SPAN][2] = {};
    UNROLL for (int s = 0; s < SPAN; s++) {
        int first = left + TILE * s;
        keys[s] = Tile::of([&](int a, int j) -> float {
            int frame = at.first_frame + min(top + j, at.frames - 1);
            return attention.keys[at.d][frame][min(first + a, size - 1)];
        });
        UNROLL for (int group = 0; group < GROUPS; group++) {
            mix[s][group] = Tile::of(
                [&](int a, int c) { return or_zero(mixes[at.d], first + a, TILE * group + c); });
        }
        UNROLL for (int half = 0; half < 2; half++) {
            score[s][half] = attention.scores[at.d][first + Tile::row(half)];
        }
    }

    for (int step = 0; step < at.steps; step++) {
        int slot = at.slot(step);
        Locations locations{attention.locations[slot]};
        Right by_channel[GROUPS], by_frame[GROUPS];
        UNROLL for (int group = 0; group < GROUPS; group++) {
            auto read = [&](int j, int c) { return locations.at(top + j, group, c); };
            by_frame[group] = Right::of(read);
            by_channel[group] = Right::of([&](int c, int j) { return read(j, c); });
        }
        Four d_scores = load_four(gradients.scores[slot] + top + Tile::col(0));
        UNROLL for (int s = 0; s < SPAN; s++) {
            Tile tile = keys[s];
            tile.each([&](int a, int, float& sum) {
                sum += attention.queries[slot][min(left + TILE * s + a, size - 1)];
            });
            UNROLL for (int group = 0; group < GROUPS; group++) {
                add_product(tile, mix[s][group], by_channel[group]);
            }
            UNROLL for (int i = 0; i < 8; i++) {
                float &value = tile.rows[i / 4][i % 4], hidden = activate(value);
                d_score[s][i / 4] += d_scores[i % 4] * hidden;
                value = d_scores[i % 4] * score[s][i / 4] * (1.0f - hidden * hidden);
                d_key[s].rows[i / 4][i % 4] += value;
            }
            UNROLL for (int group = 0; group < GROUPS; group++) {
                add_product(d_mix[s][group], tile, by_frame[group]);
            }
        }
    }

    float* own = sums[at.scratch_row * gridDim.y + blockIdx.y];
    UNROLL for (int s = 0; s < SPAN; s++) {
        int first = left + TILE * s;
        d_key[s].each([&](int a, int j, float sum) {
            if (first + a < size && top + j < at.frames)
                d_keys[at.d][at.first_frame + top + j][first + a] = sum;
        });
        UNROLL for (int group = 0; group < GROUPS; group++) {
            d_mix[s][group].each([&](int a, int col, float sum) {
                int c = TILE * group + col;
                if (first + a < size && c < channels) own[(first + a) * channels + c] = sum;
            });
        }
        UNROLL for (int half = 0; half < 2; half++) {
            float sum = over_row(d_score[s][half]);
            int a = first + Tile::row(half);
            if (Tile::col(0) == 0 && a < size) own[size * channels + a] = sum;
        }
    }
}

// For a step (blockIdx.y) and a group (z). `sums` is [slots, channels × taps]: each slot's share of
// the filters' gradient.
KERNEL attention_filters_backward(Layer layer, Attention attention, Gradients gradients, Out sums) {
    // The tiles of taps that a warp takes at a time.
    constexpr int SPAN = 4;
    Place at(layer, attention);
    int step = blockIdx.y, group = blockIdx.z, taps = attention.taps;
    if (step >= at.steps) return;
    Previous previous(at, step);
    Locations d_locations{gradients.locations[at.slot(step)]};
    float* own = sums[at.slot(step)];
    int stride = SPAN * TILE * (blockDim.x / WARP);
    for (int first = SPAN * TILE * warp_index(); first < taps; first += stride) {
        Tile d_filters[SPAN] = {};
        for (int top = 0; top < at.frames; top += TILE) {
            Right right =
                Right::of([&](int j, int c) { return d_locations.at(top + j, group, c); });
            UNROLL for (int s = 0; s < SPAN; s++) {
                add_product(d_filters[s], previous.under_taps(first + TILE * s + top), right);
            }
        }
        UNROLL for (int s = 0; s < SPAN; s++) {
            d_filters[s].each([&](int row, int col, float sum) {
                int k = first + TILE * s + row, index = (TILE * group + col) * taps + k;
                if (k < taps && index < sums.cols) own[index] = sum;
            });
        }
    }
}

// Over all steps and directions, for a lane (blockIdx.x) and a tile of its frames (y).
// A thread takes a column.
KERNEL attention_values_backward(Layer layer, Attention attention, Gradients gradients,
                                 Out d_values) {
    int lane = blockIdx.x, top = TILE * blockIdx.y, col = blockIdx.z * blockDim.x + threadIdx.x;
    Lane own = attention.lanes[lane];
    if (col >= d_values.cols || top >= own.frames) return;
    float sums[TILE] = {};
    for (int d = 0; d < layer.directions; d++) {
        for (int step = 0; step < own.steps; step++) {
            const float* weights = attention.weights[d][layer.row(d, step, lane)];
            float d_context =
                gradients.before[layer.slot(d, step, lane)][attention.context_column + col];
            UNROLL for (int i = 0; i < TILE; i++) {
                sums[i] += weights[min(top + i, own.frames - 1)] * d_context;
            }
        }
    }
    UNROLL for (int i = 0; i < TILE; i++) {
        if (top + i < own.frames) d_values[own.first_frame + top + i][col] += sums[i];
    }
}
