// The linear-chain CRF, in logarithms. A block takes a sequence.
// `transitions` is [from, to], and its last row and column are the edges of the sequence.
// `alpha` and `beta` are scratch, [rows, states].
#include "common.cuh"

// Fills the rows from `first` to `last`, and returns the logarithm of the partition function.
DEVICE double forward_backward(In emissions, In transitions, int first, int last,
                               Rows<double> alpha, Rows<double> beta) {
    int states = emissions.cols, edge = states;
    // α[t][j] = emissions[t][j] + ln Σᵢ exp(α[t-1][i] + transitions[i][j])
    // β[u][j] = ln Σᵢ exp(transitions[j][i] + emissions[u+1][i] + β[u+1][i])
    for (int t = first, u = last; t <= last; t++, u--) {
        for (int j = threadIdx.x; j < states; j += blockDim.x) {
            double ahead = t == first ? transitions[edge][j] : minus_infinity();
            double behind = u == last ? transitions[j][edge] : minus_infinity();
            for (int i = 0; t > first && i < states; i++) {
                ahead = log_add(ahead, alpha[t - 1][i] + transitions[i][j]);
                behind = log_add(behind, beta[u + 1][i] + emissions[u + 1][i] + transitions[j][i]);
            }
            alpha[t][j] = ahead + emissions[t][j];
            beta[u][j] = behind;
        }
        __syncthreads();
    }
    double partition = minus_infinity();
    for (int i = 0; i < states; i++) partition = log_add(partition, alpha[last][i] + beta[last][i]);
    return partition;
}

// `d_transitions` has a row for each sequence.
KERNEL crf_loss(Out losses, Out d_emissions, Out d_transitions, In emissions, In transitions,
                const int* starts, const int* path, Rows<double> alpha, Rows<double> beta,
                float weight) {
    int first = starts[blockIdx.x], last = starts[blockIdx.x + 1] - 1;
    int states = emissions.cols, edge = states;
    if (last < first) return;

    double partition = forward_backward(emissions, transitions, first, last, alpha, beta);

    // Each gradient is an expected count less the count on the path.
    for (int index = threadIdx.x; index < (last + 1 - first) * states; index += blockDim.x) {
        int t = first + index / states, j = index % states;
        float marginal = expf(float(alpha[t][j] + beta[t][j] - partition));
        d_emissions[t][j] = weight * (marginal - (path[t] == j));
    }
    auto state_at = [&](int t) { return t < first || t > last ? edge : path[t]; };
    for (int index = threadIdx.x; index < d_transitions.cols; index += blockDim.x) {
        int i = index / (states + 1), j = index % (states + 1);
        float count = 0.0f;
        for (int t = first; t <= last + 1; t++) {
            if ((i == edge) != (t == first) || (j == edge) != (t > last)) continue;
            double before = i == edge ? 0.0 : alpha[t - 1][i];
            double after = j == edge ? 0.0 : beta[t][j] + emissions[t][j];
            count += expf(float(before + transitions[i][j] + after - partition));
            count -= state_at(t - 1) == i && state_at(t) == j;
        }
        d_transitions[blockIdx.x][index] = weight * count;
    }

    if (threadIdx.x > 0) return;
    double loss = partition - transitions[path[last]][edge];
    for (int t = first; t <= last; t++) {
        loss -= emissions[t][path[t]] + transitions[state_at(t - 1)][path[t]];
    }
    losses[blockIdx.x][0] = loss;
}

// Each state's marginal at each position, and the best path.
KERNEL crf_decode(Out marginals, int* path, In emissions, In transitions, const int* starts,
                  Rows<double> alpha, Rows<double> beta) {
    int first = starts[blockIdx.x], last = starts[blockIdx.x + 1] - 1;
    int states = emissions.cols, edge = states;
    if (last < first) return;

    double partition = forward_backward(emissions, transitions, first, last, alpha, beta);
    for (int index = threadIdx.x; index < (last + 1 - first) * states; index += blockDim.x) {
        int t = first + index / states, j = index % states;
        marginals[t][j] = expf(float(alpha[t][j] + beta[t][j] - partition));
    }
    __syncthreads();

    // best[t][j] = emissions[t][j] + maxᵢ (best[t-1][i] + transitions[i][j]), in α's memory.
    Rows<double> best = alpha;
    for (int t = first; t <= last; t++) {
        for (int j = threadIdx.x; j < states; j += blockDim.x) {
            double top = t == first ? transitions[edge][j] : minus_infinity();
            for (int i = 0; t > first && i < states; i++) {
                top = fmax(top, best[t - 1][i] + transitions[i][j]);
            }
            best[t][j] = top + emissions[t][j];
        }
        __syncthreads();
    }
    if (threadIdx.x > 0) return;
    for (int t = last, next = edge; t >= first; t--) {
        auto through = [&](int i) { return best[t][i] + transitions[i][next]; };
        int winner = 0;
        for (int i = 1; i < states; i++) winner = through(i) > through(winner) ? i : winner;
        path[t] = next = winner;
    }
}
