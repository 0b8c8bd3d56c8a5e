// CUDA's built-ins and cuda/hardware.cuh in plain C++, included before each file of kernels.
#pragma once
#include <math.h>

#include <utility>

#include "threads.h"

#define __global__
#define __launch_bounds__(...)
// Only cooperative blocks overlap in time, and they use dynamic shared memory.
#define __shared__ static
#define __expf expf
#define __clz __builtin_clz
#define DEVICE inline
#define EXPECT(condition) ((condition) ? void() : fail("expected " #condition))

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

template <class T>
T min(T a, T b) {
    return b < a ? b : a;
}
template <class T>
T max(T a, T b) {
    return b > a ? b : a;
}
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned bits_of(float value) { return __builtin_bit_cast(unsigned, value); }

inline unsigned __brev(unsigned word) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (word >> bit & 1) << (31 - bit);
    return reversed;
}

inline float __shfl_xor_sync(unsigned, float value, int mask) {
    return __uint_as_float(share_with_warp({bits_of(value)})[threadIdx.x % 32 ^ mask].words[0]);
}

inline unsigned pack_bf16(float first, float second) {
    auto round = [](float x) {
        return x != x ? 0x7fff : (bits_of(x) + 0x7fff + (bits_of(x) >> 16 & 1)) >> 16;
    };
    return round(first) | round(second) << 16;
}

// As far from the truth as the instruction may be.
inline float rough_tanh(float x) { return __uint_as_float(bits_of(tanhf(x)) + 0x1000 & ~0x1fffu); }
// Reading shows an address beyond the end of its array.
inline void prefetch(const void* address) { *static_cast<const volatile char*>(address); }
inline void prefetch_near(const void* address) { prefetch(address); }

inline void multiply_tile(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    const Words* lanes = share_with_warp({a[0], a[1], a[2], a[3], b0, b1});
    int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 16; k++) {
            auto half = [&](unsigned word) { return __uint_as_float(word >> k % 2 * 16 << 16); };
            c[i] += half(lanes[4 * g + k % 8 / 2].words[i / 2 + k / 8 * 2]) *
                    half(lanes[4 * (2 * t + i % 2) + k % 8 / 2].words[4 + k / 8]);
        }
    }
}

inline void publish(void* address, unsigned word) {
    *static_cast<volatile unsigned*>(address) = word;
}
inline uint4 read_once(const void* address) { return *static_cast<const uint4*>(address); }
inline uint4 observe(const void* address) { return *static_cast<const uint4*>(address); }

template <class... Parameters, size_t... INDEX>
void call(void (*kernel)(Parameters...), void** arguments, std::index_sequence<INDEX...>) {
    kernel(*static_cast<Parameters*>(arguments[INDEX])...);
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), void** arguments) {
    call(kernel, arguments, std::index_sequence_for<Parameters...>());
}

#define EXPORT(kernel) \
    extern "C" void call_##kernel(void** arguments) { call(kernel, arguments); }
