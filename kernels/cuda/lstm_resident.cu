// A whole LSTM recurrence in one launch, both directions at once, on tensor cores.
//
// A block takes SLICE units (blockIdx.x) of 8 · TILES lanes (blockIdx.y) in one direction
// (blockIdx.z), and keeps those units' weights in registers throughout. Each step it needs the
// last step's results from the other slices of its lanes. They pass through the matrices that the
// weights' gradient needs anyway: the host fills these with UNWRITTEN, which no result equals, and
// a block reads until none is left. The data is its own flag, so a step has no fence or counter.
#include "lstm.cuh"

// The host sets all three; these values are for checking that the file compiles.
#ifndef UNITS
#define UNITS 320
#endif
#ifndef SLICE
#define SLICE 48
#endif
#ifndef TILES
#define TILES 1
#endif
static_assert(BF16 && UNITS % 8 == 0 && SLICE % 16 == 0, "loads and products take whole tiles");

constexpr unsigned UNWRITTEN = ~0u;
constexpr int THREADS = 8 * SLICE;
constexpr int LANES = 8 * TILES;
// The inner dimension goes in chunks of 32 values: a vector of eight for each of four threads.
constexpr int CHUNKS = (UNITS + 31) / 32;
constexpr int VECTORS = 4 * CHUNKS;
// Row lengths in shared memory that keep a warp's accesses in different banks.
constexpr int OPERAND_PITCH = VECTORS | 4;
constexpr int SUM_PITCH = SLICE + 4;
// The loads that a thread has in flight.
constexpr int BURST = 4;
// How many steps early their rows are brought into the cache. A large batch's do not stay there,
// and without this every step would wait for the device's memory.
constexpr int LEAD = 3;

// Forward, every gate multiplies the one state. Backward, each multiplies its own gradient.
template <int PARTS>
struct Shared {
    uint4 operands[PARTS][LANES][OPERAND_PITCH];
    float sums[4][LANES][SUM_PITCH];
};

// A warp's weights: 16 units of one gate.
struct Weights {
    unsigned words[CHUNKS][2][4];

    // The order within the inner dimension is free, so a thread takes eight neighbours, and can
    // load its share of the other operand as one vector.
    template <class Read>
    DEVICE explicit Weights(Read weight) {
        int gate = warp_index() % 4, first = blockIdx.x * SLICE + warp_index() / 4 * 16;
        UNROLL for (int index = 0; index < 8 * CHUNKS; index++) {
            int chunk = index / 8, half = index / 4 % 2, word = index % 4;
            int unit = first + lane_index() / 4 + word % 2 * 8;
            int k = 32 * chunk + lane_index() % 4 * 8 + 4 * half + word / 2 * 2;
            words[chunk][half][word] =
                unit < UNITS && k < UNITS
                    ? pack_bf16(weight(gate, unit, k), weight(gate, unit, k + 1))
                    : 0;
        }
    }
};

// Waits for `count` rows of `source` from `first`, and copies them in. The rest become zeros.
template <int PARTS>
DEVICE void receive(Shared<PARTS>& shared, Rows<Bf16> source, int first, int count) {
    constexpr int TOTAL = LANES * PARTS * VECTORS;
    for (int base = threadIdx.x; base < TOTAL; base += BURST * THREADS) {
        uint4 loaded[BURST];
        for (int looks = 0;; keep_waiting(++looks)) {
            UNROLL for (int i = 0; i < BURST; i++) {
                int index = base + i * THREADS, lane = index / (PARTS * VECTORS);
                int part = index / VECTORS % PARTS, k = index % VECTORS * 8;
                loaded[i] = lane < min(count, LANES) && k < UNITS
                                ? observe(source[first + lane] + part * UNITS + k)
                                : uint4{0, 0, 0, 0};
            }
            unsigned highest = 0;
            UNROLL for (uint4 v : loaded) highest = max(highest, max(max(v.x, v.y), max(v.z, v.w)));
            if (highest != UNWRITTEN) break;
        }
        UNROLL for (int i = 0; i < BURST; i++) {
            int index = base + i * THREADS, lane = index / (PARTS * VECTORS);
            if (index < TOTAL)
                shared.operands[index / VECTORS % PARTS][lane][index % VECTORS] = loaded[i];
        }
    }
    __syncthreads();
}

// sums[gate][lane][unit] = Σₖ weight(gate, unit, k) · operands[gate's part][lane][k]
template <int PARTS>
DEVICE void multiply(Shared<PARTS>& shared, const Weights& weights) {
    int gate = warp_index() % 4, g = lane_index() / 4, t = lane_index() % 4;
    UNROLL for (int tile = 0; tile < TILES; tile++) {
        // Two chains, since each product waits for the last of its own.
        float even[4] = {}, odd[4] = {};
        UNROLL for (int chunk = 0; chunk < CHUNKS; chunk++) {
            uint4 b = shared.operands[gate % PARTS][8 * tile + g][4 * chunk + t];
            multiply_tile(even, weights.words[chunk][0], b.x, b.y);
            multiply_tile(odd, weights.words[chunk][1], b.z, b.w);
        }
        UNROLL for (int i = 0; i < 4; i++) {
            int lane = 8 * tile + 2 * t + i % 2, unit = warp_index() / 4 * 16 + g + i / 2 * 8;
            shared.sums[gate][lane][unit] = even[i] + odd[i];
        }
    }
    __syncthreads();
}

// Prefetches the rows of these lanes at `step`, if there is one. The slices share the work.
template <class T>
DEVICE void prefetch_step(const Layer& layer, Rows<T> matrix, int step, int first) {
    if (step < 0 || step >= layer.steps) return;
    int at = thread_index() * int(128 / sizeof(T));
    if (at < min(layer.running(step) - first, LANES) * matrix.stride)
        prefetch(matrix[layer.slot(blockIdx.z, step, first)] + at);
}

