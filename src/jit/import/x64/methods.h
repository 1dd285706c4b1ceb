/* jit/import/x64/methods.h: what the expanders of X86 intrinsics share. Private to this folder. */
#pragma once

#include "jit/import/vectors.h"
#include "jit/ir/lanes.h"
#include "jit/x64/machine.h"

typedef enum X86Operation {
#define BY_SIGN(name, ...) OPERATION_##name,
#include "jit/import/x64/operations.def"
#undef BY_SIGN
    OPERATION_COUNT
} X86Operation;

/* SIMD_NONE if no processor has one instruction for it. */
X64Simd x86_row(X86Operation operation, LaneType lane);

/* Which calls a row of methods.def is for. */
typedef enum X86When {
    ALWAYS,
    NO_VECTOR,
    XMM,           /* no vector is wider than that */
    ZMM,           /* some vector is that wide */
    INTEGER,       /* the lanes */
    POINTER,       /* the first parameter */
    CONSTANT_LAST, /* the last argument */
    MASKING,       /* the class has mask registers */
} X86When;

/* Immediates of the rounding instructions. All but the first keep the processor from reporting inexact results. */
enum { ROUND_AS_SET = 4, ROUND_TO_EVEN = 8, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

/* Immediates that compare floats. Those above IS_ORDERED need AVX; their low three bits compare integers. */
enum {
    IS_EQUAL,
    IS_LESS,
    IS_LESS_EQUAL,
    IS_UNORDERED,
    IS_NOT_EQUAL,
    IS_NOT_LESS,
    IS_NOT_LESS_EQUAL,
    IS_ORDERED,
    IS_NOT_GREATER_EQUAL = 9,
    IS_NOT_GREATER,
    IS_GREATER_EQUAL = 13,
    IS_GREATER,
};

typedef struct X86Call X86Call;

/* Like an IntrinsicHandler, it pushes the result, or returns false to have the method's IL used. */
typedef bool X86Expander(X86Call *site);

typedef struct X86Method {
    const char *name;
    X86Expander *expand; /* null for expand_regular */
    /* The arguments that become the inputs, as letters from a; a capital is first made a mask. Null: as they come. */
    const char *order;
    uint16_t row;
    uint8_t operation; /* if `is_by_lane`, this gives the row */
    bool is_by_lane;
    uint8_t lane_from; /* the parameter whose lanes count */
    uint8_t when;
    bool is_fixed; /* no argument gives the immediate, which is `number` */
    uint8_t number;
    uint8_t most; /* if not 0, a greater immediate is out of range */
} X86Method;

enum { X86_MAX_ARGUMENTS = 5 };

struct X86Call {
    Importer *im;
    Call *call;
    const X86Method *method;
    X64Simd row;
    LaneType lane;
    IrType width; /* the widest vector in the signature; TY_VOID if there is none */
    IrType result;
    IrInst *arguments[X86_MAX_ARGUMENTS];
};

/* Of a vector, of what a pointer points at, or of a number. */
LaneType x86_lane(const Type *type);

/* A MACHINE instruction with one or two inputs. */
IrInst *x86_build(Importer *im, X64Simd row, IrType width, IrType type, IrInst *first, IrInst *second,
                  unsigned immediate);
bool x86_give(const X86Call *site, IrInst *result);

/* vector_methods.c */
X86Expander expand_regular, expand_shift, expand_comparison, expand_scalar_comparison, expand_mask_bits,
    expand_first_lane, expand_dot_product, expand_load, expand_store, expand_scalar_store, expand_gather;

/* integer_methods.c */
X86Expander expand_bit_field, expand_bit_scan, expand_wide_product, expand_division;
