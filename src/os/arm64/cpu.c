#include "os/cpu.h"

#include "base/options.h"

#include <stdlib.h>
#include <sys/auxv.h>

enum { VECTOR_SIZE = 16, DECIDED_BIT = 63 };

static const struct {
    const char *name;
    const char *setting;
    CpuFeature needs;
    uint64_t capability;
} features[] = {
#define CPU_FEATURE(name, text, setting, needs, capability) {text, setting, CPU_##needs, capability},
#include "os/arm64/cpu_features.def"
#undef CPU_FEATURE
};

static _Atomic uint64_t decided;

static bool is_allowed(CpuFeature feature)
{
    if (feature == CPU_SIGNING)
        return options.shadow_stack == SHADOW_STACK_AUTO;
    const char *setting = options_stock_setting(features[feature].setting);
    return !setting || strtoul(setting, NULL, 16) != 0;
}

static uint64_t decide(void)
{
    uint64_t capabilities = getauxval(AT_HWCAP);
    uint64_t usable = (uint64_t)1 << DECIDED_BIT;
    for (CpuFeature feature = 0; feature < CPU_FEATURE_COUNT; feature++) {
        bool has_needs = features[feature].needs == feature || usable >> features[feature].needs & 1;
        if (has_needs && capabilities & features[feature].capability && is_allowed(feature))
            usable |= (uint64_t)1 << feature;
    }
    return usable;
}

uint64_t cpu_features(void)
{
    uint64_t answer = atomic_load_explicit(&decided, memory_order_relaxed);
    if (UNLIKELY(!answer)) {
        answer = decide();
        atomic_store(&decided, answer);
    }
    return answer;
}

void cpu_forget(void)
{
    atomic_store(&decided, 0);
}

const char *cpu_feature_name(CpuFeature feature)
{
    return features[feature].name;
}

uint32_t cpu_preferred_vector_size(void)
{
    return cpu_has(CPU_ADVSIMD) ? VECTOR_SIZE : 0;
}

uint32_t cpu_portable_vector_size(void)
{
    return VECTOR_SIZE;
}

uint32_t cpu_vector_register_size(void)
{
    return VECTOR_SIZE;
}
