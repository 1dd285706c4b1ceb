/* The two passes. Both start from the thread's anchor. */
#include "vm/exceptions.h"

#include "abi/runtime_events.h"
#include "types/cast.h"
#include "vm/exception_trace.h"
#include "vm/shadow_stack.h"
#include "vm/stubs.h"

#include TARGET_FILE(vm, layout.h)

/* Where an unwind ends: a frame pointer above a handler's index, or TOKEN_BOUNDARY. */
typedef uintptr_t UnwindToken;

enum { TOKEN_BOUNDARY = 0, TOKEN_HANDLER_BITS = 16, TRACE_BATCH = 128 };

typedef enum ThrowKind {
    THROW_NEW,
    THROW_AGAIN,     /* by `rethrow`, whose frame is in the trace already */
    THROW_CONTINUED, /* it stopped at a boundary, and C has passed it on */
} ThrowKind;

typedef struct Search {
    Thread *self;
    Handle exception;
    bool is_announced;
    bool has_passed_finally;
    StackWalk walk;
    const Handler *found; /* in the walk's frame, or null */
    uint32_t unsaved_count;
    LowPointer unsaved[TRACE_BATCH]; /* frames that are not yet in the exception's trace */
} Search;

static _Atomic uint32_t thrown_count;

static _Thread_local ErrorKind latest_origin;
static _Thread_local uintptr_t unwinding_to; /* the frame where the oldest unfinished unwind will end, or 0 */

/* A handler in that frame or an older one either ends the unwind or has overtaken it. */
static void note_catch(const FrameLink *frame)
{
    if ((uintptr_t)frame >= unwinding_to)
        unwinding_to = 0;
}

static UnwindToken make_token(const FrameLink *frame, unsigned handler)
{
    return (uintptr_t)frame << TOKEN_HANDLER_BITS | handler;
}

/* A replaced frame's handlers have had their turn in the replacement. */
static unsigned innermost_handler(const StackWalk *walk)
{
    return walk->is_replaced ? NO_HANDLER : walk->handler;
}

static _Noreturn void resume(Thread *self, const uint8_t *entry, FrameLink *frame, void *stack_pointer,
                             Object *exception, UnwindToken token)
{
    stub_resume(self, entry, frame, stack_pointer, exception, token, shadow_stack_unwind(self, frame));
}

static _Noreturn void enter_handler(Thread *self, const StackWalk *walk, const Handler *handler, Object *exception,
                                    UnwindToken token)
{
    const Code *code = walk->code;
    uint8_t *frame = (uint8_t *)walk->frame;
    void *stack_pointer =
        code->stack_pointer_offset ? *(void **)(frame + code->stack_pointer_offset) : frame - code->frame_size;
    resume(self, code->start + handler->entry, walk->frame, stack_pointer, exception, token);
}

static _Noreturn void enter_catch(Thread *self, const StackWalk *walk, const Handler *handler, Object *exception)
{
    note_catch(walk->frame);
    enter_handler(self, walk, handler, exception_as_seen_by(walk->code->method, exception), 0);
}

/* The second pass, as far as the next finally or the target. */
static _Noreturn void unwind(Thread *self, Object *exception, UnwindToken token)
{
    StackWalk walk = stack_walk_open(self);
    while (stack_walk_next(&walk) && walk.code) {
        for (unsigned index = innermost_handler(&walk); index != NO_HANDLER; index = walk.code->handlers[index].outer) {
            const Handler *handler = &walk.code->handlers[index];
            if (handler->kind == HANDLER_FINALLY)
                enter_handler(self, &walk, handler, exception, token);
            if (make_token(walk.frame, index) == token)
                enter_catch(self, &walk, handler, exception);
        }
    }
    ASSERT(token == TOKEN_BOUNDARY);
    FrameLink *frame = self->boundary->frame;
    note_catch(frame);
    resume(self, stub_boundary_catch, frame, (uint8_t *)frame - DEEPEST_BOUNDARY_FRAME, exception, 0);
}

/* Managed code that may look at the exception must find its trace up to date. */
static void save_trace(Search *search)
{
    exception_trace_append(search->self, search->exception, search->unsaved, search->unsaved_count);
    search->unsaved_count = 0;
}

static void record_frame(Search *search, const uint8_t *pc)
{
    if (search->unsaved_count == TRACE_BATCH)
        save_trace(search);
    search->unsaved[search->unsaved_count++] = low_pointer(pc);
}

static void announce_once(Search *search)
{
    if (!search->is_announced && exception_has_first_chance_listener()) {
        save_trace(search);
        exception_announce_first_chance(search->self, search->exception);
    }
    search->is_announced = true;
}

static bool is_caught_as(Thread *self, Type *thrown, Type *caught)
{
    if (cast_derives_from(thrown, caught))
        return true;
    if (!type_is_interface(caught) && !type_is_array(caught) && !type_has_variance(caught))
        return false;
    Error err;
    error_clear(&err);
    CastResult result = cast_is_assignable(thrown, caught, &err);
    exception_discard(self, &err);
    return result == CAST_YES;
}

