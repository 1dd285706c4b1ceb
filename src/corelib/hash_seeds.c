/* corelib/hash_seeds.c: hash codes decide how often a hash table's loops run, and so which safepoints are hit and
 * when methods tier up. Under the stress modes their seeds are fixed, so that a run repeats. */
#include "base/options.h"
#include "corelib/bodies.h"
#include "vm/il_builder.h"

enum { SEED = 0x2545F491 };

static Method *fixed_seed(Method *method, MAYBE_UNUSED Error *err)
{
    if (!options.gc_stress && !options.jit_stress)
        return NULL;
    IlBuilder il = il_open();
    il_load_int(&il, SEED);
    if (method->signature->return_type == type_primitive(ELEMENT_U8))
        il_op(&il, IL_CONV_U8);
    il_op(&il, IL_RET);
    return il_finish_like(&il, method);
}

#include "corelib/hash_seeds.def"
