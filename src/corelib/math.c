/* corelib/math.c: Math and MathF. Their internal calls have the signatures and the results of C's own functions. */
#include "corelib/entry_points.h"

#include <math.h>

#include "corelib/math.def"
