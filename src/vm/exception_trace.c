#include "vm/exception_trace.h"

#include <string.h>

#include "metadata/blob.h"
#include "types/type.h"
#include "vm/code_table.h"
#include "vm/exceptions.h"
#include "vm/objects.h"

#include "vm/exception_known.def"

/* Code lies below 2 GiB, which leaves an address's top bit free. */
#define LAST_FOREIGN_FRAME 0x80000000u

static LowPointer *entries_of(const Array *trace)
{
    return (LowPointer *)(trace + 1);
}

Array *exception_trace_of(const Object *exception)
{
    return (Array *)object_get_reference(exception, &FIELD_EXCEPTION_TRACE);
}

void exception_clear_trace(Object *exception)
{
    OBJECT_FIELD(Object *, exception, &FIELD_EXCEPTION_TRACE) = NULL;
    OBJECT_FIELD(Object *, exception, &FIELD_EXCEPTION_TRACE_TEXT) = NULL;
}

/* A copy of the exception's trace with room for `extra` more entries, or null if memory has run out. */
static Array *copy_trace(Thread *self, Handle exception, uint32_t extra)
{
    GcScope scope = gc_scope_open(self);
    /* Read once, since another thread may be throwing the same object. */
    Handle old = gc_root(self, exception_trace_of(handle_get(exception)));
    uint32_t length = handle_get(old) ? ((Array *)handle_get(old))->length : 0;
    Error ignored;
    error_clear(&ignored);
    Array *copy = array_new_of(self, type_primitive(ELEMENT_I4), (intptr_t)length + extra, &ignored);
    if (copy && length > 0)
        memcpy(entries_of(copy), entries_of((Array *)handle_get(old)), length * sizeof(LowPointer));
    gc_scope_close(self, scope);
    return copy;
}

void exception_trace_append(Thread *self, Handle exception, const LowPointer *addresses, uint32_t count)
{
    Array *trace = count > 0 ? copy_trace(self, exception, count) : NULL;
    if (!trace)
        return;
    memcpy(entries_of(trace) + trace->length - count, addresses, count * sizeof *addresses);
    object_set_reference(handle_get(exception), &FIELD_EXCEPTION_TRACE, trace);
}

void exception_trace_mark_foreign(Thread *self, Handle exception)
{
    Array *trace = exception_trace_of(handle_get(exception)) ? copy_trace(self, exception, 0) : NULL;
    if (!trace || trace->length == 0)
        return;
    entries_of(trace)[trace->length - 1] |= LAST_FOREIGN_FRAME;
    object_set_reference(handle_get(exception), &FIELD_EXCEPTION_TRACE, trace);
}

TraceFrames exception_trace_frames(Arena *arena, const Array *trace)
{
    TraceFrames frames = {0};
    for (uint32_t i = 0; trace && i < trace->length; i++) {
        LowPointer entry = entries_of(trace)[i];
        const uint8_t *pc = low_pointer_target(entry & ~LAST_FOREIGN_FRAME);
        const Code *code = code_table_find(pc - 1);
        InlineWalk walk = code ? inline_walk_open(code, pc) : (InlineWalk){0};
        for (LogicalFrame frame; inline_walk_next(&walk, &frame);)
            VECTOR_PUSH(arena, &frames, (TraceFrame){frame, false});
        if ((entry & LAST_FOREIGN_FRAME) && frames.count > 0)
            frames.items[frames.count - 1].is_last_foreign = true;
    }
    return frames;
}
