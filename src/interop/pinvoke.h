/* interop/pinvoke.h: calls from managed code into native libraries.
 * Guarantees: an import is bound at its first call, and a failure to bind or to marshal is thrown by each call. An
 * import whose values need no conversion is called directly, with no stub.
 * Threads: any. Everything here is MAY_GC. */
#pragma once

#include "jit/runtime.h"
#include "types/method.h"

/* LinkerCallbacks.pinvoke_source. The method's signature is loaded. */
MUST_USE bool pinvoke_source(Method *method, MethodSource *source, Error *err);

/* Fails as the first call of the P/Invoke would. */
MUST_USE bool pinvoke_prelink(Method *method, Error *err);

/* JitRuntime.marshalling_stub. */
MUST_USE bool pinvoke_indirect_stub(Method *caller, const Signature *signature, Method **stub, Error *err);

/* Finds the function that a P/Invoke names. In either mode. */
const void *pinvoke_find_function(Method *method, Error *err);

/* A delegate of `type` that calls `function`; or, if that is a callback of ours, the delegate that it came from.
 * Null gives null. In MODE_MANAGED. */
Object *pinvoke_delegate_for(const void *function, Type *type, Error *err);

typedef struct HostImport {
    const char *name;
    const void *function;
} HostImport;

/* Binds CoreLib's imports of these names to the host's own functions. Call it before managed code runs. */
void pinvoke_set_host_imports(const HostImport *imports, size_t count);

/* Null, or the host's function that is asked about every other import first. Its null means "no". It is called in
 * MODE_NATIVE. Set it before managed code runs. */
extern const void *(*pinvoke_override)(const char *library, const char *name);
