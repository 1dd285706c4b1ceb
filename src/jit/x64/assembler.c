#include "jit/x64/assembler.h"

#include "jit/x64/encoding.h"
#include "jit/x64/simd.h"
#include "os/cpu.h"

#include <string.h>

enum {
    NO_DIGIT = 8,
    ROOM = 32, /* an instruction, and the whole word that its last field is written as */
    SINGLE_PREFIX = 0xF3,
    MODE_DISPLACEMENT_8 = 0x40,
    MODE_DISPLACEMENT_32 = 0x80,
    SHORT_JUMP_SIZE = 2,
};

typedef enum Traits {
    WIDE = 1 << 0,               /* REX.W selects size 8 */
    NARROW = 1 << 1,             /* a prefix selects size 2, and the opcode before this one size 1 */
    SCALAR = 1 << 2,             /* size 4 has the prefix of the single-precision form */
    BYTE_OPERAND = 1 << 3,       /* the r/m operand is a byte, whatever the size */
    CONDITIONAL = 1 << 4,        /* the condition is added to the opcode */
    BARE = 1 << 5,               /* no ModRM byte */
    REGISTER_IN_OPCODE = 1 << 6, /* the operand's number is added to the opcode */
    IMMEDIATE = 1 << 7,          /* of the operation's size, but at most 4 bytes */
    SHORT_IMMEDIATE = 1 << 8,    /* the opcode plus 2 takes a sign-extended byte */
    BYTE_IMMEDIATE = 1 << 9,
    WORD_IMMEDIATE = 1 << 10,
    FULL_IMMEDIATE = 1 << 11,
    MERGES = 1 << 12, /* reads its destination, which VEX names again as a source */
    SIZED = WIDE | NARROW,
    ANY_IMMEDIATE = IMMEDIATE | BYTE_IMMEDIATE | WORD_IMMEDIATE | FULL_IMMEDIATE,
} Traits;

typedef struct Row {
    uint8_t prefix;
    uint8_t digit;
    uint16_t opcode;
    uint16_t traits;
} Row;

static const Row rows[X64_INSN_COUNT] = {
#define X64_INSN(name, text, prefix, opcode, digit, traits) {prefix, digit, opcode, traits},
#include "jit/x64/insns.def"
#undef X64_INSN
};

static bool fits_int8(int64_t value)
{
    return value == (int8_t)value;
}

Assembler x64_open(Arena *arena, size_t expected_size, uint32_t label_count)
{
    Assembler code = {.arena = arena, .start = arena_allocate(arena, expected_size + ROOM)};
    code.uses_vex = cpu_has(CPU_AVX);
    code.next = code.start;
    code.end = code.start + expected_size + ROOM;
    code.labels.count = label_count;
    code.labels.capacity = label_count + 16;
    code.labels.items = ARENA_ARRAY(arena, uint32_t, code.labels.capacity);
    return code;
}

static void grow(Assembler *code, size_t needed)
{
    size_t used = x64_offset(code);
    size_t capacity = 2 * used + needed;
    uint8_t *bytes = arena_allocate(code->arena, capacity);
    memcpy(bytes, code->start, used);
    code->start = bytes;
    code->next = bytes + used;
    code->end = bytes + capacity;
}

static uint8_t *make_room(Assembler *code, size_t size)
{
    if (UNLIKELY((size_t)(code->end - code->next) < size))
        grow(code, size);
    return code->next;
}

static uint8_t *put(uint8_t *at, int64_t value, unsigned size)
{
    memcpy(at, &value, sizeof value);
    return at + size;
}

static uint8_t *put_number(Assembler *code, uint8_t *at, int64_t value, unsigned size)
{
    if (value >= SPACES_LOWEST_ADDRESS && size >= sizeof(uint32_t) && code->wide_fields)
        VECTOR_PUSH(code->arena, code->wide_fields, (WideField){(uint32_t)(at - code->start), size > sizeof(uint32_t)});
    return put(at, value, size);
}

static uint8_t *put_fixup(Assembler *code, uint8_t *at, X64Label label, X64FixupKind kind)
{
    uint32_t offset = (uint32_t)(at - code->start);
    unsigned size = kind == FIXUP_SHORT_JUMP ? 1 : 4;
    VECTOR_PUSH(code->arena, &code->fixups, (X64Fixup){offset, offset + size, label, kind});
    return at + size;
}

