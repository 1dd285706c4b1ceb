/* Operations on lanes. None has instructions here, so the class library computes them lane by lane. */
#include "jit/ir/lanes.h"

IrInst *target_lower_lanes(MAYBE_UNUSED IrFunction *function, MAYBE_UNUSED IrInst *inst)
{
    return NULL;
}
