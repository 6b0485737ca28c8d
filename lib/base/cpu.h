/* Which vector kernels this build has, and how they reach the CPU. The tests name a header
 * with their own versions of these in SBF_CPU_EMULATED, to run every kernel on any CPU. */
#ifndef SBF_CPU_H
#define SBF_CPU_H

#include "scalebloom.h"

#ifdef SBF_CPU_EMULATED
#include SBF_CPU_EMULATED
#else

#if defined(__x86_64__) || defined(__i386__)
#include <immintrin.h>
#define SBF_CPU_X86 1
/* Attributes, not compiler flags, so that no vector instruction reaches baseline code. */
#define SBF_CPU_TARGET(features) __attribute__((target(features)))
/* The compiler's runtime asks CPUID and XGETBV once; asking for each filter would trap in a VM. */
#define SBF_CPU_HAS(feature) (__builtin_cpu_init(), __builtin_cpu_supports(feature))
#endif

#if defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#include <arm_neon.h>
#define SBF_CPU_NEON 1
#endif

/* Reads a vector that another thread may be writing. C has no atomic that wide, and a plain load
 * would be a data race, so the instruction is named. A torn read is harmless: bits are only ever
 * set, so each byte is seen as it was or as it will be. An x86 instruction gives its operands in
 * both orders, as {AT&T|Intel}, or -masm=intel would turn the load into a store. */
#define SBF_CPU_LOAD_SHARED(instruction, class, vector, address)                   \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): asm takes only bare literals */ \
    __asm__ volatile(instruction                                                   \
                     : "=" class(vector)                                           \
                     : "m"(*(const unsigned char(*)[sizeof(vector)])(address)))

#endif

/* Checks that this CPU runs `*kernel`, a scalebloom_kernel, or replaces AUTO with its fastest. */
int sbf_cpu_choose(uint32_t *kernel, scalebloom_error *error);

/* NULL for a number that is no kernel's. */
const char *sbf_cpu_kernel_name(int kernel);

#endif
