/* os/cpu.h: the instruction set extensions that generated code may use: those that both the processor and the kernel
 * support, less what --isa and the DOTNET_Enable settings rule out.
 * Guarantee: the answers are fixed by the first question, which must come after the options have been read.
 * Threads: any. */
#pragma once

#include "base/common.h"
#include "base/target.h"

/* The first is missing only where DOTNET_EnableHWIntrinsic=0 hides it from programs. The compiler still uses it. */
typedef enum CpuFeature {
#define CPU_GROUP(...)
#define CPU_FEATURE(name, ...) CPU_##name,
#include TARGET_FILE(os, cpu_features.def)
#undef CPU_FEATURE
#undef CPU_GROUP
    CPU_FEATURE_COUNT
} CpuFeature;

/* A bit for each feature, and above those what else decides the sizes below. It is never zero. Code that was compiled
 * for one such word is right for that word only. */
uint64_t cpu_features(void);

#ifndef CPU_RARE_FEATURES
#define CPU_RARE_FEATURES 0ull
#endif

/* How often this thread has asked about one of CPU_RARE_FEATURES. Saved code may not depend on those. */
extern _Thread_local uint32_t cpu_rare_questions;

static inline bool cpu_has(CpuFeature feature)
{
    if (CPU_RARE_FEATURES >> feature & 1)
        cpu_rare_questions++;
    return cpu_features() >> feature & 1;
}

const char *cpu_feature_name(CpuFeature feature);

/* In bytes: the widest vector that programs are told is accelerated, or 0; and the size of Vector<T>. */
uint32_t cpu_preferred_vector_size(void);
uint32_t cpu_portable_vector_size(void);
/* The size of a vector register, as far as generated code uses it. */
uint32_t cpu_vector_register_size(void);

/* For tests: has the next question read the options again. */
void cpu_forget(void);
