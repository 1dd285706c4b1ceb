/* The classes of hardware intrinsics. None is offered. */
#include "jit/import/target.h"

bool target_supports_class(MAYBE_UNUSED Type *type)
{
    return false;
}

bool target_expand_instruction(MAYBE_UNUSED Importer *im, MAYBE_UNUSED Call *call)
{
    UNREACHABLE();
}