static bool shorten_displacement(int32_t *displacement, unsigned unit)
{
    if (!unit)
        return !*displacement;
    int32_t units = *displacement >> __builtin_ctz(unit);
    if (!fits_int8(units) || units * (int32_t)unit != *displacement)
        return false;
    *displacement = units;
    return true;
}

static uint8_t *put_memory(Assembler *code, uint8_t *at, unsigned field, X64Operand memory, unsigned unit)
{
    /* Where the ModRM and SIB bytes would name rsp and rbp, they mean "a SIB byte", "no index" and "no base". */
    if (memory.base == LABEL_BASE) {
        *at++ = (uint8_t)(field | RBP);
        return put_fixup(code, at, (X64Label)memory.value, FIXUP_DISTANCE);
    }
    unsigned base = memory.base & 7;
    unsigned mode = MODE_DISPLACEMENT_32;
    unsigned displacement_size = 4;
    if (memory.base == NO_REGISTER) {
        base = RBP;
        mode = 0;
    } else if (shorten_displacement(&memory.value, unit)) {
        displacement_size = memory.value || base == RBP;
        mode = displacement_size ? MODE_DISPLACEMENT_8 : 0;
    }
    if (memory.index == NO_REGISTER && memory.base != NO_REGISTER && base != RSP) {
        *at++ = (uint8_t)(mode | field | base);
    } else {
        unsigned index = memory.index == NO_REGISTER ? RSP : memory.index & 7;
        *at++ = (uint8_t)(mode | field | RSP);
        *at++ = (uint8_t)((unsigned)__builtin_ctz(memory.scale) << 6 | index << 3 | base);
    }
    return put_number(code, at, memory.value, displacement_size);
}

uint8_t *x64_begin(Assembler *code)
{
    return make_room(code, ROOM);
}

uint8_t *x64_put_operand(Assembler *code, uint8_t *at, unsigned field, X64Operand operand, unsigned unit)
{
    if (operand.kind == OPERAND_MEMORY)
        return put_memory(code, at, (field & 7) << 3, operand, unit);
    return put(at, MODE_REGISTER | (field & 7) << 3 | (operand.base & 7), 1);
}

/* VEX stores the extensions and the source inverted. */
uint8_t *x64_put_vex(uint8_t *at, X64Vex vex)
{
    unsigned last = (~vex.source & 15) << 3 | vex.is_long << 2 | vex.prefix;
    unsigned extensions = (~vex.extensions & 7) << 5;
    if (vex.map == MAP_M0F && !vex.w && !(vex.extensions & 3))
        return put(at, 0xC5 | ((extensions & 0x80) | last) << 8, 2);
    return put(at, 0xC4 | (extensions | vex.map) << 8 | (vex.w << 7 | last) << 16, 3);
}

static unsigned sized_prefix(Row row, unsigned size)
{
    if (row.traits & SCALAR && size == 4)
        return row.prefix == OPERAND_SIZE_PREFIX ? 0 : SINGLE_PREFIX;
    return row.prefix;
}

void x64_vex_op(Assembler *code, X64Insn insn, unsigned size, X64Register reg, X64Register source, X64Operand operand)
{
    Row row = rows[insn];
    unsigned prefix = sized_prefix(row, size);
    X64Vex vex = {
        .extensions = x64_extensions(reg, operand),
        .prefix = prefix <= OPERAND_SIZE_PREFIX ? prefix != 0
                  : prefix == SINGLE_PREFIX     ? PREFIX_PF3
                                                : PREFIX_PF2,
        .map = MAP_M0F,
        .source = row.traits & MERGES ? x64_number(source) : 0,
        .w = size == 8 && row.traits & WIDE,
    };
    uint8_t *at = put(x64_put_vex(x64_begin(code), vex), row.opcode, 1);
    code->next = x64_put_operand(code, at, reg, operand, 1);
}

static uint8_t *put_prefixes(uint8_t *at, Row row, unsigned size, X64Register reg, X64Operand operand)
{
    unsigned rex = x64_extensions(reg, operand);
    row.prefix = (uint8_t)sized_prefix(row, size);
    if (row.prefix)
        *at++ = row.prefix;
    if (size == 8 && row.traits & WIDE)
        rex |= REX_W;
    if (size == 2 && row.traits & NARROW)
        *at++ = OPERAND_SIZE_PREFIX;
    if (size == 1 || row.traits & BYTE_OPERAND) {
        /* Without a REX prefix, byte registers 4 to 7 are ah to bh. */
        if ((operand.kind == OPERAND_REGISTER && operand.base >= RSP) || (size == 1 && reg >= RSP))
            rex |= REX;
    }
    if (rex)
        *at++ = (uint8_t)(REX | rex);
    return at;
}

