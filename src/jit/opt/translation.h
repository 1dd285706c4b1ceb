/* jit/opt/translation.h: the vectorizer's way to turn the values of a loop of one block into vectors.
 * Every lane is as wide as the loop's accesses. A wider integer is held by its low bits, so an operation that needs
 * more, such as a comparison, is translated only if the value's range fits the lane.
 * Failure is sticky, and gives stand-ins. So a loop is first translated into a block that is thrown away. */
#pragma once

#include "jit/ir/lanes.h"
#include "jit/opt/counted.h"

typedef struct Translation {
    Optimizer *opt;
    const CountedLoop *counted;
    IrType vector;
    uint32_t lane_size;
    IrInst *before;      /* where instructions go */
    IrInst *before_loop; /* where invariant ones go */
    IrInst *counter;     /* that of the first lane */
    IrInst **vectors;    /* by id */
    int cost;
    bool has_failed;
} Translation;

/* A phi that gathers integers by an operation whose order does not matter. Each lane gathers its own share. */
typedef struct Reduction {
    IrInst *phi;
    LaneOperation operation; /* LANE_OPERATION_COUNT until it is known */
    LaneType lane;
    IrInst *shares; /* at the start of a trip */
} Reduction;

IrInst *translation_fail(Translation *translation);
/* Inputs that are null are left out. */
IrInst *translation_emit(Translation *translation, LaneOperation operation, LaneType lane, IrInst *first,
                         IrInst *second);
/* A load has its vector once the caller has set it. */
IrInst *translate_value(Translation *translation, IrInst *value);
/* Between two vectors, by the comparison of a SELECT. */
IrInst *translate_choice(Translation *translation, const IrInst *select, IrInst *chosen, IrInst *other);
/* The lane type that holds the whole value. Fails if there is none. */
LaneType translation_exact_lane(Translation *translation, const IrInst *value);
/* For a SELECT of one of the two values that it compares: MIN or MAX, and sets `lane`. Else LANE_OPERATION_COUNT. */
LaneOperation translation_extreme(Translation *translation, const IrInst *select, LaneType *lane);

/* The shares at the end of a trip. */
IrInst *translate_reduction(Translation *translation, Reduction *reduction);
/* These two need an operation that translate_reduction has found. */
IrInst *reduction_first_shares(Translation *translation, const Reduction *reduction, IrInst *start);
IrInst *reduction_total(Translation *translation, const Reduction *reduction, IrInst *shares, IrInst *start);
