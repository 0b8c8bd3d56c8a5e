// What an emulated kernel asks of the scheduler in driver.cpp.
#pragma once

struct uint3 {
    unsigned x, y, z;
};

// Those of the thread that is running.
extern uint3 threadIdx, blockIdx, blockDim, gridDim;

struct Words {
    unsigned words[6];
};

// Waits for the whole warp, and returns what each of its threads gave.
const Words* share_with_warp(Words own);
void __syncthreads();
void* shared_memory();
void keep_waiting(int looks);
[[noreturn]] void fail(const char* reason);
