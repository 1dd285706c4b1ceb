/* Listings of machine code, read back through the tables of instructions. */
#include "jit/arm64/simd.h"
#include "jit/backend.h"
#include "jit/ir/syntax.h"
#include "jit/listing.h"

#include <string.h>

const char target_row_names[] =
#define ARM64_INSN(name, ...) #name " "
#include "jit/arm64/insns.def"
#undef ARM64_INSN
    "NONE "
#define SIMD(name, ...) #name " "
#include "jit/arm64/simd.def"
#include "jit/arm64/sve.def"
#undef SIMD
    ;

static uint32_t print_instruction(Text *text, const Code *code, uint32_t offset)
{
    uint32_t word;
    memcpy(&word, code->start + offset, sizeof word);
    Arm64Insn insn = arm64_decode(word);
    if (insn == A64_INSN_COUNT)
        return simd_print_word(text, word) ? INSN_SIZE : 0;
    if (insn == A64_UDF)
        return 0;
    arm64_print(text, insn, word, offset);
    return INSN_SIZE;
}

void backend_print(Text *text, const Code *code)
{
    static const char *const names[REGISTER_COUNT] = {
        "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
        "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"};
    listing_print(text, code, &(ListingSyntax){names, names[FP], print_instruction});
}
