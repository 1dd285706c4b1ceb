/* jit/arm64/simd.h: the instructions of AdvSimd and SVE as words: the rows of simd.def and sve.def, and their text.
 * A row stands for several variants, which differ in their shape and in the scale of their lanes. A scale is the
 * base-2 logarithm of a size in bytes; where an AdvSimd instruction has lanes of two sizes, it is that of the narrower.
 * Guarantee: a function that takes a variant needs one for which simd_exists holds. */
#pragma once

#include "jit/arm64/insns.h"
#include "jit/ir/ir.h"

/* The numbers go on from those of Arm64Insn, so IrMachine.row may be either. */
typedef enum Arm64Simd {
    SIMD_NONE = A64_INSN_COUNT,
#define SIMD(name, ...) A64_##name,
#include "jit/arm64/simd.def"
#include "jit/arm64/sve.def"
#undef SIMD
    SIMD_END
} Arm64Simd;

typedef enum SimdShape {
    SHAPE_SHORT, /* 64 bits, or the lower half of what is widened or narrowed into */
    SHAPE_FULL,  /* 128 bits, or the upper half */
    SHAPE_SCALAR,
    SHAPE_ONLY, /* the row has no choice */
    SHAPE_COUNT,
    SHAPE_MASKED = SHAPE_COUNT, /* the word of SHAPE_ONLY, with a mask as an input */
} SimdShape;

enum { SCALE_COUNT = 4, WORD_SCALE = 2, LONG_SCALE = 3 };

typedef struct SimdVariant {
    uint16_t row;
    uint8_t shape;
    uint8_t scale;
} SimdVariant;

typedef enum SimdResult {
    RESULT_NOTHING,
    RESULT_REGISTER,
    RESULT_PREDICATE,
    RESULT_IF_ANY, /* the flags, which tell of active lanes */
    RESULT_IF_FIRST,
    RESULT_IF_LAST,
} SimdResult;

typedef enum SimdImmediate {
    IMMEDIATE_NONE,
    IMMEDIATE_LEFT, /* counts of shifts */
    IMMEDIATE_RIGHT,
    IMMEDIATE_DIVIDE,
    IMMEDIATE_LANE,
    IMMEDIATE_START, /* the first lane of what is extracted */
    IMMEDIATE_TURN,  /* in right angles */
    IMMEDIATE_ODD_TURN,
    IMMEDIATE_COEFFICIENT,
    IMMEDIATE_STRIDE,
    IMMEDIATE_PATTERN,
    IMMEDIATE_HINT,
    IMMEDIATE_PLACE, /* in a row of predicates in memory */
    IMMEDIATE_ACCESS,
    IMMEDIATE_NARROW_ACCESS,
    IMMEDIATE_SCALED_ACCESS,
    IMMEDIATE_SCALED_NARROW_ACCESS,
} SimdImmediate;

/* What to add to the first row of a gather or a scatter. */
typedef enum SimdIndex { INDEX_SIGNED_WORDS, INDEX_WORDS, INDEX_LONGS, INDEX_SCALED } SimdIndex;

enum {
    SIMD_LIST_LENGTH = 7,     /* how many registers a load or a store has from v28 on */
    SIMD_NARROWS = 1 << 3,    /* only SHAPE_FULL has the first role */
    SIMD_GOVERNED = 1 << 4,   /* by a predicate of every lane, which is no input */
    SIMD_MASKABLE = 1 << 5,   /* likewise, but for SHAPE_MASKED, which alone has the first role */
    SIMD_UNARY = 1 << 6,      /* and the second */
    SIMD_OVERSHOOTS = 1 << 7, /* its predicate has lanes beyond the 128 bits */
};

typedef struct SimdForm {
    const char *roles;
    const char *syntax;
    uint8_t result;
    uint8_t immediate;
    uint8_t traits;
} SimdForm;

typedef struct SimdRange {
    int least;
    int most;
} SimdRange;

const SimdForm *simd_form(Arm64Simd row);
const char *simd_mnemonic(Arm64Simd row);
bool simd_has_shape(Arm64Simd row, SimdShape shape);
bool simd_exists(SimdVariant variant);
bool simd_is_unsized(Arm64Simd row);
bool simd_is_first_faulting(Arm64Simd row); /* or non-faulting */
const char *simd_roles(SimdVariant variant);
SimdRange simd_range(SimdVariant variant); /* of its immediate; only 0 if it has none */
/* With zero for each register that the form leaves open. */
uint32_t simd_word(SimdVariant variant, int immediate);

/* A mask has a bit for each of the 16 bytes, and no others. A lane is active if the bit of its first byte is set, and
 * the bits of its other bytes are clear. A CONST has them in `integer`, but only if one instruction can make them. */
static inline uint32_t simd_all_lanes(unsigned scale)
{
    return UINT16_MAX / ((1u << (1u << scale)) - 1);
}

bool simd_is_constant_mask(uint32_t bits);
uint32_t simd_constant_mask_word(uint32_t bits);

static inline Register simd_number(Register reg)
{
    return reg >= P0 && reg <= P7 ? reg - P0 : reg;
}

/* As field_registers, for registers that may be predicates. */
static inline uint32_t simd_fields(Register d, Register n, Register m)
{
    return field_registers(simd_number(d), simd_number(n), simd_number(m));
}

static inline uint32_t simd_governing_field(Register predicate)
{
    return field_fourth(simd_number(predicate));
}

/* The IR's MACHINE operations have an input for each role. If there is one more, that is the immediate, and it has been
 * checked to be in range. */
static inline IrMachine simd_machine(SimdVariant variant, int immediate)
{
    uint32_t detail = (uint32_t)variant.shape * SCALE_COUNT + variant.scale;
    return (IrMachine){.row = variant.row, .immediate = (uint8_t)immediate, .width = TY_V128, .detail = detail};
}

static inline SimdVariant simd_variant_of(IrMachine machine)
{
    return (SimdVariant){machine.row, (uint8_t)(machine.detail / SCALE_COUNT), machine.detail % SCALE_COUNT};
}

/* masks.c. Makes a MACHINE operation that variant, and returns it. */
IrInst *simd_rewrite(IrFunction *function, IrInst *inst, SimdVariant variant, IrInst *const *inputs);

/* merging.c. Has a Z_SEL or a P_AND do the work of its second input too, if it can. */
void simd_merge_input(IrFunction *function, IrInst *inst);

/* simd_syntax.c */

/* The bits of the registers that the row leaves open. */
uint32_t simd_register_fields(Arm64Simd row);
/* Appends what an assembler would take. Only the registers are read from `word`. */
void simd_print(Text *text, SimdVariant variant, int immediate, uint32_t word);
/* False if the word belongs to no row. */
bool simd_print_word(Text *text, uint32_t word);
