/* interop/marshal_callback.h: the IL that converts a native caller's arguments, calls a method, and converts back.
 * What it allocates for the caller, in a result or a byref, is the caller's to free.
 * Threads: any, in either mode. */
#pragma once

#include "interop/marshal_plan.h"

/* Emits a whole body. Argument 0 is the saved NativeCall, and argument 1 is `this`, if the planned method has one. */
void marshal_emit_callback(MarshalPlan *plan);
