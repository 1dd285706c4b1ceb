#include "os/cpu.h"

#include <cpuid.h>

enum { WORD_EAX, WORD_EBX, WORD_ECX, WORD_EDX };
typedef enum Leaf { LEAF_BASIC, LEAF_STRUCTURED, LEAF_EXTENDED, LEAF_COUNT } Leaf;

/* Bits of XCR0. */
enum { STATE_ANY = 0, STATE_YMM = 0x06, STATE_ZMM = 0xE6 };

static const struct {
    const char *name;
    uint8_t leaf;
    uint8_t word;
    uint8_t bit;
    uint8_t state;
} features[] = {
#define CPU_FEATURE(name, text, leaf, word, bit, state) {text, LEAF_##leaf, WORD_##word, bit, STATE_##state},
#include "os/cpu_features.def"
#undef CPU_FEATURE
};

void cpu_identify(uint32_t leaf, uint32_t subleaf, uint32_t words[4])
{
    __cpuid_count(leaf, subleaf, words[WORD_EAX], words[WORD_EBX], words[WORD_ECX], words[WORD_EDX]);
}

static uint32_t saved_state(const uint32_t *basic_leaf)
{
    uint32_t state = 0;
    if (basic_leaf[WORD_ECX] & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(state) : "c"(0) : "edx");
    return state;
}

/* A bit for each feature, and one above them all so that the answer is never zero. */
static uint32_t detect_features(void)
{
    static const uint32_t leaf_numbers[LEAF_COUNT] = {1, 7, 0x80000001};
    uint32_t leaves[LEAF_COUNT][4] = {0};
    for (Leaf leaf = 0; leaf < LEAF_COUNT; leaf++) {
        uint32_t *words = leaves[leaf];
        __get_cpuid_count(leaf_numbers[leaf], 0, &words[WORD_EAX], &words[WORD_EBX], &words[WORD_ECX],
                          &words[WORD_EDX]);
    }
    uint32_t state = saved_state(leaves[LEAF_BASIC]);
    uint32_t present = 1u << CPU_FEATURE_COUNT;
    for (CpuFeature feature = 0; feature < CPU_FEATURE_COUNT; feature++) {
        bool reported = leaves[features[feature].leaf][features[feature].word] >> features[feature].bit & 1;
        if (reported && (state & features[feature].state) == features[feature].state)
            present |= 1u << feature;
    }
    return present;
}

bool cpu_has(CpuFeature feature)
{
    static _Atomic uint32_t detected;
    uint32_t present = atomic_load_explicit(&detected, memory_order_relaxed);
    if (UNLIKELY(!present)) {
        present = detect_features();
        atomic_store_explicit(&detected, present, memory_order_relaxed);
    }
    return present >> feature & 1;
}

const char *cpu_feature_name(CpuFeature feature)
{
    return features[feature].name;
}
