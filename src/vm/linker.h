/* vm/linker.h: starts the part of the runtime that turns methods into running code, and says what each method does.
 * A method's body is, in this order: what `replace_body` supplies; a QCall, FCall or P/Invoke; a delegate's own;
 * its IL. A method with none of these throws when it is called.
 * Threads: the callbacks are MAY_GC, and are called in MODE_NATIVE with no lock held. Racing threads may each ask
 * about one method; the first answer is kept. */
#pragma once

#include "jit/runtime.h"
#include "types/loader.h"
#include "types/method.h"

typedef struct LinkerCallbacks {
    /* The C function of a QCall's entry point, or of an FCall's "Namespace.Type::Method"; null if there is none. */
    const void *(*find_entry_point)(const char *name);
    /* Asked about CoreLib's methods, and about others that are extern. Sets `*body` to a stand-in, or leaves it null.
     */
    bool (*replace_body)(Method *method, Method **body, Error *err);
    bool (*pinvoke_source)(Method *method, MethodSource *source, Error *err);
    /* JitRuntime.native_entry. */
    const void *(*native_entry)(Method *method, Error *err);
    /* JitRuntime.marshalling_stub. */
    bool (*marshalling_stub)(Method *caller, const Signature *signature, Method **stub, Error *err);
} LinkerCallbacks;

/* Maps the code heap, fills helper_table and sets jit_runtime. Needs only the options and the spaces.
 * `callbacks` must outlive the process's threads. */
MUST_USE bool linker_start(const LinkerCallbacks *callbacks, Error *err);

/* For compiling ahead of time: from now on the compiler, on this thread, takes every module initializer to have run. */
void linker_leave_modules_alone(void);

/* JitRuntime.method_source. In MODE_NATIVE. */
MAY_GC MUST_USE bool linker_method_source(Method *method, MethodSource *source, Error *err);
/* Fixes what a stub that nobody has called yet does. */
void linker_set_source(Method *stub, MethodSource source);

/* A call of a C function that is already known. */
MethodSource linker_c_source(Loader *loader, SourceKind kind, const void *function);

/* A slot that HELPER_BIND_NATIVE fills when it is first needed. Embed it in a larger struct to carry data. It lives
 * in the process space. */
typedef struct LazyTarget {
    const void *function;                                       /* first, since its address stands for the whole */
    const void *(*bind)(struct LazyTarget *target, Error *err); /* MAY_GC; called in MODE_MANAGED */
} LazyTarget;

/* The row of abi/helpers.def. Keeps errno. */
MAY_GC uintptr_t helper_bind_native(uintptr_t slot, uintptr_t unused, Error *err);
