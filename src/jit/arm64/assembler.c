#include "jit/arm64/assembler.h"

#include "abi/spaces.h"

#include <string.h>

enum {
    IMMEDIATE_BITS = 12,
    IMMEDIATE_LIMIT = 1 << IMMEDIATE_BITS,
    UNSCALED_LIMIT = 256,
    PAIR_LIMIT = 64,
    HALFWORD_BITS = 16,
    HALFWORD_MASK = 0xFFFF,
    HALFWORD_POSITION = 5,
    ADDRESS_BITS = 48,
};

const uint32_t arm64_insn_bits[A64_INSN_COUNT] = {
#define ARM64_INSN(name, bits, syntax) (bits),
#include "jit/arm64/insns.def"
#undef ARM64_INSN
};

Assembler arm64_open(Arena *arena, uint32_t expected_count, uint32_t label_count)
{
    uint32_t label_capacity = 2 * label_count + 1;
    return (Assembler){
        .arena = arena,
        .words = {ARENA_ARRAY(arena, uint32_t, expected_count), 0, expected_count},
        .labels = {ARENA_ARRAY(arena, uint32_t, label_capacity), label_count, label_capacity},
    };
}

/* Constants */

void arm64_move(Assembler *code, unsigned size, Register to, Register from)
{
    if (to == SP || from == SP)
        arm64_op(code, A64_ADD_IMMEDIATE, size, to, from, X0);
    else if (to != from)
        arm64_op(code, A64_ORR, size, to, ZR, from);
}

