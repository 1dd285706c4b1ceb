/* vm/stub_states.h: what an interrupted instruction of our assembly routines says about its frame. */
#pragma once

#include "base/common.h"

/* Written by RETURN_ADDRESS_AT, in the target's macros.inc. Of two rows for one address, the later holds. */
typedef struct StubState {
    const uint8_t *from;
    intptr_t return_offset;
} StubState;

extern const StubState stub_states[] __asm__("__start_claret_stub_states");
extern const StubState stub_states_end[] __asm__("__stop_claret_stub_states");

/* As frameless_return_offset does for compiled code. It is negative for any other address. */
static inline int stub_return_offset(const uint8_t *pc)
{
    StubState nearest = {NULL, -1};
    for (const StubState *state = stub_states; state != stub_states_end; state++) {
        if (state->from <= pc && state->from >= nearest.from)
            nearest = *state;
    }
    return (int)nearest.return_offset;
}
