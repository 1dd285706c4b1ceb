/* jit/runtime.h: all that the compiler knows of the running process. Types and methods it reads directly; anything
 * that belongs to one process it asks for here.
 * Threads: the compiler calls these in MODE_NATIVE with no lock held. Those with an Error may run managed code. */
#pragma once

#include "abi/cell.h"
#include "abi/code.h"

typedef struct MethodProfile MethodProfile;
typedef struct Module Module;
typedef struct Signature Signature;

typedef enum SourceKind {
    SOURCE_IL,
    SOURCE_RUNTIME_CALL, /* a C function with the method's arguments and an Error; see abi/helpers.h */
    SOURCE_LEAF_CALL,    /* a C function that is called without leaving MODE_MANAGED */
    SOURCE_PURE_CALL,    /* a leaf that touches no memory, such as libm's */
    SOURCE_NATIVE_CALL,  /* a C function that is called in MODE_NATIVE */
} SourceKind;

/* What a method does. The compiler asks only after it has ruled out what it expands itself: intrinsics, String's
 * constructors, a delegate's Invoke, and an array's Get, Set, Address and constructors. */
typedef struct MethodSource {
    SourceKind kind;
    /* For IL: the method whose body, locals and tokens to use. That is the method itself, or a generated stand-in
     * whose arguments are laid out the same. */
    Method *body;
    /* For C: a slot in the process space. While it is null the code calls HELPER_BIND_NATIVE. The arguments are
     * passed bit for bit by the target's C rules: references and byrefs as pointers, structs by value. */
    const void **target;
} MethodSource;

typedef struct JitRuntime {
    bool (*method_source)(Method *method, MethodSource *source, Error *err);
    Cell *(*method_cell)(Method *method);   /* for a struct's method, `this` is a byref */
    Cell *(*dispatch_cell)(Method *method); /* for an interface method or a generic virtual one */
    /* What a delegate of this type calls when its method is static and takes all the arguments. */
    Cell *(*open_thunk)(Type *delegate, Error *err);
    bool (*is_compiled)(Method *method);
    /* The address that native code calls for an [UnmanagedCallersOnly] method. */
    const void *(*native_entry)(Method *method, Error *err);
    /* For an unmanaged `calli` whose values need converting: a method that takes the function and then the arguments.
     * Sets `*stub` to null if they need none. */
    bool (*marshalling_stub)(Method *caller, const Signature *signature, Method **stub, Error *err);
    /* The method of a method's or an unboxing cell, or NULL for another kind of cell. */
    Method *(*cell_method)(const Cell *cell);
    /* Where the method's profile is kept; null at first. */
    _Atomic(MethodProfile *) *(*profile_slot)(Method *method);

    /* Whether the module's initializer has run or there is none, so that other modules may inline its methods. */
    bool (*is_module_ready)(Module *module);
    /* Loads the type fully and gives it a vtable, so that generated code may allocate it. */
    bool (*prepare_instances)(Type *type, Error *err);
    /* The type's static block, in the process space. Runs no class constructor. */
    uint8_t *(*statics)(Type *type, Error *err);
    /* The exact type of the object in a static slot, or NULL for null. */
    Type *(*static_object_type)(Object *const *slot);

    /* The slot, in the process space, of the interned string for `ldstr token` in `body`. It is null until
     * HELPER_STRING_LITERAL fills it, unless `now` is set. The string never moves, and outlives `body`. */
    Object **(*string_literal)(Method *body, uint32_t token, bool now, Error *err);
    /* The RuntimeType, which never moves, and lives as long as the type. */
    Object *(*type_object)(Type *type, Error *err);
} JitRuntime;

/* Set once at start-up. */
extern const JitRuntime *jit_runtime;
