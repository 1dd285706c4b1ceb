/* vm/exception_trace.h: the frames that an exception has passed through.
 * A trace is an int[] with one return address for each physical frame, so recording one looks nothing up; methods and
 * IL offsets are worked out when someone asks. A trace never changes, so exceptions and threads may share one.
 * If it names collectible code, the int[] is the first item of an object[] whose others are the keys of that code.
 * Threads: in MODE_MANAGED. */
#pragma once

#include "base/vector.h"
#include "vm/roots.h"
#include "vm/stack_walk.h"

/* Adds return addresses to the exception's trace. They are dropped if there is no memory for them. */
MAY_GC void exception_trace_append(Thread *self, Handle exception, const LowPointer *addresses, uint32_t count);
/* Marks the end of the trace so far as the place where ExceptionDispatchInfo took over. */
MAY_GC void exception_trace_mark_foreign(Thread *self, Handle exception);

/* Null if the exception has never been thrown. */
Array *exception_trace_of(const Object *exception);

typedef struct TraceFrame {
    LogicalFrame logical;
    bool is_last_foreign;
} TraceFrame;

typedef VECTOR(TraceFrame) TraceFrames;

/* `trace` may be null. */
TraceFrames exception_trace_frames(Arena *arena, const Array *trace);
