/* jit/opt/objects.h: what is done with each small object that the function allocates, and with each phi that may be
 * one. An address within an object counts as the object. Escape analysis builds on this. */
#pragma once

#include "jit/opt/optimizer.h"

typedef enum UseKind {
    USE_ACCESS,     /* reads or writes its fields or elements */
    USE_HEADER,     /* asks for its type or length */
    USE_IDLE,       /* a null check or a barrier */
    USE_COMPARISON, /* for equality with another reference */
    USE_HELD,       /* a store to a local that only handlers read */
    USE_ESCAPE,     /* anything else, which needs the object to be in the heap */
} UseKind;

typedef struct ObjectUse {
    IrInst *user;
    uint32_t position; /* among its inputs */
    UseKind kind;
    /* For an access. */
    int64_t offset;
    uint32_t size;
    bool is_indexed;
    bool is_in_frame; /* set by the pass: the object has not escaped on any way here */
} ObjectUse;

typedef struct TrackedObject {
    IrInst *value;
    VECTOR(ObjectUse) uses;
} TrackedObject;

typedef struct ObjectSurvey {
    VECTOR(TrackedObject *) allocations; /* in reverse postorder */
    TrackedObject **by_id;
} ObjectSurvey;

/* Analyses the graph if the function has any such allocation. */
ObjectSurvey opt_survey_objects(Optimizer *opt);

/* The instruction before which the use needs its value. For a phi, that is the end of a predecessor. */
static inline IrInst *opt_use_point(const ObjectUse *use)
{
    return use->user->op == IR_PHI ? use->user->block->predecessors.items[use->position]->last : use->user;
}

static inline uint32_t opt_data_offset(const IrInst *allocation)
{
    return allocation->op == IR_NEW_ARRAY ? ARRAY_DATA_OFFSET : OBJECT_DATA_OFFSET;
}

static inline uint32_t opt_allocated_size(const IrInst *allocation)
{
    size_t length = allocation->op == IR_NEW_ARRAY ? (size_t)allocation->inputs[0]->integer : 0;
    return (uint32_t)instance_size(allocation->table, length);
}

/* How an allocation is to be replaced by a local. */
typedef struct FramePlan {
    TrackedObject *object;
    const IrShape *shape;
    VECTOR(IrInst *) exits; /* before each of these, the object is made in the heap after all */
    IrInst *holder;         /* its USE_HELD, or null */
} FramePlan;

/* The shape of the whole object, header included, as its uses in the frame see it. */
const IrShape *opt_shape_object(Optimizer *opt, const TrackedObject *object);
/* Leaves the allocation unused. No two plans of one survey may have the same local for their holders. */
void opt_move_to_frame(Optimizer *opt, const FramePlan *plan);
