// The layout of an LSTM layer's work, and its cell.
//
// As on the CPU, the sequences are *lanes*, the longest first, and each step has a *slot* for each
// lane that is still running. The second direction's slots follow all those of the first.
#pragma once
#include "common.cuh"

struct Layer {
    Out gates;             // [slots, 4 · units + query]; squashed in place
    Out cells;             // [slots, units]
    Rows<Operand> before;  // [slots, units]: the state that each slot starts from, and any context
    const int* rows;       // The row of the batch in each slot.
    const int* starts;     // The first slot of each step, and twice the end.
    int steps, slots_per_direction, directions, units;
    int backward_mask;  // A bit for each direction that reads backward.

    DEVICE int running(int step) const { return starts[step + 1] - starts[step]; }
    DEVICE bool is_backward(int d) const { return backward_mask >> d & 1; }
    DEVICE int slot(int d, int step, int lane) const {
        return d * slots_per_direction + starts[step] + lane;
    }
    // Counted from the lane's first row, which stays in the cache.
    DEVICE int row(int d, int step, int lane) const {
        return rows[d * slots_per_direction + lane] + (is_backward(d) ? -step : step);
    }
};

// One unit's input, forget, candidate and output gates.
struct Gates {
    float values[4];

    DEVICE static Gates load(const float* first, int units) {
        return {{first[0], first[units], first[2 * units], first[3 * units]}};
    }
    template <class T>
    DEVICE void store(T* first, int units) const {
        UNROLL for (int gate = 0; gate < 4; gate++) first[gate * units] = values[gate];
    }

    // Squashes the gates, advances `cell`, and returns the new state.
    DEVICE float advance(float& cell) {
        auto& [i, f, g, o] = values;
        i = sigmoid(i), f = sigmoid(f), g = squash(g), o = sigmoid(o);
        cell = f * cell + i * g;
        return o * squash(cell);
    }

    // From the squashed gates, the gradient of their inputs. Carries `d_cell` one step back.
    DEVICE Gates retreat(float cell, float cell_before, float d_state, float& d_cell) const {
        auto [i, f, g, o] = values;
        float squashed = squash(cell), d = d_cell + d_state * o * (1.0f - squashed * squashed);
        d_cell = d * f;
        return {{d * g * i * (1.0f - i), d * cell_before * f * (1.0f - f), d * i * (1.0f - g * g),
                 d_state * squashed * o * (1.0f - o)}};
    }
};

DEVICE float cell_before(const Layer& layer, int d, int step, int lane, int unit) {
    return step ? layer.cells[layer.slot(d, step - 1, lane)][unit] : 0.0f;
}

// One unit's step, once its gates have all their products. y is [rows, directions × units].
DEVICE void advance_unit(const Layer& layer, int d, int step, int lane, int unit, Out y) {
    int slot = layer.slot(d, step, lane);
    Gates gates = Gates::load(layer.gates[slot] + unit, layer.units);
    float cell = cell_before(layer, d, step, lane, unit), state = gates.advance(cell);
    gates.store(layer.gates[slot] + unit, layer.units);
    layer.cells[slot][unit] = cell;
    y[layer.row(d, step, lane)][d * layer.units + unit] = state;
    if (lane < layer.running(step + 1)) layer.before[layer.slot(d, step + 1, lane)][unit] = state;
}

// `d_state` and `d_cell` are what the step after asks of this one.
DEVICE void retreat_unit(const Layer& layer, int d, int step, int lane, int unit, float d_state,
                         float& d_cell, In dy, Rows<Operand> d_gates) {
    int slot = layer.slot(d, step, lane);
    d_state += dy[layer.row(d, step, lane)][d * layer.units + unit];
    Gates::load(layer.gates[slot] + unit, layer.units)
        .retreat(layer.cells[slot][unit], cell_before(layer, d, step, lane, unit), d_state, d_cell)
        .store(d_gates[slot] + unit, layer.units);
}