static uint64_t low_bits(unsigned count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* A logical instruction holds a run of ones, rotated within an element that repeats to fill the register. */
static bool encode_bitmask(uint64_t value, unsigned size, uint32_t *fields)
{
    if (size == 4)
        value = value << 32 | (uint32_t)value;
    if (value == 0 || value == UINT64_MAX)
        return false;
    unsigned element = 64;
    while (element > 2 && (value & low_bits(element / 2)) == (value >> element / 2 & low_bits(element / 2)))
        element /= 2;
    uint64_t starts = value & ~(value << 1 | value >> 63) & low_bits(element);
    if (starts & (starts - 1))
        return false;
    unsigned ones = (unsigned)__builtin_popcountll(value & low_bits(element));
    unsigned rotation = (element - (unsigned)__builtin_ctzll(starts)) % element;
    *fields = (uint32_t)(element == 64) << 22 | rotation << 16 | ((-2 * element | (ones - 1)) & 63) << 10;
    return true;
}

static uint32_t halfword_of(uint64_t value, unsigned index)
{
    return value >> HALFWORD_BITS * index & HALFWORD_MASK;
}

static void put_halfword(Assembler *code, Arm64Insn insn, unsigned size, Register to, uint64_t value, unsigned index)
{
    uint32_t halfword = index << 21 | halfword_of(value, index) << HALFWORD_POSITION;
    arm64_put(code, insn, field_width(size) | field_registers(to, X0, X0) | halfword);
}

static unsigned halfword_count(WideField field)
{
    return (field.is_long ? ADDRESS_BITS : 32) / HALFWORD_BITS;
}

/* A wide field is a move of every halfword, lowest first, so that another address can take its place. */
static void move_wide_field(Assembler *code, Register to, uint64_t value)
{
    WideField field = {arm64_offset(code), value > UINT32_MAX};
    VECTOR_PUSH(code->arena, code->wide_fields, field);
    for (unsigned index = 0; index < halfword_count(field); index++)
        put_halfword(code, index ? A64_MOVK : A64_MOVZ, 8, to, value, index);
}

uint64_t wide_field_read(const uint8_t *code, WideField field)
{
    uint64_t value = 0;
    for (size_t index = 0; index < halfword_count(field); index++) {
        uint32_t word;
        memcpy(&word, code + field.offset + index * INSN_SIZE, sizeof word);
        value |= (uint64_t)(word >> HALFWORD_POSITION & HALFWORD_MASK) << HALFWORD_BITS * index;
    }
    return value;
}

void wide_field_write(uint8_t *code, WideField field, uint64_t value)
{
    ASSERT(value >> ADDRESS_BITS == 0);
    for (unsigned index = 0; index < halfword_count(field); index++) {
        uint8_t *place = code + field.offset + (size_t)index * INSN_SIZE;
        uint32_t word;
        memcpy(&word, place, sizeof word);
        word = (word & ~((uint32_t)HALFWORD_MASK << HALFWORD_POSITION)) | halfword_of(value, index)
                                                                              << HALFWORD_POSITION;
        memcpy(place, &word, sizeof word);
    }
}

static unsigned count_halfwords(uint64_t value)
{
    return !!halfword_of(value, 0) + !!halfword_of(value, 1) + !!halfword_of(value, 2) + !!halfword_of(value, 3);
}

void arm64_move_constant(Assembler *code, Register to, uint64_t value)
{
    if (code->wide_fields && value >= SPACES_LOWEST_ADDRESS && value >> ADDRESS_BITS == 0) {
        move_wide_field(code, to, value);
        return;
    }
    unsigned size = value > UINT32_MAX ? 8 : 4;
    uint64_t inverse = ~value & low_bits(8 * size);
    bool is_inverted = count_halfwords(inverse) < count_halfwords(value);
    uint64_t differing = is_inverted ? inverse : value;
    uint32_t bitmask;
    if (count_halfwords(differing) > 1 && encode_bitmask(value, size, &bitmask)) {
        arm64_put(code, A64_ORR_IMMEDIATE, field_width(size) | field_registers(to, ZR, X0) | bitmask);
        return;
    }
    unsigned first = differing ? (unsigned)__builtin_ctzll(differing) / HALFWORD_BITS : 0;
    put_halfword(code, is_inverted ? A64_MOVN : A64_MOVZ, size, to, differing, first);
    for (unsigned index = first + 1; index < 4; index++) {
        if (halfword_of(differing, index))
            put_halfword(code, A64_MOVK, size, to, value, index);
    }
}

_Static_assert(SPACES_LOWEST_ADDRESS >= IMMEDIATE_LIMIT * IMMEDIATE_LIMIT, "no address fits an arithmetic instruction");

/* Adding a negative number sets the same flags as subtracting its magnitude. */
void arm64_arithmetic_constant(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from,
                               int64_t value)
{
    unsigned variant = insn - A64_ADD;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint32_t low = magnitude % IMMEDIATE_LIMIT;
    uint64_t high = magnitude / IMMEDIATE_LIMIT;
    bool sets_flags = insn == A64_ADDS || insn == A64_SUBS;
    if (high >= IMMEDIATE_LIMIT || (high && low && sets_flags)) {
        Extension whole = size == 8 ? EXTEND_NONE : EXTEND_U32;
        ASSERT(from != LR);
        arm64_move_constant(code, LR, size == 8 ? (uint64_t)value : (uint32_t)value);
        arm64_put(code, A64_ADD_EXTENDED + variant,
                  field_width(size) | field_registers(to, from, LR) | field_extension(whole, 0));
        return;
    }
    Arm64Insn row = A64_ADD_IMMEDIATE + (value < 0 ? variant ^ (A64_SUB - A64_ADD) : variant);
    if (high)
        arm64_put(code, row,
                  field_width(size) | field_registers(to, from, X0) | (IMMEDIATE_LIMIT | (uint32_t)high) << 10);
    if (low || !high)
        arm64_put(code, row, field_width(size) | field_registers(to, high ? to : from, X0) | low << 10);
}

void arm64_logical_constant(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from, uint64_t value)
{
    uint32_t bitmask;
    value &= low_bits(8 * size);
    if (encode_bitmask(value, size, &bitmask) && !(code->wide_fields && space_is_in_use(value))) {
        arm64_put(code, A64_AND_IMMEDIATE + (insn - A64_AND),
                  field_width(size) | field_registers(to, from, X0) | bitmask);
        return;
    }
    arm64_move_constant(code, LR, value);
    arm64_op(code, insn, size, to, from, LR);
}

void arm64_bit_field(Assembler *code, Arm64Insn insn, unsigned size, Register to, Register from, unsigned rotation,
                     unsigned top)
{
    uint32_t width = field_width(size) | (uint32_t)(size == 8) << 22;
    arm64_put(code, insn, width | field_registers(to, from, X0) | rotation << 16 | top << 10);
}

void arm64_shift(Assembler *code, Shift shift, unsigned size, Register to, Register from, unsigned amount)
{
    unsigned top = 8 * size - 1;
    if (shift == SHIFT_LEFT)
        arm64_bit_field(code, A64_UBFM, size, to, from, -amount & top, top - amount);
    else
        arm64_bit_field(code, shift == SHIFT_RIGHT ? A64_UBFM : A64_SBFM, size, to, from, amount, top);
}

/* Memory */

void arm64_access(Assembler *code, Arm64Insn insn, Register reg, Memory memory)
{
    unsigned scale = access_scale(arm64_insn_bits[insn]);
    uint64_t units = (uint64_t)memory.offset >> scale;
    if (memory.index != NO_REGISTER) {
        uint32_t mode = field_extension(memory.extension, 0) | (uint32_t)memory.is_scaled << 12;
        arm64_put(code, insn + (A64_STRB_INDEXED - A64_STRB), field_registers(reg, memory.base, memory.index) | mode);
    } else if (units < IMMEDIATE_LIMIT && units << scale == (uint64_t)memory.offset) {
        arm64_put(code, insn, field_registers(reg, memory.base, X0) | (uint32_t)units << 10);
    } else if (memory.offset >= -UNSCALED_LIMIT && memory.offset < UNSCALED_LIMIT) {
        uint32_t offset = (uint32_t)memory.offset % (2 * UNSCALED_LIMIT);
        arm64_put(code, insn + (A64_STRB_UNSCALED - A64_STRB), field_registers(reg, memory.base, X0) | offset << 12);
    } else {
        arm64_arithmetic_constant(code, A64_ADD, 8, LR, memory.base, memory.offset);
        arm64_put(code, insn, field_registers(reg, LR, X0));
    }
}

bool arm64_pair_reaches(Arm64Insn insn, int64_t offset)
{
    int64_t unit = pair_unit(arm64_insn_bits[insn]);
    return offset % unit == 0 && offset >= -PAIR_LIMIT * unit && offset < PAIR_LIMIT * unit;
}

void arm64_pair(Assembler *code, Arm64Insn insn, Register first, Register second, Memory memory)
{
    ASSERT(arm64_pair_reaches(insn, memory.offset));
    uint32_t units = (uint32_t)(memory.offset / pair_unit(arm64_insn_bits[insn])) % (2 * PAIR_LIMIT);
    arm64_put(code, insn, field_registers(first, memory.base, X0) | field_fourth(second) | units << 15);
}

/* Jumps */

Label arm64_new_label(Assembler *code)
{
    VECTOR_PUSH(code->arena, &code->labels, 0);
    return code->labels.count - 1;
}

void arm64_bind(Assembler *code, Label label)
{
    code->labels.items[label] = arm64_offset(code);
}

Jump jump_opposite(Jump jump)
{
    bool tests_flags = jump >> 24 == arm64_insn_bits[A64_B_IF] >> 24;
    return jump ^ (tests_flags ? 1 : arm64_insn_bits[A64_CBZ] ^ arm64_insn_bits[A64_CBNZ]);
}

/* Fills in the distance of the instruction at `index`, if it reaches that far. */
static bool aim(Assembler *code, uint32_t index, uint32_t target_offset)
{
    uint32_t *word = &code->words.items[index];
    bool is_long = *word == arm64_insn_bits[A64_B] || *word == arm64_insn_bits[A64_BL];
    unsigned width = is_long ? 26 : 19;
    int32_t distance = (int32_t)(target_offset / INSN_SIZE - index);
    *word |= (uint32_t)((uint32_t)distance & low_bits(width)) << (is_long ? 0 : 5);
    return distance >> (width - 1) == distance >> 31;
}

static void put_with_label(Assembler *code, uint32_t word, Label label)
{
    VECTOR_PUSH(code->arena, &code->fixups, (Fixup){code->words.count, label});
    arm64_word(code, word);
}

void arm64_jump(Assembler *code, Jump jump, Label label)
{
    if (LIKELY(!code->is_far) || jump == jump_always()) {
        put_with_label(code, jump, label);
        return;
    }
    uint32_t skip = arm64_skip(code, jump_opposite(jump));
    put_with_label(code, jump_always(), label);
    arm64_land(code, skip);
}

void arm64_refer(Assembler *code, Arm64Insn insn, Register reg, Label label)
{
    put_with_label(code, arm64_insn_bits[insn] | field_registers(reg, X0, X0), label);
}

uint32_t arm64_skip(Assembler *code, Jump jump)
{
    arm64_word(code, jump);
    return code->words.count - 1;
}

void arm64_land(Assembler *code, uint32_t skip)
{
    aim(code, skip, arm64_offset(code));
}

void arm64_jump_back(Assembler *code, Jump jump, uint32_t offset)
{
    aim(code, arm64_skip(code, jump), offset);
}

bool arm64_resolve(Assembler *code)
{
    bool reaches = true;
    VECTOR_EACH(fixup, &code->fixups)
        reaches &= aim(code, fixup->index, code->labels.items[fixup->label]);
    return reaches;
}