static unsigned immediate_size(Row row, unsigned size, int64_t immediate)
{
    if (row.traits & BYTE_IMMEDIATE || (row.traits & SHORT_IMMEDIATE && fits_int8(immediate)))
        return 1;
    if (row.traits & WORD_IMMEDIATE)
        return 2;
    return row.traits & FULL_IMMEDIATE ? size : MIN(size, 4);
}

void x64_encode(Assembler *code, X64Insn insn, unsigned size, X64Register reg, X64Operand operand, int64_t immediate)
{
    if (insn >= X64_MOVS && code->uses_vex) {
        x64_vex_op(code, insn, size, reg, reg, operand);
        return;
    }
    Row row = rows[insn];
    uint8_t *at = put_prefixes(make_room(code, ROOM), row, size, reg, operand);
    unsigned opcode = row.opcode;
    if (size == 1 && row.traits & NARROW)
        opcode -= 1;
    else if (row.traits & SHORT_IMMEDIATE && fits_int8(immediate))
        opcode += 2;
    else if (row.traits & (CONDITIONAL | REGISTER_IN_OPCODE))
        opcode += row.traits & CONDITIONAL ? (unsigned)immediate : operand.base & 7u;
    if (opcode > UINT8_MAX)
        *at++ = (uint8_t)(opcode >> 8);
    *at++ = (uint8_t)opcode;

    unsigned field = (row.digit == NO_DIGIT ? reg & 7 : row.digit) << 3;
    if (operand.kind == OPERAND_MEMORY)
        at = put_memory(code, at, field, operand, 1);
    else if (!(row.traits & BARE))
        *at++ = (uint8_t)(MODE_REGISTER | field | (operand.base & 7));
    if (row.traits & ANY_IMMEDIATE)
        at = put_number(code, at, immediate, immediate_size(row, size, immediate));
    code->next = at;
}

void x64_move_in_frame(Assembler *code, X64Insn insn, unsigned size, X64Register reg, int32_t offset)
{
    uint8_t *at = make_room(code, ROOM);
    unsigned rex = (size & 8) | (reg & 8) >> 1;
    unsigned is_far = !fits_int8(offset);
    at = put(at, REX | rex, rex != 0);
    at = put(at, rows[insn].opcode, 1);
    at = put(at, MODE_DISPLACEMENT_8 << is_far | (reg & 7) << 3 | RBP, 1);
    code->next = put(at, offset, 1 + 3 * is_far);
}

void x64_move_constant(Assembler *code, X64Register reg, int64_t value)
{
    if (value == (uint32_t)value)
        x64_with_immediate(code, X64_MOV_CONSTANT, 4, x64_register(reg), value);
    else
        x64_with_immediate(code, fits_int32(value) ? X64_MOV_IMMEDIATE : X64_MOV_CONSTANT, 8, x64_register(reg), value);
}

void x64_clear(Assembler *code, X64Register reg)
{
    X64Operand itself = x64_register(reg);
    if (reg > XMM15)
        x64_simd(
            code,
            &(X64SimdInsn){
                .row = reg < K0 ? SIMD_XORPS : SIMD_KXORQ, .width = 16, .reg = reg, .source = reg, .operand = itself});
    else
        x64_op(code, reg >= XMM0 ? X64_XORPS : X64_XOR, 4, reg, itself);
}

X64Label x64_new_label(Assembler *code)
{
    VECTOR_PUSH(code->arena, &code->labels, 0);
    return code->labels.count - 1;
}

void x64_bind(Assembler *code, X64Label label)
{
    code->labels.items[label] = x64_offset(code);
}

static uint8_t *put_jump_opcode(Assembler *code, X64Condition condition, bool is_short)
{
    uint8_t *at = make_room(code, ROOM);
    if (condition == CC_ALWAYS)
        return put(at, is_short ? 0xEB : 0xE9, 1);
    return is_short ? put(at, 0x70 + condition, 1) : put(at, 0x800F + (condition << 8), 2);
}

