#include "jit/stress.h"

#include <stdio.h>
#include <string.h>

#include "base/options.h"
#include "types/names.h"

static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15u;
    return bits ^ bits >> 29;
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = scramble(hash + (uint8_t)*name);
    return hash;
}

static bool is_binary(const char *text)
{
    return text[strspn(text, "01")] == '\0';
}

static bool ends_in(uint64_t hash, const char *digits)
{
    for (size_t left = strlen(digits); left > 0; left--, hash >>= 1) {
        if ((hash & 1) != (uint64_t)(digits[left - 1] - '0'))
            return false;
    }
    return true;
}

/* Those chosen by their hash are listed, since the user cannot tell which they are. */
static bool is_chosen(const char *name, uint64_t hash)
{
    const char *only = options.jit_stress_only;
    if (!only || !is_binary(only))
        return !only || text_matches(only, name);
    if (!ends_in(hash, only))
        return false;
    fprintf(stderr, "claret: stressing %s\n", name);
    return true;
}

uint64_t jit_stress_seed(const Method *method)
{
    if (LIKELY(!options.jit_stress))
        return 0;
    Arena scratch = arena_open();
    const char *name = names_method(&scratch, method);
    uint64_t hash = hash_name(name);
    bool is_stressed = is_chosen(name, hash);
    arena_close(&scratch);
    return is_stressed ? scramble(hash + scramble(options.jit_stress)) | 1 : 0;
}

uint32_t jit_stress_draw(uint64_t *sequence, uint32_t bound)
{
    *sequence += 0x3C6EF372FE94F82Au; /* even, so the sequence stays odd */
    return (uint32_t)(scramble(scramble(*sequence)) % bound);
}

static void shuffle_blocks(IrFunction *function)
{
    IrBlock **blocks = function->blocks.items + 1; /* the entry stays first */
    for (uint32_t left = function->blocks.count - 1; left > 1; left--) {
        uint32_t chosen = jit_stress_draw(&function->stress, left);
        IrBlock *block = blocks[chosen];
        blocks[chosen] = blocks[left - 1];
        blocks[left - 1] = block;
    }
}

/* The optimizer's layout, and where it spills, follow the odds. */
static void invent_odds(IrFunction *function)
{
    static const float odds[] = {0, 0.01F, 0.3F, 0.5F, 0.7F, 0.99F, 1};
    IR_EACH_BLOCK(function, block) {
        if (block->last->op == IR_BRANCH)
            block->probability = odds[jit_stress_draw(&function->stress, COUNT_OF(odds))];
    }
}

void jit_stress_disorder(IrFunction *function)
{
    if (jit_stress_draw(&function->stress, 2))
        invent_odds(function);
    if (function->tier == TIER_BASELINE && jit_stress_draw(&function->stress, 2))
        shuffle_blocks(function);
}
