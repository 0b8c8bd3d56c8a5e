// One step of an LSTM, between products by cuBLAS. A thread takes one unit of one running lane.
#include "lstm.cuh"

DEVICE bool locate_unit(const Layer& layer, int step, int& d, int& lane, int& unit) {
    int index, running = layer.running(step);
    bool is_inside = locate(layer.directions * running, layer.units, index, unit);
    d = index / running;
    lane = index % running;
    return is_inside;
}

DEVICE float cell_before(const Layer& layer, int d, int step, int lane, int unit) {
    return step ? layer.cells[layer.slot(d, step - 1, lane)][unit] : 0.0f;
}

// y is [rows, directions × units].
KERNEL lstm_step(Layer layer, int step, Out y) {
    int d, lane, unit;
    if (!locate_unit(layer, step, d, lane, unit)) return;
    int slot = layer.slot(d, step, lane);
    Gates gates = Gates::load(layer.gates[slot] + unit, layer.units);
    float cell = cell_before(layer, d, step, lane, unit), state = gates.advance(cell);
    gates.store(layer.gates[slot] + unit, layer.units);
    layer.cells[slot][unit] = cell;
    y[layer.row(d, step, lane)][d * layer.units + unit] = state;
    if (lane < layer.running(step + 1)) layer.before[layer.slot(d, step + 1, lane)][unit] = state;
}

// `d_states` and `d_cells`, [directions × lanes, units], hold what the step after asks of this one.
KERNEL lstm_step_backward(Layer layer, int step, Rows<Operand> d_gates, In dy, In d_states,
                          Out d_cells) {
    int d, lane, unit;
    if (!locate_unit(layer, step, d, lane, unit)) return;
    int slot = layer.slot(d, step, lane), carried = d * layer.running(0) + lane;
    float d_state = dy[layer.row(d, step, lane)][d * layer.units + unit] + d_states[carried][unit];
    Gates::load(layer.gates[slot] + unit, layer.units)
        .retreat(layer.cells[slot][unit], cell_before(layer, d, step, lane, unit), d_state,
                 d_cells[carried][unit])
        .store(d_gates[slot] + unit, layer.units);
}

// `count` nodes of a tree from `first`, whose `parents` are done. The root has none.
KERNEL lstm_tree_step(Out states, Out cells, In gates, const int* parents, int first, int count) {
    int node, unit;
    if (!locate(count, states.cols, node, unit)) return;
    float cell = parents ? cells[parents[node]][unit] : 0.0f;
    node += first;
    states[node][unit] = Gates::load(gates[node] + unit, states.cols).advance(cell);
    cells[node][unit] = cell;
}
