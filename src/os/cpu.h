/* os/cpu.h: the instruction set extensions that both the processor and the kernel support. Threads: any. */
#pragma once

#include "base/common.h"

typedef enum CpuFeature {
#define CPU_FEATURE(name, text, leaf, word, bit, state) CPU_##name,
#include "os/cpu_features.def"
#undef CPU_FEATURE
    CPU_FEATURE_COUNT
} CpuFeature;

/* Cheap after the first call. */
bool cpu_has(CpuFeature feature);
const char *cpu_feature_name(CpuFeature feature);

/* Runs CPUID, and gives eax, ebx, ecx and edx. */
void cpu_identify(uint32_t leaf, uint32_t subleaf, uint32_t words[4]);
