#include "vm/exception_trace.h"

#include <string.h>

#include "abi/lifetime.h"
#include "metadata/blob.h"
#include "types/type.h"
#include "vm/code_table.h"
#include "vm/exceptions.h"
#include "vm/objects.h"

#include "vm/exception_known.def"

/* Code lies below 2 GiB, which leaves an address's top bit free. */
#define LAST_FOREIGN_FRAME 0x80000000u

static const Array *addresses_of(const Array *trace)
{
    return trace && object_table(&trace->header)->references ? *(Array **)array_data(trace) : trace;
}

static LowPointer *entries_of(const Array *trace)
{
    return (LowPointer *)(addresses_of(trace) + 1);
}

static uint32_t length_of(const Array *trace)
{
    return trace ? addresses_of(trace)->length : 0;
}

static const uint8_t *address_at(const Array *trace, uint32_t index)
{
    return low_pointer_target(entries_of(trace)[index] & ~LAST_FOREIGN_FRAME);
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

/* Counts the keys that the code at these addresses needs, and stores them if there is a list. */
static uint32_t list_keys(const Array *addresses, Array *list)
{
    uint32_t count = 0;
    const Lifetime *last = NULL;
    for (uint32_t i = 0; lifetimes.living && i < addresses->length; i++) {
        const Lifetime *lifetime = lifetime_at(code_table_find(address_at(addresses, i) - 1));
        if (!lifetime || lifetime == last)
            continue;
        last = lifetime;
        count++;
        if (list)
            array_set_reference(list, count, lifetime->key);
    }
    return count;
}

/* Null if memory has run out. */
static Array *with_keys(Thread *self, Handle addresses, Error *err)
{
    uint32_t count = list_keys((Array *)handle_get(addresses), NULL);
    if (count == 0)
        return (Array *)handle_get(addresses);
    Array *list = array_new_of(self, core_types.object, (intptr_t)count + 1, err);
    if (list) {
        array_set_reference(list, 0, handle_get(addresses));
        list_keys((Array *)handle_get(addresses), list);
    }
    return list;
}

/* Replaces the trace by a copy with more entries, and with `mark` on its last, unless memory has run out. */
static void extend(Thread *self, Handle exception, const LowPointer *extra, uint32_t count, LowPointer mark)
{
    GcScope scope = gc_scope_open(self);
    /* Read once, since another thread may be throwing the same object. */
    Handle old = gc_root(self, exception_trace_of(handle_get(exception)));
    uint32_t length = length_of((Array *)handle_get(old));
    Error ignored;
    error_clear(&ignored);
    Array *trace = NULL;
    if (length + count > 0)
        trace = array_new_of(self, type_primitive(ELEMENT_I4), (intptr_t)length + count, &ignored);
    if (trace) {
        if (length > 0)
            memcpy(entries_of(trace), entries_of((Array *)handle_get(old)), length * sizeof *extra);
        if (count > 0)
            memcpy(entries_of(trace) + length, extra, count * sizeof *extra);
        entries_of(trace)[length + count - 1] |= mark;
        trace = with_keys(self, gc_root(self, trace), &ignored);
    }
    if (trace)
        object_set_reference(handle_get(exception), &FIELD_EXCEPTION_TRACE, trace);
    gc_scope_close(self, scope);
}

void exception_trace_append(Thread *self, Handle exception, const LowPointer *addresses, uint32_t count)
{
    if (count > 0)
        extend(self, exception, addresses, count, 0);
}

void exception_trace_mark_foreign(Thread *self, Handle exception)
{
    extend(self, exception, NULL, 0, LAST_FOREIGN_FRAME);
}

TraceFrames exception_trace_frames(Arena *arena, const Array *trace)
{
    TraceFrames frames = {0};
    for (uint32_t i = 0; i < length_of(trace); i++) {
        LowPointer entry = entries_of(trace)[i];
        const uint8_t *pc = address_at(trace, i);
        const Code *code = code_table_find(pc - 1);
        InlineWalk walk = code ? inline_walk_open(code, pc) : (InlineWalk){0};
        for (LogicalFrame frame; inline_walk_next(&walk, &frame);)
            VECTOR_PUSH(arena, &frames, (TraceFrame){frame, false});
        if ((entry & LAST_FOREIGN_FRAME) && frames.count > 0)
            frames.items[frames.count - 1].is_last_foreign = true;
    }
    return frames;
}
