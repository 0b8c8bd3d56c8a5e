// Stands in for the driver, cuBLAS and NVRTC, so that the GPU tests run without a GPU.
//
// Each thread is a fiber. A warp runs until it must wait for another, and the order of warps
// alternates from launch to launch, so a missing barrier changes a result. New memory holds NaNs
// and ends at a page that faults. It shows nothing about speed or the real memory model.
#undef _FORTIFY_SOURCE  // It forbids jumps between stacks.
#include <dlfcn.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "threads.h"

uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

// Few enough that small batches need every shape of resident block, and several rounds.
constexpr unsigned MULTIPROCESSORS = 16, SHARED_BYTES = 232448;
constexpr size_t PAGE = 1 << 16, STACK = 1 << 16, MOST_THREADS = MULTIPROCESSORS * 1024;
constexpr int INVALID = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NOT_FOUND = 500;
// cuBLAS's numbers for a type and a failure.
constexpr int BF16 = 14, INVALID_VALUE = 7;

// One call at a time is also one stream.
std::recursive_mutex stream;
std::map<char*, size_t> allocations;

size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

char* map(size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
}

char* allocate(size_t bytes) {
    char* end = map(whole_pages(bytes) + PAGE) + whole_pages(bytes);
    mprotect(end, PAGE, PROT_NONE);
    // A NaN in bf16, f32 and f64 alike.
    std::fill_n(reinterpret_cast<unsigned short*>(end - bytes), bytes / 2, 0x7ff9);
    allocations[end - bytes] = bytes;
    return end - bytes;
}

void release(char* address) {
    size_t bytes = allocations.at(address);
    munmap(address + bytes - whole_pages(bytes), whole_pages(bytes) + PAGE);
    allocations.erase(address);
}

struct Barrier {
    unsigned arrived, round;
};

struct Block {
    uint3 index;
    char* shared;
    Barrier barrier, warp_barriers[32];
    Words gifts[32][2][32];  // [warp][round % 2][lane]
};

struct Fiber {
    jmp_buf resume;
    Block* block;
    unsigned number, thread, awaited_round;
    Barrier* awaited;
    bool is_started, is_done, is_polling;
};

using Kernel = void (*)(void**);
Kernel kernel;
void** arguments;
jmp_buf scheduler;
Fiber* running;

// Jumps are many times quicker than `swapcontext`, which calls the system.
void yield() {
    if (!_setjmp(running->resume)) _longjmp(scheduler, 1);
}

// Runs `running` until it yields or ends.
void resume() {
    static char* stacks = map(MOST_THREADS * STACK);
    static ucontext_t start;
    if (_setjmp(scheduler)) return;
    if (running->is_started) _longjmp(running->resume, 1);
    running->is_started = true;
    if (!start.uc_stack.ss_sp) getcontext(&start);
    start.uc_stack = {stacks + running->number * STACK, 0, STACK};
    makecontext(&start, [] { kernel(arguments), running->is_done = true, yield(); }, 0);
    setcontext(&start);
}

void wait(Barrier& barrier, unsigned threads) {
    running->awaited = &barrier;
    running->awaited_round = barrier.round;
    if (++barrier.arrived == threads) barrier = {0, barrier.round + 1};
    yield();
}

// Runs each thread of a warp that can run, once. Returns how many did, and were not just polling.
int advance_warp(Fiber* warp, bool is_reversed, bool& any_ran) {
    int progress = 0;
    for (int lane = 0; lane < 32; lane++) {
        running = warp + (is_reversed ? 31 - lane : lane);
        if (running->is_done ||
            (running->awaited && running->awaited->round == running->awaited_round))
            continue;
        threadIdx = {running->thread, 0, 0};
        blockIdx = running->block->index;
        running->is_polling = false;
        resume();
        any_ran = true;
        progress += !running->is_polling;
    }
    return progress;
}

