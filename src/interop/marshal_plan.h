/* interop/marshal_plan.h: how each value of one call travels, whichever side makes the call.
 * A plan lives in its builder's arena, and making one emits nothing.
 * Threads: any, in either mode. */
#pragma once

#include "interop/conversions.h"

/* A parameter or the result. Its conversion's directives say in which directions it is copied. */
typedef struct PlannedValue {
    Conversion conversion;
    Site site; /* the emitter's to fill in */
} PlannedValue;

typedef struct MarshalPlan {
    IlBuilder *il;
    CallDirectives call;
    uint32_t count;
    PlannedValue *parameters;
    bool has_result;
    PlannedValue result;
    CleanupList cleanup;
} MarshalPlan;

/* Fails with the exception that .NET gives for a value that cannot be marshalled. */
MAY_GC MarshalPlan *marshal_plan(IlBuilder *il, const CallDirectives *call, Error *err);

/* Whether the managed signature serves as the native one, and a stub would do nothing. */
bool marshal_plan_is_trivial(const MarshalPlan *plan);
/* The type that native code has for a parameter. */
Type *marshal_native_type(const PlannedValue *value);
/* Tells each array where its size parameter is. The sites have their places. */
void marshal_connect_sizes(MarshalPlan *plan);

/* Replaces a refusal with a body that throws it. False for any other error, which stays set. */
MUST_USE bool marshal_emit_failure(IlBuilder *il, Error *err);
