// One step of an LSTM, between products by cuBLAS. A thread takes one unit of one running lane.
#include "lstm.cuh"

DEVICE bool locate_unit(const Layer& layer, int step, int& d, int& lane, int& unit) {
    int index, running = layer.running(step);
    bool is_inside = locate(layer.directions * running, layer.units, index, unit);
    d = index / running;
    lane = index % running;
    return is_inside;
}

KERNEL lstm_step(Layer layer, int step, Out y) {
    int d, lane, unit;
    if (locate_unit(layer, step, d, lane, unit)) advance_unit(layer, d, step, lane, unit, y);
}

// `d_states` and `d_cells` are [directions × lanes, units].
KERNEL lstm_step_backward(Layer layer, int step, Rows<Operand> d_gates, In dy, In d_states,
                          Out d_cells) {
    int d, lane, unit;
    if (!locate_unit(layer, step, d, lane, unit)) return;
    int carried = d * layer.running(0) + lane;
    retreat_unit(layer, d, step, lane, unit, d_states[carried][unit], d_cells[carried][unit], dy,
                 d_gates);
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
