#include "vm/stub_support.h"

/* Whatever can fault comes before the frame is taken down, in a tail call too. */
Anchor stub_support_fault_anchor(const Fault *fault)
{
    return (Anchor){(FrameLink *)fault->frame_pointer, (const uint8_t *)fault->pc + 1, NULL};
}