void run_together(std::vector<Block>& blocks, bool is_reversed) {
    std::vector<Fiber> fibers(blocks.size() * blockDim.x);
    for (size_t i = 0; i < fibers.size(); i++) {
        Fiber& fiber = fibers[i];
        fiber.block = &blocks[i / blockDim.x];
        fiber.thread = i % blockDim.x;
        fiber.number = i;
    }
    for (bool any_ran = true; any_ran;) {
        any_ran = false;
        for (size_t first = 0; first < fibers.size(); first += 32) {
            Fiber* warp = &fibers[is_reversed ? fibers.size() - 32 - first : first];
            while (advance_warp(warp, is_reversed, any_ran)) continue;
        }
    }
    for (Fiber& fiber : fibers) {
        if (!fiber.is_done) fail("a barrier that some threads never reach");
    }
}

int launch(Kernel function, uint3 grid, uint3 block, unsigned shared, void** values,
           bool is_cooperative) {
    std::lock_guard lock(stream);
    unsigned count = grid.x * grid.y * grid.z;
    if (!count || grid.y > 65535 || grid.z > 65535 || block.x > 1024 || block.x % 32 ||
        shared > SHARED_BYTES)
        return INVALID;
    if (is_cooperative && count > MULTIPROCESSORS) return INVALID;
    static bool is_reversed;
    is_reversed = !is_reversed;
    kernel = function, arguments = values, gridDim = grid, blockDim = block;
    std::vector<Block> blocks;
    for (unsigned i = 0; i < count; i++) {
        uint3 index = {i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y};
        blocks.push_back({index, shared ? allocate(shared) : nullptr});
        if (is_cooperative && i + 1 < count) continue;
        run_together(blocks, is_reversed);
        for (Block& done : blocks) {
            if (shared) release(done.shared);
        }
        blocks.clear();
    }
    return 0;
}

struct Program {
    std::string file, library;
};

}  // namespace

void __syncthreads() { wait(running->block->barrier, blockDim.x); }
void* shared_memory() { return running->block->shared; }

const Words* share_with_warp(Words own) {
    Barrier& barrier = running->block->warp_barriers[threadIdx.x / 32];
    Words* gifts = running->block->gifts[threadIdx.x / 32][barrier.round % 2];
    gifts[threadIdx.x % 32] = own;
    wait(barrier, 32);
    return gifts;
}

void keep_waiting(int looks) {
    if (looks > 1000) fail("waiting for a result that no block writes");
    running->is_polling = true;
    running->awaited = nullptr;
    yield();
}

void fail(const char* reason) {
    Dl_info symbol;
    dladdr(reinterpret_cast<void*>(kernel), &symbol);
    fprintf(stderr, "%s, block %u %u %u, thread %u: %s\n", symbol.dli_sname, blockIdx.x, blockIdx.y,
            blockIdx.z, threadIdx.x, reason);
    abort();
}

extern "C" {

#define SUCCEEDS(name) \
    int name() { return 0; }
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuDeviceGetDefaultMemPool)
SUCCEEDS(cuMemPoolSetAttribute)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cublasCreate_v2)

int cuInit() {
    return getenv("CUDA_VISIBLE_DEVICES") && !*getenv("CUDA_VISIBLE_DEVICES") ? NO_DEVICE : 0;
}
int cuDeviceGetCount(int* count) { return *count = 1, 0; }

int cuDeviceGetAttribute(int* value, int attribute) {
    static const std::map<int, int> values = {
        {16, MULTIPROCESSORS}, {75, 9}, {76, 0}, {97, SHARED_BYTES}};
    return *value = values.at(attribute), 0;
}

int cuMemAllocAsync(char** address, size_t bytes) {
    std::lock_guard lock(stream);
    const char* limit = getenv("EMULATED_LARGEST_ALLOCATION");
    if (bytes > (limit ? atol(limit) : 1L << 30)) return OUT_OF_MEMORY;
    return *address = allocate(bytes), 0;
}

int cuMemFreeAsync(char* address) {
    std::lock_guard lock(stream);
    return release(address), 0;
}

int cuMemHostAlloc(char** address, size_t bytes) { return *address = map(bytes), 0; }

