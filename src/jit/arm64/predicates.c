/* Making, moving and saving SVE's predicates. In memory one takes as many bytes as the processor's length needs, which
 * is at most MASK_SIZE. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/simd.h"

static uint32_t word_of(Arm64Simd row, int immediate)
{
    return simd_word((SimdVariant){row, SHAPE_ONLY, 0}, immediate);
}

void note_predicate_written(Emitter *emitter, Register reg)
{
    if (reg == GOVERNING_SCRATCH)
        emitter->governing_constant = 0;
    else if (location_is_register((Location)reg))
        emitter->used_predicates |= register_bit((Location)reg);
}

void emit_predicate_constant(Emitter *emitter, Register to, uint32_t bits)
{
    if (to == GOVERNING_SCRATCH && bits && bits == emitter->governing_constant)
        return;
    arm64_word(&emitter->code, simd_constant_mask_word(bits) | simd_fields(to, X0, X0));
    note_predicate_written(emitter, to);
    if (to == GOVERNING_SCRATCH)
        emitter->governing_constant = bits;
}

void emit_predicate_and(Emitter *emitter, Register to, Register left, Register right)
{
    arm64_word(&emitter->code, word_of(A64_P_AND, 0) | simd_fields(to, right, right) | simd_governing_field(left));
    note_predicate_written(emitter, to);
}

/* An offset in the instruction would count in the processor's length. */
static void transfer(Emitter *emitter, Arm64Simd row, Register reg, Memory memory)
{
    Register address = emit_address_of(emitter, memory, LR);
    arm64_word(&emitter->code, word_of(row, 0) | simd_fields(reg, address, X0));
}

void emit_predicate_load(Emitter *emitter, Register to, Memory from)
{
    transfer(emitter, A64_P_LDR, to, from);
    note_predicate_written(emitter, to);
}

void emit_predicate_store(Emitter *emitter, Memory to, Register from)
{
    transfer(emitter, A64_P_STR, from, to);
}

static void transfer_used(Emitter *emitter, Arm64Simd row)
{
    int index = 0;
    for (RegisterSet rest = emitter->used_predicates; rest; rest &= rest - 1)
        arm64_word(&emitter->code, word_of(row, index++) | simd_fields((Register)first_register(rest), SP, X0));
}

static void move_stack(Emitter *emitter, Arm64Insn direction)
{
    int64_t size = (int64_t)__builtin_popcountll(emitter->used_predicates) * MASK_SIZE;
    if (size)
        arm64_arithmetic_constant(&emitter->code, direction, 8, SP, SP, size);
}

void emit_predicates_push(Emitter *emitter)
{
    move_stack(emitter, A64_SUB);
    transfer_used(emitter, A64_P_STR);
}

void emit_predicates_pop(Emitter *emitter)
{
    transfer_used(emitter, A64_P_LDR);
    move_stack(emitter, A64_ADD);
}
