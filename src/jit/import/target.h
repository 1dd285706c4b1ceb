/* jit/import/target.h: the intrinsics that depend on the processor. A folder for each target defines these. */
#pragma once

#include "jit/import/importer.h"

/* Whether a class of hardware intrinsics says IsSupported. Then every one of its methods works. */
bool target_supports_class(Type *type);
/* An IntrinsicHandler for the methods of such a class. */
bool target_expand_instruction(Importer *im, Call *call);

typedef enum ScalarOperation {
    SCALAR_ROUND_TO_EVEN,
    SCALAR_FLOOR,
    SCALAR_CEILING,
    SCALAR_TRUNCATE,
    SCALAR_MULTIPLY_ADD, /* rounds once */
    SCALAR_MIN,          /* of floats: the first NaN wins, and -0 is less than +0 */
    SCALAR_MAX,
    SCALAR_MIN_NATIVE, /* with any result for those cases */
    SCALAR_MAX_NATIVE,
    SCALAR_RECIPROCAL, /* estimates */
    SCALAR_RECIPROCAL_SQRT,
    SCALAR_LEADING_ZEROS, /* the counts have the type of their input */
    SCALAR_TRAILING_ZEROS,
    SCALAR_SET_BITS,
} ScalarOperation;

/* Null, having built nothing, if this processor has no quick way. */
IrInst *target_scalar(Importer *im, ScalarOperation operation, IrInst *const *inputs);
