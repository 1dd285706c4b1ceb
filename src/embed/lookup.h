/* embed/lookup.h: finding a method by the names that a host gives. In MODE_MANAGED; everything is MAY_GC. */
#pragma once

#include "types/binder.h"
#include "types/method.h"

/* Only the simple name counts, which is what precedes any comma. */
Assembly *lookup_assembly(LoadContext *context, const char *name, Error *err);

/* `type_name` is "Namespace.Outer+Inner", in `home` unless ", Assembly" follows. `method_name` is "Name", or
 * "Name(Int32,String)" with the simple names of the parameters' types. The method is ready to be called. */
Method *lookup_method(Assembly *home, const char *type_name, const char *method_name, Error *err);
