/* embed/exports.h: managed methods as the C functions that claret.h describes. They differ from the callbacks of
 * interop/callbacks.h in taking objects by handle, and in returning when an exception escapes.
 * Threads: any, in MODE_MANAGED. */
#pragma once

#include "types/method.h"

/* The one such function for the method. It lasts as long as the method. */
MAY_GC const void *export_method(Method *method, Error *err);
