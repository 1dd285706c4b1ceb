/* trace/events/stacks.h: call stacks as traces hold them: addresses, newest first.
 * A reader maps each address to one method, so an inlined method needs an address of its own. It gets one inside its
 * Method, where no code can be, and the rundown announces that range as if it were the method's code. */
#pragma once

#include "trace/events/queue.h"
#include "trace/sampler.h"
#include "vm/thread.h"

typedef struct EventStack {
    uint32_t count;
    const uint8_t *addresses[MOST_STACK_ADDRESSES];
} EventStack;

Bytes event_stack_stand_in(const Method *inlined);

/* Both fill `stack`, leaving out the oldest frames if need be, and return a view of it. */
Bytes event_stack_of_thread(EventStack *stack, const Thread *self);
Bytes event_stack_of_sample(EventStack *stack, const Sample *sample);