static bool accepts(Search *search, const StackWalk *walk, const Handler *handler)
{
    if (handler->kind == HANDLER_FINALLY)
        return false;
    if (handler->kind == HANDLER_FILTER)
        save_trace(search);
    Object *seen = exception_as_seen_by(walk->code->method, handle_get(search->exception));
    if (handler->kind == HANDLER_FILTER)
        return vm_call_filter(search->self, walk->code->start + handler->filter_entry, walk->frame, seen);
    return is_caught_as(search->self, type_of(seen), handler->catch_type);
}

/* The first pass. */
static UnwindToken find_handler(Search *search, bool skip_first_frame)
{
    StackWalk *walk = &search->walk;
    for (*walk = stack_walk_open(search->self); stack_walk_next(walk) && walk->code;) {
        if (!skip_first_frame && !walk->is_replaced)
            record_frame(search, walk->pc);
        skip_first_frame = false;
        announce_once(search);
        for (unsigned index = innermost_handler(walk); index != NO_HANDLER; index = walk->code->handlers[index].outer) {
            const Handler *handler = &walk->code->handlers[index];
            search->has_passed_finally |= handler->kind == HANDLER_FINALLY;
            if (accepts(search, walk, handler)) {
                search->found = handler;
                return make_token(walk->frame, index);
            }
        }
    }
    return TOKEN_BOUNDARY;
}

static _Noreturn void dispatch(Thread *self, Object *thrown, ThrowKind kind)
{
    bool is_foreign = self->continues_trace;
    self->continues_trace = false;
    GcScope scope = gc_scope_open(self);
    Search search;
    search.self = self;
    search.exception = gc_root(self, exception_wrap(self, thrown));
    search.is_announced = kind == THROW_CONTINUED;
    search.has_passed_finally = false;
    search.found = NULL;
    search.unsaved_count = 0;
    if (kind != THROW_CONTINUED) {
        atomic_fetch_add_explicit(&thrown_count, 1, memory_order_relaxed);
        RUNTIME_EVENT(exception_thrown, handle_get(search.exception), kind == THROW_AGAIN);
    }
    if (kind == THROW_NEW && is_foreign)
        exception_trace_mark_foreign(self, search.exception);
    else if (kind == THROW_NEW)
        exception_clear_trace(handle_get(search.exception));

    bool is_in_trace = kind == THROW_AGAIN && exception_trace_of(handle_get(search.exception));
    UnwindToken token = find_handler(&search, is_in_trace);
    save_trace(&search);
    if (token == TOKEN_BOUNDARY && self->boundary->kind == BOUNDARY_TOP)
        exception_announce_unhandled(self, search.exception);

    Object *exception = handle_get(search.exception);
    gc_scope_close(self, scope);
    if (search.found && !search.has_passed_finally) /* the second pass would have nothing to do */
        enter_catch(self, &search.walk, search.found, exception);
    uintptr_t last_frame = token == TOKEN_BOUNDARY ? (uintptr_t)self->boundary->frame : token >> TOKEN_HANDLER_BITS;
    unwinding_to = MAX(unwinding_to, last_frame);
    unwind(self, exception, token);
}

void exception_raise(Thread *self)
{
    self->continues_trace = false;
    ErrorKind origin = self->mutator.error.kind;
    Object *exception = exception_wrap(self, exception_from_error(self, &self->mutator.error));
    latest_origin = origin;
    dispatch(self, exception, origin == ERR_MANAGED && exception_trace_of(exception) ? THROW_CONTINUED : THROW_NEW);
}

static _Noreturn void throw_object(Object *thrown, ThrowKind kind)
{
    Thread *self = thread_self();
    latest_origin = ERR_MANAGED;
    if (thrown)
        dispatch(self, thrown, kind);
    error_set_kind(&self->mutator.error, ERR_NULL_REFERENCE);
    exception_raise(self);
}

void helper_throw(Object *exception)
{
    throw_object(exception, THROW_NEW);
}

void helper_rethrow(Object *exception)
{
    throw_object(exception, THROW_AGAIN);
}

void helper_resume_unwind(Object *exception, uintptr_t token)
{
    unwind(thread_self(), exception, token);
}

uintptr_t helper_throw_kind(uintptr_t kind, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    return error_set_kind(err, (ErrorKind)kind);
}

void helper_throw_message(ErrorKind kind, const char *message, Error *err)
{
    error_set(err, kind, "%s", message ? message : "");
}

ErrorKind exception_latest_origin(void)
{
    return latest_origin;
}

bool exception_is_unwinding(void)
{
    return unwinding_to != 0;
}

uint32_t exception_count(void)
{
    return atomic_load_explicit(&thrown_count, memory_order_relaxed);
}