// Every thread calls this. Each even unit writes itself and its neighbour as one word.
DEVICE void send(bool is_wanted, Rows<Bf16> target, int row, int col, float value) {
    unsigned word = pack_bf16(value, exchange(value, 1));
    if (is_wanted && col % 2 == 0) publish(target[row] + col, word);
}

// `layer.gates` comes with the inputs' products. Without `layer.cells` nothing is kept for
// training.
KERNEL __launch_bounds__(THREADS, 1)
    lstm_forward(Layer layer, Pair<const float> state_weights, Pair<const float> biases, Out y) {
    auto& shared = *static_cast<Shared<1>*>(shared_memory());
    int d = blockIdx.z, column = threadIdx.x % SLICE, unit = blockIdx.x * SLICE + column;
    Weights weights(
        [&](int gate, int unit, int k) { return state_weights[d][k][gate * UNITS + unit]; });
    Gates bias = unit < UNITS ? Gates::load(biases[d][0] + unit, UNITS) : Gates{};

    for (int first = blockIdx.y * LANES; first < layer.running(0); first += gridDim.y * LANES) {
        float cells[TILES] = {};
        for (int step = 0; first < layer.running(step); step++) {
            int slot = layer.slot(d, step, first), next_slot = layer.slot(d, step + 1, first);
            int running = layer.running(step) - first, continuing = layer.running(step + 1) - first;
            // These loads are under way while the block waits.
            Gates gates[TILES] = {};
            UNROLL for (int tile = 0; tile < TILES; tile++) {
                int lane = 8 * tile + threadIdx.x / SLICE;
                if (lane < running && unit < UNITS)
                    gates[tile] = Gates::load(layer.gates[slot + lane] + unit, UNITS);
            }
            prefetch_step(layer, layer.gates, step + LEAD, first);
            prefetch_step(layer, layer.before, step + LEAD, first);
            receive(shared, layer.before, slot, step ? running : 0);
            multiply(shared, weights);
            UNROLL for (int tile = 0; tile < TILES; tile++) {
                int lane = 8 * tile + threadIdx.x / SLICE;
                UNROLL for (int gate = 0; gate < 4; gate++) {
                    gates[tile].values[gate] += bias.values[gate] + shared.sums[gate][lane][column];
                }
                float state = gates[tile].advance(cells[tile]);
                send(lane < continuing && unit < UNITS, layer.before, next_slot + lane, unit,
                     state);
                if (lane >= running || unit >= UNITS) continue;
                y[layer.row(d, step, first + lane)][d * UNITS + unit] = state;
                if (layer.cells.rows == 0) continue;
                layer.cells[slot + lane][unit] = cells[tile];
                gates[tile].store(layer.gates[slot + lane] + unit, UNITS);
            }
        }
    }
}

// d_gates is [slots, 4 · units].
KERNEL __launch_bounds__(THREADS, 1)
    lstm_backward(Layer layer, Pair<const float> state_weights, Rows<Bf16> d_gates, In dy) {
    auto& shared = *static_cast<Shared<4>*>(shared_memory());
    int d = blockIdx.z, column = threadIdx.x % SLICE, unit = blockIdx.x * SLICE + column;
    Weights weights(
        [&](int gate, int unit, int k) { return state_weights[d][unit][gate * UNITS + k]; });

    for (int first = blockIdx.y * LANES; first < layer.running(0); first += gridDim.y * LANES) {
        float d_cells[TILES] = {};
        for (int step = layer.steps - 1; step >= 0; step--) {
            int slot = layer.slot(d, step, first), running = layer.running(step) - first;
            if (running <= 0) continue;
            // A lane that has not begun has gates of zero, which pass no gradient.
            Gates gates[TILES] = {};
            float cells[TILES] = {}, cells_before[TILES] = {}, d_states[TILES] = {};
            UNROLL for (int tile = 0; tile < TILES; tile++) {
                int lane = 8 * tile + threadIdx.x / SLICE;
                if (lane >= running || unit >= UNITS) continue;
                gates[tile] = Gates::load(layer.gates[slot + lane] + unit, UNITS);
                cells[tile] = layer.cells[slot + lane][unit];
                if (step)
                    cells_before[tile] = layer.cells[layer.slot(d, step - 1, first + lane)][unit];
                d_states[tile] = dy[layer.row(d, step, first + lane)][d * UNITS + unit];
                if (step >= LEAD && column % 16 == 0)
                    prefetch(dy[layer.row(d, step - LEAD, first + lane)] + d * UNITS + unit);
            }
            prefetch_step(layer, layer.gates, step - LEAD, first);
            prefetch_step(layer, layer.cells, step - LEAD, first);
            prefetch_step(layer, d_gates, step - LEAD, first);
            receive(shared, d_gates, layer.slot(d, step + 1, first),
                    layer.running(step + 1) - first);
            multiply(shared, weights);
            UNROLL for (int tile = 0; tile < TILES; tile++) {
                int lane = 8 * tile + threadIdx.x / SLICE;
                UNROLL for (int gate = 0; gate < 4; gate++) d_states[tile] +=
                    shared.sums[gate][lane][column];
                Gates gradient = gates[tile].retreat(cells[tile], cells_before[tile],
                                                     d_states[tile], d_cells[tile]);
                UNROLL for (int gate = 0; gate < 4; gate++) {
                    send(lane < running && unit < UNITS, d_gates, slot + lane, gate * UNITS + unit,
                         gradient.values[gate]);
                }
            }
        }
    }
}
