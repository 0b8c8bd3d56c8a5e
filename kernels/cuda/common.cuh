// What all the kernels share. No sum uses atomics, so every run gives the same bits.
#pragma once
#include "hardware.cuh"

#define KERNEL extern "C" __global__ void
#define UNROLL _Pragma("unroll")

// Whether the operands of products are bf16, or f32.
#ifndef BF16
#define BF16 1
#endif

constexpr int WARP = 32;
constexpr int BLOCK = 256;
// As on the CPU, a softmax holds its exponents above this, so no probability is zero.
constexpr float LOWEST_EXPONENT = -40.0f;

DEVICE float minus_infinity() { return __uint_as_float(0xff800000u); }

struct Bf16 {
    unsigned short bits;
    DEVICE void operator=(float value) { bits = pack_bf16(value, 0.0f); }
    DEVICE operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};

#if BF16
using Operand = Bf16;
#else
using Operand = float;
#endif

// The first or second half of a word from `pack_bf16`.
DEVICE float unpack_bf16(unsigned word, int half) {
    return __uint_as_float(half ? word & 0xffff0000u : word << 16);
}

// Values that are loaded at once.
struct alignas(16) Four {
    float values[4];
    DEVICE float& operator[](int i) { return values[i]; }
    DEVICE float operator[](int i) const { return values[i]; }
};

DEVICE Four load_four(const float* first) { return *reinterpret_cast<const Four*>(first); }

// A row-major matrix. One that is absent has no rows.
template <class T>
struct Rows {
    T* data;
    int rows, cols, stride;

    DEVICE T* operator[](int row) const {
        EXPECT(0 <= row && row < rows);
        return data + static_cast<long long>(row) * stride;
    }
};

using In = Rows<const float>;
using Out = Rows<float>;

// A matrix for each direction of a layer.
template <class T>
struct Pair {
    Rows<T> first, second;
    DEVICE Rows<T> operator[](int direction) const { return direction ? second : first; }
};

DEVICE int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE int lane_index() { return threadIdx.x % WARP; }
DEVICE int warp_index() { return threadIdx.x / WARP; }

// Finds this thread's value of a matrix; false if it has none.
DEVICE bool locate(int rows, int cols, int& row, int& col) {
    row = unsigned(thread_index()) / cols;
    col = unsigned(thread_index()) % cols;
    return row < rows;
}

// The sequence that holds `row`, given the first rows of `count` sequences and their end.
DEVICE int sequence_of(const int* starts, int count, int row) {
    int low = 0, high = count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (starts[middle] <= row) low = middle;
        else high = middle;
    }
    return low;
}

DEVICE float exchange(float value, int mask) { return __shfl_xor_sync(~0u, value, mask); }

struct Sum {
    DEVICE float operator()(float a, float b) const { return a + b; }
};
struct Max {
    DEVICE float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Every thread of the warp gets the result.
template <class Operation>
DEVICE float over_warp(Operation combine, float value) {
    UNROLL for (int mask = WARP / 2; mask; mask /= 2) value = combine(value, exchange(value, mask));
    return value;
}

// Every thread of the block gets the result.
template <class Operation>
DEVICE float over_block(Operation combine, float value) {
    __shared__ float parts[WARP];
    value = over_warp(combine, value);
    if (lane_index() == 0) parts[warp_index()] = value;
    __syncthreads();
    value = parts[0];
    for (int warp = 1; warp < blockDim.x / WARP; warp++) value = combine(value, parts[warp]);
    __syncthreads();
    return value;
}

DEVICE float sigmoid(float x) { return __fdividef(1.0f, 1.0f + __expf(-x)); }
DEVICE float squash(float x) { return 2.0f * sigmoid(2.0f * x) - 1.0f; }

// ln(e^a + e^b). Only the small correction is single precision, so long sums do not drift.
DEVICE double log_add(double a, double b) {
    double high = fmax(a, b), low = fmin(a, b);
    return low == minus_infinity() ? high : high + log1pf(expf(float(low - high)));
}
