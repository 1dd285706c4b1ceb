/* jit/import/arm64/methods.h: what the expanders of Arm intrinsics share. Private to this folder. */
#pragma once

#include "jit/arm64/simd.h"
#include "jit/import/vector_methods.h"

/* The words of a method's name that choose among the variants of an instruction. The name without them is its stem. */
typedef enum ArmModifier {
    BY_SELECTED = 1 << 0, /* the last vector stands for the lane that the next argument names */
    BY_FIRST = 1 << 1,    /* or for its first lane */
    OF_SCALAR = 1 << 2,
    OF_LOWER = 1 << 3,
    OF_UPPER = 1 << 4,
} ArmModifier;

/* Which calls a row of methods.def is for. */
typedef enum ArmWhen {
    ALWAYS,
    NO_VECTOR,
    THREE_ARGUMENTS,
    SCALAR,
    MIXED_SIZES, /* the lanes of the first and the last argument differ */
    MIXED_SIGNS,
    WIDER, /* the result's lanes, than those of the first argument */
    NARROWER,
} ArmWhen;

typedef struct ArmCall ArmCall;

/* Returns what the method gives: a vector, whose first lane stands for a number; a number; or null if it has pushed the
 * result itself, or there is none. */
typedef IrInst *ArmExpander(ArmCall *site);

typedef struct ArmMethod {
    const char *stem;    /* a pattern for text_matches */
    ArmExpander *expand; /* null for expand_regular */
    /* By the lanes of the first argument: signed, unsigned, float. If only some are 0, it is not for those lanes. */
    uint16_t rows[3];
    uint16_t scalar_float; /* a row of insns.def */
    uint8_t when;
    uint8_t number; /* for the expander. For expand_regular, by how much a selected group's scale exceeds a lane's */
    bool swaps;     /* the two inputs */
} ArmMethod;

typedef enum ArgumentKind { IS_NUMBER, IS_POINTER, IS_VECTOR } ArgumentKind;

typedef struct ArmArgument {
    IrInst *value;
    LaneType lane; /* of a vector, of what a pointer points at, or of a number */
    ArgumentKind kind;
} ArmArgument;

enum { ARM_MAX_ARGUMENTS = 8, FULL_SIZE = 16 };

struct ArmCall {
    Importer *im;
    Call *call;
    const ArmMethod *method;
    unsigned modifiers;
    uint16_t row;
    uint32_t count;
    ArmArgument arguments[ARM_MAX_ARGUMENTS]; /* with each member of a tuple by itself */
    LaneType result_lane;
    IrType result;         /* of each member, if it is a tuple */
    uint32_t result_count; /* of its vectors */
};

static inline uint8_t scale_of(LaneType lane)
{
    return (uint8_t)__builtin_ctz(lane_size(lane));
}

static inline SimdShape shape_of_vector(IrType type)
{
    return type == TY_V128 ? SHAPE_FULL : SHAPE_SHORT;
}

static inline const ArmArgument *last_argument(const ArmCall *site)
{
    return &site->arguments[site->count - 1];
}

/* classes.c. Pushes a tuple, or one vector. */
IrInst *give_members(const ArmCall *site, IrInst *const *vectors);

/* vector_methods.c */
ArmExpander expand_regular, expand_shift, expand_duplicate, expand_selected, expand_insert, expand_reversal,
    expand_lookup, expand_integer, expand_high_product, expand_checksum, expand_yield;
IrInst *build_mask(Importer *im, IrInst *value, uint8_t scale); /* from a vector; a mask stays as it is */
IrInst *build_image(Importer *im, IrInst *mask, uint8_t scale);
/* `immediate` may be null for the least that the variant takes. One that is out of range throws. Vectors may stand for
 * masks, among the inputs and as the `type`. */
IrInst *build_simd(Importer *im, IrOp op, IrType type, SimdVariant variant, IrInst *const *inputs, IrInst *immediate);
IrInst *build_full(Importer *im, Arm64Simd row, uint8_t scale, IrInst *first, IrInst *second);
void check_range(Importer *im, IrInst *value, SimdRange range);
IrInst *build_broadcast(Importer *im, LaneType lane, IrInst *number);
IrInst *read_lane(Importer *im, const ArmArgument *vector, IrInst *index);
IrInst *write_lane(Importer *im, const ArmArgument *vector, IrInst *index, IrInst *number);

/* memory_methods.c */
ArmExpander expand_load, expand_replicating_load, expand_inserting_load, expand_scalar_loads, expand_store,
    expand_selecting_store, expand_scalar_stores, expand_unzipping_load, expand_zipping_store, expand_masked_load,
    expand_masked_store, expand_gather, expand_scatter, expand_prefetch;

/* sve_methods.c */
ArmExpander expand_count, expand_true_mask, expand_false_mask, expand_while, expand_step_by_count,
    expand_step_by_active, expand_addresses, expand_float_sum, expand_far_lane, expand_with_number, expand_get_faults,
    expand_set_faults;
/* Follows a load that reports to the first-fault register. */
void record_faults(Importer *im);
