/* interop/callbacks.h: calls from native code into managed code.
 * Native code calls a thunk, which saves the call in memory. An IL stub reads the arguments from there and makes the
 * managed call, so only the compiler knows the managed convention.
 * Guarantees:
 *  - A callback may come on any thread; one that is new to us is attached. An exception that escapes is unhandled.
 *  - A thunk does not keep its delegate alive, and calling it afterwards is fatal. Much later it may serve another
 *    delegate of the same type, but never while there is an observer.
 * Threads: any. */
#pragma once

#include "types/method.h"

/* LinkerCallbacks.native_entry: the one address of an [UnmanagedCallersOnly] method. In either mode. */
MAY_GC const void *callback_for_method(Method *method, Error *err);

/* The one address of a delegate, which for one that wraps a native function is that function. Null gives null.
 * In MODE_MANAGED. */
MAY_GC const void *callback_for_delegate(Object *delegate, Error *err);
/* The reverse, or null if `function` is no delegate's thunk. In MODE_MANAGED. */
Object *callback_find_delegate(const void *function);

/* Told in MODE_MANAGED when a delegate gets its thunk, and when a call finds that delegate gone. */
typedef struct CallbackObserver {
    void (*made)(const void *thunk, const Object *delegate);
    void (*found_collected)(const void *thunk);
} CallbackObserver;

/* Null, or set before the runtime starts. */
extern const CallbackObserver *callback_observer;