void x64_jump_to(Assembler *code, X64Condition condition, uint32_t offset)
{
    bool is_short = fits_int8((int64_t)offset - x64_offset(code) - SHORT_JUMP_SIZE);
    unsigned size = is_short ? 1 : 4;
    uint8_t *at = put_jump_opcode(code, condition, is_short);
    code->next = put(at, code->start + offset - (at + size), size);
}

static void jump_on_flag(Assembler *code, X64Condition condition, X64Label label)
{
    if (code->labels.items[label]) {
        x64_jump_to(code, condition, code->labels.items[label]);
        return;
    }
    bool is_short = code->short_jumps && code->short_jumps[code->fixups.count];
    uint8_t *at = put_jump_opcode(code, condition, is_short);
    code->next = put_fixup(code, at, label, is_short ? FIXUP_SHORT_JUMP : FIXUP_NEAR_JUMP);
}

void x64_jump(Assembler *code, X64Condition condition, X64Label label)
{
    if (condition == CC_FLOAT_EQUAL) {
        uint32_t unordered = x64_skip(code, CC_PARITY);
        jump_on_flag(code, CC_EQUAL, label);
        x64_land(code, unordered);
    } else if (condition == CC_FLOAT_NOT_EQUAL) {
        jump_on_flag(code, CC_NOT_EQUAL, label);
        jump_on_flag(code, CC_PARITY, label);
    } else {
        jump_on_flag(code, condition, label);
    }
}

uint32_t x64_skip(Assembler *code, X64Condition condition)
{
    code->next = put_jump_opcode(code, condition, true) + 1;
    return x64_offset(code);
}

void x64_land(Assembler *code, uint32_t skip)
{
    uint32_t distance = x64_offset(code) - skip;
    ASSERT(distance <= INT8_MAX);
    code->start[skip - 1] = (uint8_t)distance;
}

void x64_word(Assembler *code, uint64_t bits)
{
    code->next = put_number(code, make_room(code, ROOM), (int64_t)bits, sizeof bits);
}

void x64_data(Assembler *code, const void *data, size_t size)
{
    memcpy(make_room(code, size), data, size);
    code->next += size;
}

void x64_nops(Assembler *code, uint32_t count)
{
    static const uint8_t nops[][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0F, 0x1F, 0x00},
        {0x0F, 0x1F, 0x40},
        {0x0F, 0x1F, 0x44},
        {0x66, 0x0F, 0x1F, 0x44},
        {0x0F, 0x1F, 0x80},
        {0x0F, 0x1F, 0x84},
    };
    while (count) {
        uint32_t size = MIN(count, (uint32_t)COUNT_OF(nops));
        x64_data(code, nops[size - 1], size);
        count -= size;
    }
}

void x64_distance(Assembler *code, uint32_t origin, X64Label label)
{
    code->next = put_fixup(code, make_room(code, ROOM), label, FIXUP_DISTANCE);
    code->fixups.items[code->fixups.count - 1].origin = origin;
}

static int32_t fixup_distance(const Assembler *code, const X64Fixup *fixup)
{
    ASSERT(code->labels.items[fixup->label]);
    return (int32_t)(code->labels.items[fixup->label] - fixup->origin);
}

void x64_rewind(Assembler *code, uint32_t label_count)
{
    bool *short_jumps = ARENA_ARRAY(code->arena, bool, code->fixups.count);
    for (uint32_t i = 0; i < code->fixups.count; i++)
        short_jumps[i] = fits_int8(fixup_distance(code, &code->fixups.items[i]));
    code->short_jumps = short_jumps;
    code->next = code->start;
    code->fixups.count = 0;
    if (code->wide_fields)
        code->wide_fields->count = 0;
    code->labels.count = label_count;
    memset(code->labels.items, 0, label_count * sizeof *code->labels.items);
}

void x64_resolve(Assembler *code)
{
    VECTOR_EACH(fixup, &code->fixups) {
        int32_t distance = fixup_distance(code, fixup);
        if (fixup->kind == FIXUP_SHORT_JUMP) {
            ASSERT(fits_int8(distance));
            code->start[fixup->offset] = (uint8_t)distance;
        } else {
            memcpy(code->start + fixup->offset, &distance, sizeof distance);
        }
    }
}
