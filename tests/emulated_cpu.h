/* Stands in for lib/base/cpu.h: SIMDe runs each vector kernel's source in plain C. */
#ifndef EMULATED_CPU_H
#define EMULATED_CPU_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/arm/neon.h>
#include <simde/x86/avx512.h>
#include <string.h>

#define SBF_CPU_X86 1
#define SBF_CPU_NEON 1
#define SBF_CPU_TARGET(features)
#define SBF_CPU_HAS(feature) (sizeof(feature) > 1)
#define SBF_CPU_LOAD_SHARED(instruction, class, vector, address) \
    memcpy(&(vector), address, sizeof(vector))

#endif
