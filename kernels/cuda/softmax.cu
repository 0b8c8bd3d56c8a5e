// Softmax losses: plain, class-factored, and the guide on attention.
#include "common.cuh"

// A warp for each row.
KERNEL log_softmax(Out log_p, In scores) {
    int row, lane;
    if (!locate(scores.rows, WARP, row, lane)) return;
    float top = minus_infinity(), total = 0.0f;
    for (int col = lane; col < scores.cols; col += WARP) top = fmaxf(top, scores[row][col]);
    top = over_warp(Max(), top);
    for (int col = lane; col < scores.cols; col += WARP) total += expf(scores[row][col] - top);
    total = logf(over_warp(Sum(), total));
    for (int col = lane; col < scores.cols; col += WARP) {
        log_p[row][col] = scores[row][col] - top - total;
    }
}

// `starts` and `ids` list the targets of each row, and `columns` goes with `ids`. Picks their
// log-probabilities, and replaces `log_p` by the scores' gradient under the loss -weight · Σ
// picked.
KERNEL pick_targets(Out log_p, const int* starts, const int* ids, const int* columns, Out picked,
                    float weight) {
    int row, col;
    if (!locate(log_p.rows, log_p.cols, row, col)) return;
    float value = log_p[row][col], gradient = 0.0f;
    for (int at = starts[row]; at < starts[row + 1]; at++) {
        gradient += expf(value) - (columns[at] == col);
        if (columns[at] == col) picked[ids[at]][0] = value;
    }
    log_p[row][col] = weight * gradient;
}

// A word to be told from the others of its class, which are `count` words from `first`.
struct Target {
    int row, first, count;
};

// scores is [targets, largest class]; a warp for each value.
KERNEL member_scores(Out scores, const Target* targets, In x, In table, In bias) {
    int index, lane;
    if (!locate(scores.rows * scores.cols, WARP, index, lane)) return;
    Target target = targets[index / scores.cols];
    int member = index % scores.cols, word = target.first + member;
    float score = minus_infinity();
    if (member < target.count) {
        score = 0.0f;
        for (int col = lane; col < x.cols; col += WARP)
            score += x[target.row][col] * table[word][col];
        score = over_warp(Sum(), score) + bias[0][word];
    }
    if (lane == 0) scores[index / scores.cols][member] = score;
}

// `starts` and `ids` list the targets of each row.
KERNEL member_inputs_backward(Out dx, const int* starts, const int* ids, const Target* targets,
                              In d_scores, In table) {
    int row, col;
    if (!locate(dx.rows, dx.cols, row, col)) return;
    float sum = 0.0f;
    for (int at = starts[row]; at < starts[row + 1]; at++) {
        Target target = targets[ids[at]];
        for (int member = 0; member < target.count; member++) {
            sum += d_scores[ids[at]][member] * table[target.first + member][col];
        }
    }
    dx[row][col] += sum;
}

// `starts` and `ids` list the targets of each class. The bias is one more column of the table.
KERNEL member_weights_backward(Out d_table, Out d_bias, const int* bounds, int classes,
                               const int* starts, const int* ids, const Target* targets,
                               In d_scores, In x) {
    int word, col;
    if (!locate(d_table.rows, d_table.cols + 1, word, col)) return;
    int own = sequence_of(bounds, classes, word);
    bool is_bias = col == d_table.cols;
    float sum = 0.0f;
    for (int at = starts[own]; at < starts[own + 1]; at++) {
        Target target = targets[ids[at]];
        sum += d_scores[ids[at]][word - target.first] * (is_bias ? 1.0f : x[target.row][col]);
    }
    (is_bias ? d_bias[0][word] : d_table[word][col]) += sum;
}

// A warp for each row. `spans` has its first and end frames; `gradient` comes as zeros.
KERNEL guide_loss(Out losses, Out gradient, In weights, const int* spans, float weight) {
    int row, lane;
    if (!locate(losses.rows, WARP, row, lane)) return;
    int first = spans[2 * row], end = spans[2 * row + 1];
    float loss = 0.0f;
    for (int frame = first + lane; frame < end; frame += WARP) {
        float share = 1.0f / (end - first), p = weights[row][frame];
        loss -= share * logf(p);
        gradient[row][frame] = -weight * share / p;
    }
    loss = over_warp(Sum(), loss);
    if (lane == 0) losses[row][0] = loss;
}
