/* interop/marshal_call.h: the IL that converts a call's arguments, calls native code, and converts back.
 * Guarantees: whatever it allocates or holds is released, even if a conversion throws.
 * Threads: any, in either mode. */
#pragma once

#include "interop/marshal_plan.h"

/* What the stub calls: an import that has the native signature; or else the function that is in `pointer`, or in the
 * `field` of the object there. */
typedef struct NativeCallee {
    Method *import;
    IlPlace pointer;
    Field *field;
    bool stays_managed; /* SuppressGCTransition */
} NativeCallee;

Signature *marshal_native_signature(const MarshalPlan *plan);

/* Emits a whole body, whose arguments from `first_argument` on are the call's. */
void marshal_emit_call(MarshalPlan *plan, uint32_t first_argument, NativeCallee callee);
