/* interop/com_wrappers.h: the native side of a managed object that ComWrappers has given a COM identity.
 * CoreLib lays out the wrapper and its vtables. These are the functions in them, and the counting that they share.
 * Guarantees: the object lives for as long as native code holds a reference, or a tracker's reference, to it.
 * Threads: any; native code calls the methods in MODE_NATIVE, even on a thread that is new to us. */
#pragma once

#include "abi/object.h"

typedef void (*ComMethod)(void);

/* An IReferenceTrackerTarget, which starts as IUnknown does. Binds CoreLib's names, so that the methods need not. */
const ComMethod *com_wrappers_vtable(void);

/* Whether the wrapper of this ManagedObjectWrapperHolder is in use. For the collector; it only reads. */
bool com_wrappers_is_rooted(const Object *holder);
