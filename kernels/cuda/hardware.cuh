// Everything that needs inline PTX or special memory. The emulator has its own of each.
#pragma once
#ifdef __CUDACC__

#define DEVICE __device__ __forceinline__
// A condition that only the emulator checks.
#define EXPECT(condition)

// The block's dynamic shared memory. A kernel that has any must have no static shared memory.
DEVICE void* shared_memory() {
    extern __shared__ uint4 memory[];
    return memory;
}

// Two values rounded to bf16, the first in the low half. A NaN becomes 0x7fff.
DEVICE unsigned pack_bf16(float first, float second) {
    unsigned word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
    return word;
}

// One instruction, with a relative error of 2⁻¹¹.
DEVICE float rough_tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

// Starts to bring the 128 bytes around an address into the cache that all blocks share.
DEVICE void prefetch(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// The same, into this block's own cache.
DEVICE void prefetch_near(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// Reads four words that the kernel never writes, and leaves this block's cache to other data.
DEVICE uint4 read_once(const void* address) {
    uint4 words;
    asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(__cvta_generic_to_global(address)));
    return words;
}

// c[16 × 8] += a[16 × 16] · b[16 × 8] across a warp, in bf16. With g = lane / 4 and t = lane % 4,
// a lane holds these words (pairs of values along the inner dimension) and sums:
//   a: [g][t], [g + 8][t], [g][t + 4], [g + 8][t + 4]      b: [t][g], [t + 4][g]
//   c: [g][2t], [g][2t + 1], [g + 8][2t], [g + 8][2t + 1]
DEVICE void multiply_tile(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Writes a word that other blocks are waiting for.
DEVICE void publish(void* address, unsigned word) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(address)),
                 "r"(word)
                 : "memory");
}

// Reads four words that other blocks may have published, each whole.
DEVICE uint4 observe(const void* address) {
    uint4 words;
    asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(__cvta_generic_to_global(address))
                 : "memory");
    return words;
}

// Called after each vain look. Failing after about half a minute is better than a hung GPU.
DEVICE void keep_waiting(int looks) {
    if (looks > 1 << 26) __trap();
}

#endif
