#include "vm/thread_abort.h"

#include "metadata/il_body.h"
#include "types/known.h"
#include "types/method.h"
#include "vm/safepoint.h"
#include "vm/stack_walk.h"

#include "vm/thread_abort_known.def"

/* Resuming the world gives each thread the poll limit that its flag calls for. */
static void set_request(Thread *thread, bool is_requested)
{
    Thread *self = thread_self();
    safepoint_stop_world(self);
    thread->is_aborting = is_requested;
    safepoint_resume_world(self);
}

void thread_abort_request(Thread *thread)
{
    set_request(thread, true);
    thread_unpark(thread);
}

void thread_abort_withdraw(void)
{
    if (thread_self()->is_aborting)
        set_request(thread_self(), false);
}

static bool is_in_handler(const LogicalFrame *frame)
{
    Arena scratch = arena_open();
    IlBody body;
    Error ignored;
    bool has_body = method_has_body(frame->method) && method_body(frame->method, &scratch, &body, &ignored);
    bool is_inside = false;
    for (uint32_t index = 0; has_body && index < body.clause_count; index++)
        is_inside |= frame->il_offset - body.clauses[index].handler_offset < body.clauses[index].handler_length;
    arena_close(&scratch);
    return is_inside;
}

/* A replacement's first poll comes before it has taken over the handlers of the frame that it replaces. */
static bool may_be_entering_replacement(const Thread *self)
{
    static _Thread_local const FrameLink *last_seen;
    StackWalk walk = stack_walk_open(self);
    if (!stack_walk_next(&walk) || !walk.code || !walk.code->is_replacement)
        return false;
    bool is_new = last_seen != walk.frame;
    last_seen = is_new ? walk.frame : NULL;
    return is_new && walk.handler == NO_HANDLER;
}

bool thread_abort_is_due(Thread *self)
{
    if (!self->is_aborting)
        return false;
    for (StackWalk walk = stack_walk_open(self); stack_walk_next(&walk) && walk.code;) {
        InlineWalk inlined = inline_walk_open(walk.code, walk.pc);
        for (LogicalFrame frame; !walk.is_replaced && inline_walk_next(&inlined, &frame);) {
            if (is_in_handler(&frame))
                return false;
            if (frame.method == known_method(&METHOD_RUN_CONTROLLED))
                return true;
        }
    }
    return false;
}

bool thread_abort_is_due_at_poll(Thread *self)
{
    return self->is_aborting && !may_be_entering_replacement(self) && thread_abort_is_due(self);
}
