#include "vm/stub_support.h"

/* `jmp [r10]`. The bytes are compared one at a time, since a shorter instruction may end the code. */
static bool is_tail_call(const uint8_t *instruction)
{
    return instruction[0] == 0x41 && instruction[1] == 0xFF && instruction[2] == 0x22;
}

Anchor stub_support_fault_anchor(const Fault *fault)
{
    const uint8_t *instruction = (const uint8_t *)fault->pc;
    FrameLink *frame = (FrameLink *)fault->frame_pointer;
    /* A tail call through a null cell faults after its own frame has gone. */
    if (is_tail_call(instruction))
        return (Anchor){frame, *(const uint8_t **)fault->stack_pointer, NULL};
    return (Anchor){frame, instruction + 1, NULL};
}
