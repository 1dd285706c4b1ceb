/* jit/arm64/insns.h: arm64's instructions as words: the rows of insns.def, their fields, and their text. */
#pragma once

#include "base/text.h"

/* clang-format off */
#define ARM64_ACCESS(name, bits, rest, start)                                      \
    ARM64_INSN(name, (bits) | 0x01000000, start rest ", [{Xnp}{scaled}]")          \
    ARM64_INSN(name##_UNSCALED, bits, start "u" rest ", [{Xnp}, {unscaled}]")      \
    ARM64_INSN(name##_INDEXED, (bits) | 0x00200800, start rest ", [{Xnp}, {index}]")
/* clang-format on */

typedef enum Arm64Insn {
#define ARM64_INSN(name, bits, syntax) A64_##name,
#include "jit/arm64/insns.def"
#undef ARM64_INSN
    A64_INSN_COUNT
} Arm64Insn;

extern const uint32_t arm64_insn_bits[A64_INSN_COUNT];

/* The low five bits are the hardware number, or for P0 to P7 the low three. Those below NO_REGISTER are Locations too.
 */
typedef enum Register {
    X0 = 0,
    X1 = 1,
    X8 = 8,
    X9 = 9,
    X10 = 10,
    X13 = 13,
    X14 = 14,
    X15 = 15,
    X16 = 16,
    X17 = 17,
    X19 = 19,
    X27 = 27,
    X28 = 28,
    FP = 29,
    LR = 30,
    SP = 31,
    V0 = 32,
    V22 = 54,
    V23 = 55,
    P0 = 56,
    P6 = 62,
    P7 = 63,
    NO_REGISTER = 64,
    V24 = 88,
    V25 = 89,
    V26 = 90,
    V31 = 95,
    P8 = 104,
    P15 = 111,
    ZR = 127, /* shares its number with SP: each field of an instruction means one or the other */
} Register;

typedef enum Arm64Condition {
    CC_EQUAL,
    CC_NOT_EQUAL,
    CC_ABOVE_EQUAL,
    CC_BELOW,
    CC_MINUS,
    CC_PLUS,
    CC_OVERFLOW,
    CC_NO_OVERFLOW,
    CC_ABOVE,
    CC_BELOW_EQUAL,
    CC_GREATER_EQUAL,
    CC_LESS,
    CC_GREATER,
    CC_LESS_EQUAL,
} Arm64Condition; /* each is next to its opposite */

typedef enum Shift { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED } Shift;
typedef enum Extension { EXTEND_U8, EXTEND_U16, EXTEND_U32, EXTEND_NONE, EXTEND_I32 = 6 } Extension;

enum { INSN_SIZE = 4 };

/* Fields. Sizes are in bytes. */

static inline uint32_t field_registers(Register d, Register n, Register m)
{
    return (d & 31u) | (n & 31u) << 5 | (m & 31u) << 16;
}

static inline uint32_t field_fourth(Register a)
{
    return (a & 31u) << 10;
}

static inline uint32_t field_width(unsigned size)
{
    return (uint32_t)(size == 8) << 31;
}

static inline uint32_t field_precision(unsigned size)
{
    return (uint32_t)(size == 8) << 22;
}

static inline uint32_t field_atomic_size(unsigned size)
{
    return (uint32_t)__builtin_ctz(size) << 30;
}

static inline uint32_t field_shift(Shift shift, unsigned amount)
{
    return (uint32_t)shift << 22 | amount << 10;
}

static inline uint32_t field_extension(Extension extension, unsigned shift)
{
    return (uint32_t)extension << 13 | shift << 10;
}

static inline uint32_t field_condition(Arm64Condition condition)
{
    return (uint32_t)condition << 12;
}

/* The lane of `size` bytes that lies `offset` bytes into a vector. */
static inline uint32_t field_lane(unsigned size, unsigned offset)
{
    return (2 * offset | size) << 16;
}

/* The base-2 logarithm of the bytes that a row of ARM64_ACCESS moves. */
static inline unsigned access_scale(uint32_t word)
{
    return (word & 0x04800000) == 0x04800000 ? 4 : word >> 30;
}

/* The bytes that one register of a pair takes in memory. */
static inline int32_t pair_unit(uint32_t word)
{
    return word >> 26 & 1 ? 16 : 8;
}

/* syntax.c */

/* The bits that the row's fields take. */
uint32_t arm64_insn_fields(Arm64Insn insn);
/* The row that a word belongs to, or A64_INSN_COUNT. */
Arm64Insn arm64_decode(uint32_t word);
/* Appends what an assembler would take. With an `offset` that is not negative, the word lies there, and the targets of
 * jumps are shown as offsets too rather than as distances. */
void arm64_print(Text *text, Arm64Insn insn, uint32_t word, int64_t offset);
