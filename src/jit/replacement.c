#include "jit/replacement.h"

#include <string.h>

/* A byref may point just past the end of its variable, and step back. */
static void mark_target(const BaselineFrame *frame, intptr_t offset, uint8_t *shared)
{
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        const FrameVariable *variable = &frame->variables[i];
        if (variable->has_address_taken && offset >= variable->offset &&
            offset <= variable->offset + (intptr_t)variable->size)
            shared[i] = true;
    }
}

/* A byref to a variable can outlive a statement only in another variable of the same frame. Words that merely look
 * like one cost some speed and nothing else. */
Bytes jit_find_shared_locals(Arena *arena, const LoopCounter *loop, const uint8_t *frame_pointer)
{
    const BaselineFrame *frame = loop->frame;
    uint8_t *shared = ARENA_ARRAY(arena, uint8_t, frame->variable_count + 1);
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        const FrameVariable *variable = &frame->variables[i];
        shared[i] |= variable->is_always_shared || (frame->has_untraced_pointer && variable->has_address_taken);
        for (uint32_t at = 0; at + sizeof(intptr_t) <= variable->size; at += sizeof(intptr_t)) {
            intptr_t word;
            memcpy(&word, frame_pointer + variable->offset + at, sizeof word);
            intptr_t offset = (intptr_t)((uintptr_t)word - (uintptr_t)frame_pointer);
            if (fits_int32(offset))
                mark_target(frame, offset, shared);
        }
    }
    return (Bytes){shared, frame->variable_count};
}
