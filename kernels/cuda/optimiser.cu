// The optimiser's step for all matrices at once: blockIdx.y is the matrix.
#include "common.cuh"

struct Matrix {
    float *weights, *gradient, *first, *second;
    long long size;
};

// sums is [matrices, blocks].
KERNEL sum_squares(Out sums, const Matrix* matrices) {
    Matrix matrix = matrices[blockIdx.y];
    float sum = 0.0f;
    for (long long i = thread_index(); i < matrix.size; i += gridDim.x * BLOCK) {
        sum += matrix.gradient[i] * matrix.gradient[i];
    }
    sum = over_block(Sum(), sum);
    if (threadIdx.x == 0) sums[blockIdx.y][blockIdx.x] = sum;
}

DEVICE float average(float& old, float value, float keep) {
    return old = keep * old + (1.0f - keep) * value;
}

// Clips, updates, and clears the gradient. `update` also advances the two averages.
template <class Update>
DEVICE void take_step(const Matrix* matrices, float clip, float rate, float keep, Update update) {
    Matrix matrix = matrices[blockIdx.y];
    for (long long i = thread_index(); i < matrix.size; i += gridDim.x * BLOCK) {
        float weight = matrix.weights[i], first = matrix.first[i], second = matrix.second[i];
        matrix.weights[i] = keep * weight - rate * update(clip * matrix.gradient[i], first, second);
        matrix.gradient[i] = 0.0f;
        matrix.first[i] = first;
        matrix.second[i] = second;
    }
}

KERNEL adamw(const Matrix* matrices, float clip, float rate, float keep, float beta1, float beta2,
             float correction1, float correction2, float epsilon) {
    take_step(matrices, clip, rate, keep, [&](float g, float& first, float& second) {
        return average(first, g, beta1) * correction1 /
               (sqrtf(average(second, g * g, beta2) * correction2) + epsilon);
    });
}

KERNEL adadelta(const Matrix* matrices, float clip, float rate, float keep, float rho,
                float epsilon) {
    take_step(matrices, clip, rate, keep, [&](float g, float& first, float& second) {
        float update = g * sqrtf((first + epsilon) / (average(second, g * g, rho) + epsilon));
        average(first, update * update, rho);
        return update;
    });
}
