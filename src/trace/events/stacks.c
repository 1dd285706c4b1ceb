#include "trace/events/stacks.h"

#include "trace/sample_walk.h"
#include "types/method.h"
#include "vm/stack_walk.h"

Bytes event_stack_stand_in(const Method *inlined)
{
    return (Bytes){(const uint8_t *)inlined, sizeof *inlined};
}

/* `pc` may be just past the code's end, so the address is that of the byte before. */
static void add_frame(EventStack *stack, const Code *code, const uint8_t *pc, bool is_sample)
{
    InlineWalk walk = inline_walk_open(code, pc);
    LogicalFrame frame;
    while (stack->count < MOST_STACK_ADDRESSES && inline_walk_next(&walk, &frame)) {
        if (is_sample && stack->count == 0 && sample_is_polling_helper(frame.method))
            continue;
        bool is_inlined = walk.code != NULL;
        stack->addresses[stack->count++] = is_inlined ? event_stack_stand_in(frame.method).data + 1 : pc - 1;
    }
}

static Bytes view_of(const EventStack *stack)
{
    return (Bytes){(const uint8_t *)stack->addresses, stack->count * sizeof *stack->addresses};
}

Bytes event_stack_of_thread(EventStack *stack, const Thread *self)
{
    stack->count = 0;
    for (StackWalk walk = stack_walk_open(self); stack->count < MOST_STACK_ADDRESSES && stack_walk_next(&walk);) {
        if (walk.code && !walk.is_replaced)
            add_frame(stack, walk.code, walk.pc, false);
    }
    return view_of(stack);
}

Bytes event_stack_of_sample(EventStack *stack, const Sample *sample)
{
    stack->count = 0;
    for (uint32_t index = 0; index < sample->frame_count; index++)
        add_frame(stack, sample->frames[index].code, sample->frames[index].pc, true);
    return view_of(stack);
}