int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes) {
    return memcpy(to, from, bytes), 0;
}
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes) {
    return memcpy(to, from, bytes), 0;
}
int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes), 0; }
int cuMemsetD32Async(unsigned* to, unsigned word, size_t count) {
    return std::fill_n(to, count, word), 0;
}

int cuModuleLoadData(void** module, const char* library) {
    return (*module = dlopen(library, RTLD_NOW)) ? 0 : INVALID;
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
    return (*function = dlsym(module, (std::string("call_") + name).c_str())) ? 0 : NOT_FOUND;
}

int cuLaunchKernel(Kernel function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned,
                   unsigned, unsigned shared, void*, void** values) {
    return launch(function, {x, y, z}, {threads, 1, 1}, shared, values, false);
}

int cuLaunchCooperativeKernel(Kernel function, unsigned x, unsigned y, unsigned z, unsigned threads,
                              unsigned, unsigned, unsigned shared, void*, void** values) {
    return launch(function, {x, y, z}, {threads, 1, 1}, shared, values, true);
}

// By columns: c[m × n] = alpha · op(a)[m × k] · op(b)[k × n] + beta · c.
int cublasGemmEx(void*, int transposes_a, int transposes_b, int m, int n, int k, const float* alpha,
                 const void* a, int type_a, int lda, const void* b, int type_b, int ldb,
                 const float* beta, float* c, int, int ldc) {
    if (lda < std::max(1, transposes_a ? k : m) || ldb < std::max(1, transposes_b ? n : k) ||
        ldc < m)
        return INVALID_VALUE;
    auto read = [](const void* values, int type, size_t index) {
        if (type != BF16) return static_cast<const float*>(values)[index];
        return __builtin_bit_cast(float, unsigned(static_cast<const unsigned short*>(values)[index])
                                             << 16);
    };
    for (size_t j = 0; j < size_t(n); j++) {
        for (size_t i = 0; i < size_t(m); i++) {
            float sum = 0.0f;
            for (size_t l = 0; l < size_t(k); l++) {
                sum += read(a, type_a, transposes_a ? i * lda + l : l * lda + i) *
                       read(b, type_b, transposes_b ? l * ldb + j : j * ldb + l);
            }
            c[j * ldc + i] = *alpha * sum + (*beta ? *beta * c[j * ldc + i] : 0.0f);
        }
    }
    return 0;
}

int cublasGemmStridedBatchedEx(void*, int transposes_a, int transposes_b, int m, int n, int k,
                               const float* alpha, const char* a, int type_a, int lda,
                               long stride_a, const char* b, int type_b, int ldb, long stride_b,
                               const float* beta, float* c, int type_c, int ldc, long stride_c,
                               int count) {
    int status = 0, bytes = type_a == BF16 ? 2 : 4;
    for (long i = 0; i < count && !status; i++) {
        status = cublasGemmEx(nullptr, transposes_a, transposes_b, m, n, k, alpha,
                              a + i * stride_a * bytes, type_a, lda, b + i * stride_b * bytes,
                              type_b, ldb, beta, c + i * stride_c, type_c, ldc);
    }
    return status;
}

// The "machine code" is the path of a library that compile.sh makes from the file in cuda/.
int nvrtcCreateProgram(Program** program, const char*, const char* file) {
    return *program = new Program{file}, 0;
}
int nvrtcDestroyProgram(Program** program) { return delete *program, 0; }
int nvrtcGetCUBINSize(Program* program, size_t* size) {
    return *size = program->library.size() + 1, 0;
}
int nvrtcGetCUBIN(Program* program, char* image) {
    return strcpy(image, program->library.c_str()), 0;
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
    std::string name = program->file, macros;
    for (int i = 0; i < count; i++) {
        if (!strncmp(options[i], "-D", 2))
            name += options[i], macros += std::string(" ") + options[i];
    }
    program->library = std::string(getenv("EMULATOR_BUILD")) + "/" + name + ".so";
    std::string command = "\"$EMULATOR/compile.sh\" " + program->file + " " + name + ".so" + macros;
    if (system(command.c_str())) abort();
    return 0;
}

}  // extern "C"
