/* Prints each row of jit/arm64/insns.def many times, with seeded random bits in its fields: the row's name, the word,
 * and what claret takes it to mean. rows_test.py has LLVM read the words. */
#include "base/map.h"
#include "jit/arm64/insns.h"

#include <stdio.h>

enum { SAMPLES = 48 };

static const char *const names[A64_INSN_COUNT] = {
#define ARM64_INSN(name, bits, syntax) #name,
#include "jit/arm64/insns.def"
#undef ARM64_INSN
};

int main(void)
{
    Arena arena = arena_open();
    for (Arm64Insn insn = 0; insn < A64_INSN_COUNT; insn++) {
        uint32_t fields = arm64_insn_fields(insn);
        for (uint64_t sample = 0; sample < (fields ? SAMPLES : 1); sample++) {
            uint32_t word = arm64_insn_bits[insn] | (fields & (uint32_t)hash_combine(hash_combine(1, insn), sample));
            Text text = {.arena = &arena};
            arm64_print(&text, insn, word, -1);
            printf("%s\t%08x\t%s\n", names[insn], word, text_string(&text));
        }
    }
    arena_close(&arena);
    return 0;
}
