/* jit/arm64/assembler.h: writes instructions, and joins jumps to their labels.
 * A function that takes a number accepts any. If the instruction cannot hold it, the number goes through LR, which the
 * prolog has saved. None of them changes the flags unless its instruction does. Sizes are in bytes. */
#pragma once

#include "base/vector.h"
#include "jit/arm64/insns.h"
#include "jit/references.h"

typedef uint32_t Label;

/* A branch instruction that still lacks its distance. */
typedef uint32_t Jump;

typedef struct Fixup {
    uint32_t index;
    Label label;
} Fixup;

typedef struct Assembler {
    Arena *arena;
    VECTOR(uint32_t) words;
    VECTOR(uint32_t) labels; /* offsets */
    VECTOR(Fixup) fixups;
    WideFields *wide_fields; /* null unless the code is to be saved */
    bool is_far;             /* the code may exceed the 1 MiB that a conditional jump reaches */
} Assembler;

/* `base + offset`, or `base + index` with the index extended and maybe scaled by the size of the access. */
typedef struct Memory {
    Register base;
    int64_t offset;
    Register index;
    Extension extension;
    bool is_scaled;
} Memory;

static inline Memory arm64_memory(Register base, int64_t offset)
{
    return (Memory){.base = base, .offset = offset, .index = NO_REGISTER};
}

/* The first `label_count` labels exist from the start. */
Assembler arm64_open(Arena *arena, uint32_t expected_count, uint32_t label_count);
/* False if some label is out of reach, which cannot be if `is_far` was set. */
bool arm64_resolve(Assembler *code);

static inline uint32_t arm64_offset(const Assembler *code)
{
    return code->words.count * INSN_SIZE;
}

static inline void arm64_word(Assembler *code, uint32_t word)
{
    VECTOR_PUSH(code->arena, &code->words, word);
}

static inline void arm64_put(Assembler *code, Arm64Insn insn, uint32_t fields)
{
    arm64_word(code, arm64_insn_bits[insn] | fields);
}

/* These two take X0 or V0 for a register that the instruction does not have. */
static inline void arm64_op(Assembler *code, Arm64Insn insn, unsigned size, Register d, Register n, Register m)
{
    arm64_put(code, insn, field_width(size) | field_registers(d, n, m));
}

static inline void arm64_float_op(Assembler *code, Arm64Insn insn, unsigned size, Register d, Register n, Register m)
{
    arm64_put(code, insn, field_precision(size) | field_registers(d, n, m));
}

/* Between general registers, either of which may be SP. */
void arm64_move(Assembler *code, unsigned size, Register to, Register from);
/* The only way in which an address gets into code. */
void arm64_move_constant(Assembler *code, Register to, uint64_t value);
/* `insn` is A64_ADD or one of the three after it. `from` may be SP, and so may `to` unless the flags are set. */
void arm64_arithmetic_constant(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from,
                               int64_t value);
/* `insn` is A64_AND or one of the three after it. */
void arm64_logical_constant(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from, uint64_t value);
/* A64_SBFM or A64_UBFM; for A64_EXTR, `rotation` is the second register. */
void arm64_bit_field(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from, unsigned rotation,
                     unsigned top);
void arm64_shift(Assembler *code, Shift shift, unsigned size, Register to, Register from, unsigned amount);

/* `insn` is the first row of an ARM64_ACCESS. */
void arm64_access(Assembler *code, Arm64Insn insn, Register reg, Memory memory);
/* The offset must fit: see arm64_pair_reaches. */
void arm64_pair(Assembler *code, Arm64Insn insn, Register first, Register second, Memory memory);
bool arm64_pair_reaches(Arm64Insn insn, int64_t offset);

Label arm64_new_label(Assembler *code);
void arm64_bind(Assembler *code, Label label);

static inline Jump jump_always(void)
{
    return arm64_insn_bits[A64_B];
}

static inline Jump jump_if(Arm64Condition condition)
{
    return arm64_insn_bits[A64_B_IF] | condition;
}

static inline Jump jump_if_zero(Register reg, unsigned size)
{
    return arm64_insn_bits[A64_CBZ] | field_width(size) | field_registers(reg, X0, X0);
}

/* Of a conditional jump. */
Jump jump_opposite(Jump jump);

void arm64_jump(Assembler *code, Jump jump, Label label);
/* A64_BL, or with a register A64_ADR or A64_LDR_LITERAL, which reach only 1 MiB. */
void arm64_refer(Assembler *code, Arm64Insn insn, Register reg, Label label);
/* Jumps within one short sequence, which need no label. Landing takes what skipping returned. */
uint32_t arm64_skip(Assembler *code, Jump jump);
void arm64_land(Assembler *code, uint32_t skip);
void arm64_jump_back(Assembler *code, Jump jump, uint32_t offset);
