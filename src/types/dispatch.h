/* types/dispatch.h: which method a virtual call reaches (ECMA-335 II.10.3, II.12.2).
 * Every virtual instance method of a class or struct has a slot, generic and final ones too, which it shares with
 * what it overrides by name. Slots are worked out once for each definition, and a slot's Method is made only when
 * it is asked for. An interface numbers its own virtual methods from 0. Arrays have the slots of System.Array.
 * Nothing here caches a call's target: that is for the caller.
 * Threads: any. Everything here is MAY_GC. */
#pragma once

#include "types/method.h"

/* These never fail for a fully loaded type. */
MUST_USE bool type_slot_count(Type *type, uint32_t *count, Error *err);
/* The method that fills a slot, on its exact owner. A generic method comes as its definition. */
Method *type_slot_method(Type *type, uint32_t slot, Error *err);
/* The most derived method that has this slot as its own; it differs from the above only after a MethodImpl. */
Method *type_slot_declaration(Type *type, uint32_t slot, Error *err);

enum { NO_SLOT = 0xFFFF };

/* NO_SLOT for a method that is not virtual. */
MUST_USE bool method_slot(Method *method, uint32_t *slot, Error *err);

/* The exact method that runs when `declared` is called on an instance of `receiver`, or for a static virtual
 * method, on that type. It covers class, generic virtual, interface, variant, default and static virtual calls,
 * and arrays seen through generic interfaces, whose target takes the array as `this`. A method that is not virtual
 * is its own target. A target that a value type owns expects a byref as `this`.
 * Fails with AmbiguousImplementationException, or with EntryPointNotFoundException if there is no body. */
Method *dispatch_resolve(Type *receiver, Method *declared, Error *err);
/* The same, for a receiver that may be abstract, and so may the answer. */
Method *dispatch_find(Type *receiver, Method *declared, Error *err);

typedef enum ConstrainedKind {
    CONSTRAINED_DIRECT,      /* call the target with the pointer as `this`; also for every static method */
    CONSTRAINED_BOX,         /* box the value, then call `declared` virtually */
    CONSTRAINED_DEREFERENCE, /* load the reference, then call `declared` virtually */
} ConstrainedKind;

/* What `constrained. type` makes of a call or ldftn of `declared` (III.2.1). The result is the target for
 * CONSTRAINED_DIRECT, and `declared` otherwise. */
Method *dispatch_constrained(Type *type, Method *declared, ConstrainedKind *kind, Error *err);
