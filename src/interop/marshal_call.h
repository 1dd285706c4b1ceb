/* interop/marshal_call.h: the IL that converts a call's arguments, calls native code, and converts back.
 * It handles what conversions.h does, by value and by reference; byrefs, arrays and classes that are blittable, which
 * it pins; and SafeHandle. Whatever it allocates or holds is released even if the call throws.
 * Threads: any, in either mode. */
#pragma once

#include "interop/directives.h"
#include "vm/il_builder.h"

typedef struct MarshalPlan MarshalPlan;

/* Decides how each value of a P/Invoke or of a delegate's Invoke travels, and emits nothing. The plan lives in the
 * builder's arena. Fails with ERR_MARSHAL_DIRECTIVE for a value that we cannot marshal. */
MAY_GC MarshalPlan *marshal_plan(IlBuilder *il, const CallDirectives *directives, Error *err);

/* Whether the managed signature serves as the native one, and a stub would do nothing. */
bool marshal_plan_is_trivial(const MarshalPlan *plan);
Signature *marshal_native_signature(const MarshalPlan *plan);

/* Emits a whole body. It calls `callee`, which has the native signature; or if that is null, the native function of
 * the delegate that is argument 0. */
void marshal_emit_call(MarshalPlan *plan, Method *callee);
