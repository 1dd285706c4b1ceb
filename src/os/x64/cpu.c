#include "os/cpu.h"

#include "base/options.h"
#include "os/x64/cpu.h"

#include <cpuid.h>
#include <stdlib.h>

enum { WORD_EAX, WORD_EBX, WORD_ECX, WORD_EDX };
typedef enum Leaf { LEAF_VENDOR, LEAF_BASIC, LEAF_STRUCTURED, LEAF_STRUCTURED_1, LEAF_EXTENDED, LEAF_COUNT } Leaf;

/* Bits of XCR0. */
enum { STATE_ANY = 0, STATE_YMM = 0x06, STATE_ZMM = 0xE6 };

/* Where the sizes are in the answer of cpu_features, a byte each. */
enum { PREFERRED_SIZE_SHIFT = 48, PORTABLE_SIZE_SHIFT = 56 };

_Static_assert((int)CPU_FEATURE_COUNT <= PREFERRED_SIZE_SHIFT, "the features fit below the sizes");

typedef enum Group {
#define CPU_GROUP(name, ...) GROUP_##name,
#define CPU_FEATURE(...)
#include "os/x64/cpu_features.def"
#undef CPU_FEATURE
#undef CPU_GROUP
    GROUP_COUNT
} Group;

static const struct {
    const char *setting;
    uint8_t level;
    uint8_t needs[2];
    uint8_t state;
} groups[] = {
#define CPU_GROUP(name, setting, level, first, second, state) \
    {setting, ISA_##level, {GROUP_##first, GROUP_##second}, STATE_##state},
#define CPU_FEATURE(...)
#include "os/x64/cpu_features.def"
#undef CPU_FEATURE
#undef CPU_GROUP
};

static const struct {
    const char *name;
    uint8_t group;
    uint8_t leaf;
    uint8_t word;
    uint8_t bit;
} features[] = {
#define CPU_GROUP(...)
#define CPU_FEATURE(name, text, group, leaf, word, bit) {text, GROUP_##group, LEAF_##leaf, WORD_##word, bit},
#include "os/x64/cpu_features.def"
#undef CPU_FEATURE
#undef CPU_GROUP
};

typedef struct Processor {
    uint32_t leaves[LEAF_COUNT][4];
    uint32_t saved_state;
} Processor;

static _Atomic uint64_t decided;
_Atomic uint32_t cpu_decided_register_size;

void cpu_identify(uint32_t leaf, uint32_t subleaf, uint32_t words[4])
{
    __cpuid_count(leaf, subleaf, words[WORD_EAX], words[WORD_EBX], words[WORD_ECX], words[WORD_EDX]);
}

/* CPUID is slow in a virtual machine, so each leaf is read once. Every x86-64 has the first extended leaf. */
static Processor examine_processor(void)
{
    enum { STRUCTURED = 7 };
    Processor processor = {0};
    cpu_identify(0, 0, processor.leaves[LEAF_VENDOR]);
    cpu_identify(1, 0, processor.leaves[LEAF_BASIC]);
    cpu_identify(0x80000001, 0, processor.leaves[LEAF_EXTENDED]);
    if (processor.leaves[LEAF_VENDOR][WORD_EAX] >= STRUCTURED)
        cpu_identify(STRUCTURED, 0, processor.leaves[LEAF_STRUCTURED]);
    if (processor.leaves[LEAF_STRUCTURED][WORD_EAX] >= 1)
        cpu_identify(STRUCTURED, 1, processor.leaves[LEAF_STRUCTURED_1]);
    if (processor.leaves[LEAF_BASIC][WORD_ECX] & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(processor.saved_state) : "c"(0) : "edx");
    return processor;
}

static bool is_allowed(Group group)
{
    const char *setting = options_stock_setting(groups[group].setting);
    return (!setting || strtoul(setting, NULL, 16) != 0) &&
           (options.isa == ISA_NATIVE || groups[group].level <= options.isa);
}

static uint64_t usable_features(const Processor *processor)
{
    bool is_missing[GROUP_COUNT] = {0};
    for (CpuFeature feature = 0; feature < CPU_FEATURE_COUNT; feature++) {
        uint32_t word = processor->leaves[features[feature].leaf][features[feature].word];
        is_missing[features[feature].group] |= !(word >> features[feature].bit & 1);
    }
    for (Group group = 0; group < GROUP_COUNT; group++) {
        is_missing[group] = is_missing[group] || is_missing[groups[group].needs[0]] ||
                            is_missing[groups[group].needs[1]] || groups[group].state & ~processor->saved_state ||
                            !is_allowed(group);
    }
    uint64_t usable = 0;
    for (CpuFeature feature = 0; feature < CPU_FEATURE_COUNT; feature++)
        usable |= (uint64_t)!is_missing[features[feature].group] << feature;
    return usable;
}

/* Intel's first cores with AVX-512 lower their clock to run it, so .NET has programs keep to 256 bits there. */
static bool is_slowed_by_wide_vectors(const Processor *processor)
{
    enum { FAMILY = 6, SKYLAKE_SERVER = 0x55, CANNON_LAKE = 0x66 };
    uint32_t version = processor->leaves[LEAF_BASIC][WORD_EAX];
    uint32_t model = (version >> 4 & 0xF) | (version >> 12 & 0xF0);
    return processor->leaves[LEAF_VENDOR][WORD_EBX] == signature_INTEL_ebx && (version >> 8 & 0xF) == FAMILY &&
           (model == SKYLAKE_SERVER || model == CANNON_LAKE);
}

/* The widest size up to `most` that a setting allows. Unlike the others, these settings are decimal. */
static uint64_t limit_size(uint64_t most, const char *name, uint64_t otherwise)
{
    const char *setting = options_stock_setting(name);
    uint64_t limit = setting ? strtoul(setting, NULL, 10) / 8 : 0;
    limit = limit < 16 ? otherwise : limit;
    while (most > limit)
        most /= 2;
    return most;
}

static uint32_t register_size(uint64_t usable)
{
    return 16u << ((usable >> CPU_AVX & 1) + (usable >> CPU_AVX512F & 1));
}

static uint64_t decide(void)
{
    Processor processor = examine_processor();
    uint64_t usable = usable_features(&processor);
    uint64_t widest = 16 << ((usable >> CPU_AVX2 & 1) + (usable >> CPU_AVX512F & 1));
    uint64_t preferred = limit_size(widest, "PreferredVectorBitWidth", is_slowed_by_wide_vectors(&processor) ? 32 : 64);
    uint64_t portable = limit_size(preferred, "MaxVectorTBitWidth", 32);
    return usable | (usable ? preferred : 0) << PREFERRED_SIZE_SHIFT | portable << PORTABLE_SIZE_SHIFT;
}

uint64_t cpu_features(void)
{
    uint64_t answer = atomic_load_explicit(&decided, memory_order_relaxed);
    if (UNLIKELY(!answer)) {
        answer = decide();
        atomic_store(&cpu_decided_register_size, register_size(answer));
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
    return (uint8_t)(cpu_features() >> PREFERRED_SIZE_SHIFT);
}

uint32_t cpu_portable_vector_size(void)
{
    return (uint8_t)(cpu_features() >> PORTABLE_SIZE_SHIFT);
}

uint32_t cpu_vector_register_size(void)
{
    return register_size(cpu_features());
}
