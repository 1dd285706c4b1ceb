/* Prints every variant of every row of jit/arm64/simd.h, with every immediate: the row's name, the word, and what
 * claret takes it to mean. rows_test.py has LLVM read the words. */
#include "jit/arm64/simd.h"

#include <stdio.h>

static const char *const names[] = {
#define SIMD(name, ...) #name,
#include "jit/arm64/simd.def"
#include "jit/arm64/sve.def"
#undef SIMD
};

static void print_variant(Arena *arena, SimdVariant variant)
{
    uint32_t registers = (field_registers(X13, X19, X27) | field_fourth(X14)) & simd_register_fields(variant.row);
    SimdRange range = simd_range(variant);
    for (int immediate = range.least; immediate <= range.most; immediate++) {
        uint32_t word = simd_word(variant, immediate) | registers;
        Text text = {.arena = arena};
        simd_print(&text, variant, immediate, word);
        printf("%s\t%08x\t%s\n", names[variant.row - SIMD_NONE - 1], word, text_string(&text));
    }
}

int main(void)
{
    Arena arena = arena_open();
    for (int row = SIMD_NONE + 1; row < SIMD_END; row++) {
        for (int i = 0; i < SHAPE_COUNT * SCALE_COUNT; i++) {
            SimdVariant variant = {row, i / SCALE_COUNT, i % SCALE_COUNT};
            if (simd_exists(variant))
                print_variant(&arena, variant);
        }
    }
    arena_close(&arena);
    return 0;
}
