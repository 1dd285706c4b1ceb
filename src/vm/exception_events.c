/* Telling the program and its user about exceptions. */
#include "abi/observers.h"
#include "vm/exceptions.h"

#include <stdio.h>

#include "os/signals.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/dispatch.h"
#include "vm/exception_trace.h"
#include "vm/objects.h"
#include "vm/statics.h"

#include "vm/exception_known.def"

enum { INNER_EXCEPTION_LIMIT = 16 };

static Object *first_chance_listener(void)
{
    return *(Object **)statics_known_address(&FIELD_FIRST_CHANCE_EVENT);
}

bool exception_has_first_chance_listener(void)
{
    return first_chance_listener() != NULL;
}

static bool call_first_chance_listener(Thread *self, Handle listener, Handle exception, Error *err)
{
    Method *invoke = type_find_method(type_of(handle_get(listener)), "Invoke", 2);
    if (!vm_call_prepare(invoke, err))
        return false;
    Handle event = gc_root(self, object_new(self, known_type(&TYPE_FIRST_CHANCE_ARGUMENTS), err));
    uintptr_t constructor_arguments[] = {(uintptr_t)handle_get(event), (uintptr_t)handle_get(exception)};
    if (!handle_get(event) ||
        !vm_call(known_method(&METHOD_FIRST_CHANCE_CONSTRUCTOR), constructor_arguments, NULL, err))
        return false;
    uintptr_t arguments[] = {(uintptr_t)handle_get(listener), 0, (uintptr_t)handle_get(event)};
    return vm_call(invoke, arguments, NULL, err);
}

void exception_announce_first_chance(Thread *self, Handle exception)
{
    Error err;
    error_clear(&err);
    GcScope scope = gc_scope_open(self);
    Handle listener = gc_root(self, first_chance_listener());
    if (handle_get(listener) && !call_first_chance_listener(self, listener, exception, &err))
        exception_discard(self, &err);
    gc_scope_close(self, scope);
}

/* What can be said without running managed code. */
static const char *describe_from_fields(Arena *arena, const Object *exception)
{
    Text text = {.arena = arena};
    for (int depth = 0; exception && depth < INNER_EXCEPTION_LIMIT; depth++) {
        const char *message =
            string_to_utf8(arena, (String *)object_get_reference(exception, &FIELD_EXCEPTION_MESSAGE));
        const char *name = names_type(arena, type_of(exception));
        text_format(&text, "%s%s: %s", depth ? "\n ---> " : "", name, message ? message : "");
        TraceFrames frames = exception_trace_frames(arena, exception_trace_of(exception));
        VECTOR_EACH(frame, &frames)
            text_format(&text, "\n   at %s", names_method_with_parameters(arena, frame->logical.method));
        exception = object_get_reference(exception, &FIELD_EXCEPTION_INNER);
    }
    return text_string(&text);
}

const char *exception_describe(Thread *self, Handle exception, Arena *arena)
{
    Error err;
    error_clear(&err);
    Cell *to_string = dispatch_target(exception, known_method(&METHOD_TO_STRING), &err);
    uintptr_t receiver = (uintptr_t)handle_get(exception);
    uintptr_t text = 0;
    if (to_string && vm_call_cell(to_string, &receiver, 1, &text, &err) && text)
        return string_to_utf8(arena, (const String *)text);
    exception_discard(self, &err);
    return describe_from_fields(arena, handle_get(exception));
}

void exception_announce_unhandled(Thread *self, Handle exception)
{
    Error err;
    error_clear(&err);
    uintptr_t argument = (uintptr_t)handle_get(exception);
    if (!vm_call(known_method(&METHOD_ON_UNHANDLED), &argument, NULL, &err))
        exception_discard(self, &err);
    Arena scratch = arena_open();
    (void)fprintf(stderr, "Unhandled exception. %s\n", exception_describe(self, exception, &scratch));
    arena_close(&scratch);
    if (observers.process_end)
        observers.process_end();
}

void exception_fail_unhandled(Thread *self, Error *err)
{
    thread_switch_mode(self, MODE_MANAGED);
    exception_announce_unhandled(self, gc_root(self, exception_from_error(self, err)));
    signals_abort();
}
