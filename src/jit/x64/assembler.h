/* jit/x64/assembler.h: encodes the instructions of insns.def, and resolves labels. Knows nothing of the IR.
 * A `size` is that of the operation, in bytes. */
#pragma once

#include "base/vector.h"
#include "jit/references.h"

typedef enum X64Register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM14 = XMM0 + 14,
    XMM15,
    XMM16, /* from here on, only with AVX-512 */
    XMM31 = XMM0 + 31,
    K0,
    K1,
    K7 = K0 + 7,
    NO_REGISTER = 64,
    LABEL_BASE, /* as a base: the displacement is a label */
} X64Register;

/* Flipping the lowest bit negates one. */
typedef enum X64Condition {
    CC_OVERFLOW,
    CC_NO_OVERFLOW,
    CC_BELOW,
    CC_ABOVE_EQUAL,
    CC_EQUAL,
    CC_NOT_EQUAL,
    CC_BELOW_EQUAL,
    CC_ABOVE,
    CC_SIGN,
    CC_NO_SIGN,
    CC_PARITY,
    CC_NO_PARITY,
    CC_LESS,
    CC_GREATER_EQUAL,
    CC_LESS_EQUAL,
    CC_GREATER,
    CC_FLOAT_EQUAL, /* equal, and no parity. Only x64_jump takes this pair */
    CC_FLOAT_NOT_EQUAL,
    CC_ALWAYS,
} X64Condition;

typedef enum X64Insn {
#define X64_INSN(name, text, prefix, opcode, digit, traits) X64_##name,
#include "jit/x64/insns.def"
#undef X64_INSN
    X64_INSN_COUNT
} X64Insn;

typedef enum X64OperandKind { OPERAND_REGISTER, OPERAND_MEMORY, OPERAND_IMMEDIATE } X64OperandKind;

typedef struct X64Operand {
    uint8_t kind;
    uint8_t base; /* or the register itself */
    uint8_t index;
    uint8_t scale;
    int32_t value; /* the displacement or the immediate */
} X64Operand;

typedef uint32_t X64Label;

typedef enum X64FixupKind { FIXUP_NEAR_JUMP, FIXUP_SHORT_JUMP, FIXUP_DISTANCE } X64FixupKind;

/* A field that will hold the distance from `origin` to a label. */
typedef struct X64Fixup {
    uint32_t offset;
    uint32_t origin;
    X64Label label;
    X64FixupKind kind;
} X64Fixup;

typedef struct Assembler {
    Arena *arena;
    uint8_t *start;
    uint8_t *next;
    uint8_t *end;
    VECTOR(uint32_t) labels; /* offsets; 0 until bound, since nothing refers to the first byte */
    VECTOR(X64Fixup) fixups;
    WideFields *wide_fields; /* if not null, receives each field that could hold an address */
    const bool *short_jumps; /* by fixup, after x64_rewind */
    bool uses_vex;           /* for every SSE instruction, since mixing the two encodings stalls the processor */
} Assembler;

static inline X64Operand x64_register(X64Register reg)
{
    return (X64Operand){OPERAND_REGISTER, (uint8_t)reg, NO_REGISTER, 1, 0};
}

static inline X64Operand x64_immediate(int32_t value)
{
    return (X64Operand){OPERAND_IMMEDIATE, NO_REGISTER, NO_REGISTER, 1, value};
}

static inline X64Operand x64_indexed(X64Register base, X64Register index, unsigned scale, int32_t displacement)
{
    return (X64Operand){OPERAND_MEMORY, (uint8_t)base, (uint8_t)index, (uint8_t)scale, displacement};
}

/* With NO_REGISTER, an absolute address. */
static inline X64Operand x64_memory(X64Register base, int32_t displacement)
{
    return x64_indexed(base, NO_REGISTER, 1, displacement);
}

/* Not for a row of insns.def that has an immediate. */
static inline X64Operand x64_at_label(X64Label label)
{
    return x64_memory(LABEL_BASE, (int32_t)label);
}

static inline X64Operand x64_displaced(X64Operand memory, int32_t distance)
{
    memory.value += distance;
    return memory;
}

static inline bool x64_mentions(X64Operand operand, X64Register reg)
{
    return operand.base == reg || operand.index == reg;
}

static inline uint32_t x64_offset(const Assembler *code)
{
    return (uint32_t)(code->next - code->start);
}

/* The first `label_count` labels exist from the start. */
Assembler x64_open(Arena *arena, size_t expected_size, uint32_t label_count);

/* Any row. What the row has no use for is ignored; a conditional row takes its condition as the immediate. */
void x64_encode(Assembler *code, X64Insn insn, unsigned size, X64Register reg, X64Operand operand, int64_t immediate);

static inline void x64_op(Assembler *code, X64Insn insn, unsigned size, X64Register reg, X64Operand operand)
{
    x64_encode(code, insn, size, reg, operand, 0);
}

/* An SSE row that leaves its first input alone. Only if `uses_vex`. */
void x64_vex_op(Assembler *code, X64Insn insn, unsigned size, X64Register reg, X64Register source, X64Operand operand);

static inline void x64_unary(Assembler *code, X64Insn insn, unsigned size, X64Operand operand)
{
    x64_encode(code, insn, size, RAX, operand, 0);
}

static inline void x64_with_immediate(Assembler *code, X64Insn insn, unsigned size, X64Operand operand, int64_t value)
{
    x64_encode(code, insn, size, RAX, operand, value);
}

static inline void x64_bare(Assembler *code, X64Insn insn)
{
    x64_unary(code, insn, 4, x64_register(RAX));
}

/* `insn` is the first of three rows. At most one operand is memory. */
static inline void x64_binary(Assembler *code, X64Insn insn, unsigned size, X64Operand to, X64Operand from)
{
    if (from.kind == OPERAND_IMMEDIATE)
        x64_with_immediate(code, insn + 2, size, to, from.value);
    else if (to.kind == OPERAND_REGISTER)
        x64_op(code, insn, size, to.base, from);
    else
        x64_op(code, insn + 1, size, from.base, to);
}

/* MOV or MOV_TO, of size 4 or 8, between a general register and the frame. Most baseline code is this, so it has an
 * encoder without branches. */
void x64_move_in_frame(Assembler *code, X64Insn insn, unsigned size, X64Register reg, int32_t offset);

/* The shortest move of a constant that leaves the flags alone. */
void x64_move_constant(Assembler *code, X64Register reg, int64_t value);
/* Zeroes a register of any class, and destroys the flags. */
void x64_clear(Assembler *code, X64Register reg);

X64Label x64_new_label(Assembler *code);
void x64_bind(Assembler *code, X64Label label);
void x64_jump(Assembler *code, X64Condition condition, X64Label label);

/* A jump over a few instructions, to where x64_land is called with the result. */
uint32_t x64_skip(Assembler *code, X64Condition condition);
void x64_land(Assembler *code, uint32_t skip);
/* A jump to an offset that is already known. */
void x64_jump_to(Assembler *code, X64Condition condition, uint32_t offset);

void x64_nops(Assembler *code, uint32_t count);
void x64_word(Assembler *code, uint64_t bits); /* data that may be an address */
void x64_data(Assembler *code, const void *data, size_t size);
/* Four bytes that hold the distance from the offset `origin` to a label. */
void x64_distance(Assembler *code, uint32_t origin, X64Label label);

/* Starts again, remembering which forward jumps can be short. The same instructions must follow, with no more
 * padding between them. */
void x64_rewind(Assembler *code, uint32_t label_count);

/* Fills in every reference to a label. */
void x64_resolve(Assembler *code);
