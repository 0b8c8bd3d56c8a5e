// Preloaded, this makes a Linux program see a processor that has nothing newer than AVX2.
// The kernel turns each CPUID instruction into a fault, and the handler answers in its place.

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// The bits of leaf 7 for AVX-512 and its extensions, GFNI, VAES, VPCLMULQDQ and AMX.
static const unsigned HIDDEN_EBX = 0xdc230000, HIDDEN_ECX = 0x00005f42, HIDDEN_EDX = 0x03c0010c;
static const unsigned char CPUID[] = {0x0f, 0xa2};

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], CPUID, sizeof CPUID)) {
        signal(number, SIG_DFL);  // A real fault, which now happens again.
        return;
    }
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == 7 && subleaf == 0) {
        b &= ~HIDDEN_EBX, c &= ~HIDDEN_ECX, d &= ~HIDDEN_EDX;
    } else if (leaf == 7) {
        a = b = c = d = 0;  // AVX-VNNI, bf16 and AVX10.
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += sizeof CPUID;
}

__attribute__((constructor)) static void hold(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) || allow_cpuid(0)) {
        perror("cannot hide instructions without cpuid_fault among the flags in /proc/cpuinfo");
        _exit(2);
    }
}
