//! The element-wise part of an LSTM step, for one sequence.

use crate::vector::{sigmoid, tanh};

#[inline(always)]
fn split(gates: &mut [f32], units: usize) -> [&mut [f32]; 4] {
    let (input, rest) = gates.split_at_mut(units);
    let (forget, rest) = rest.split_at_mut(units);
    let (candidate, rest) = rest.split_at_mut(units);
    [input, forget, candidate, &mut rest[..units]]
}

/// Squashes `gates` in place, advances `cell`, and writes the new `state`.
#[inline(always)]
pub(super) fn forward(gates: &mut [f32], cell: &mut [f32], state: &mut [f32]) {
    let [input, forget, candidate, output] = split(gates, cell.len());
    advance(input, forget, candidate, output, cell);
    for ((state, output), &cell) in state.iter_mut().zip(&*output).zip(&*cell) {
        *state = output * tanh(cell);
    }
}

/// Separate arguments tell the compiler that the gates do not overlap.
#[inline(always)]
fn advance(
    input: &mut [f32],
    forget: &mut [f32],
    candidate: &mut [f32],
    output: &mut [f32],
    cell: &mut [f32],
) {
    for j in 0..cell.len() {
        (input[j], forget[j], output[j]) =
            (sigmoid(input[j]), sigmoid(forget[j]), sigmoid(output[j]));
        candidate[j] = tanh(candidate[j]);
        cell[j] = forget[j] * cell[j] + input[j] * candidate[j];
    }
}

/// Replaces the squashed `gates` by the gradient of their inputs, and carries `d_cell` one step back.
#[inline(always)]
pub(super) fn backward(
    gates: &mut [f32],
    cell: &[f32],
    cell_before: &[f32],
    d_state: &[f32],
    d_cell: &mut [f32],
) {
    let units = cell.len();
    let [input, forget, candidate, output] = split(gates, units);
    let (cell_before, d_state, d_cell) =
        (&cell_before[..units], &d_state[..units], &mut d_cell[..units]);
    for j in 0..units {
        let (i, f, g, o, squashed) = (input[j], forget[j], candidate[j], output[j], tanh(cell[j]));
        let d = d_cell[j] + d_state[j] * o * (1.0 - squashed * squashed);
        input[j] = d * g * i * (1.0 - i);
        forget[j] = d * cell_before[j] * f * (1.0 - f);
        candidate[j] = d * i * (1.0 - g * g);
        output[j] = d_state[j] * squashed * o * (1.0 - o);
        d_cell[j] = d * f;
    }
}
