/* corelib/unsafe_accessors.h: the bodies of extern methods that carry [UnsafeAccessor].
 * A target is matched by its name and its exact signature, for each instantiation of the accessor. If there is none,
 * every call throws.
 * Threads: any, in either mode. */
#pragma once

#include "types/method.h"

bool unsafe_accessor_is(const Method *method);
/* A BodyMaker (corelib/bodies.h). */
MAY_GC Method *unsafe_accessor_body(Method *method, Error *err);
