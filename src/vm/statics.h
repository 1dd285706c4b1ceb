/* vm/statics.h: the storage of static fields.
 * Guarantees: a block is zeroed, never moves, and its references are roots, so stores to it need no barrier. Nothing
 * here runs a class constructor: see class_init.h.
 * Threads: any, in either mode, unless a function says otherwise. */
#pragma once

#include "types/field.h"
#include "types/known.h"

typedef struct Thread Thread;

/* In the process space. */
MAY_GC uint8_t *statics_block(Type *type, Error *err);

/* In MODE_MANAGED. */
MAY_GC uint8_t *statics_thread_block(Thread *self, Type *type, Error *err);

/* Where a static, thread-static or RVA field is for this thread. In MODE_MANAGED. */
MAY_GC void *statics_field_address(Thread *self, Field *field, Error *err);
/* An ordinary static of CoreLib, which cannot fail or collect. */
void *statics_known_address(KnownField *field);

/* The row of abi/helpers.def. */
MAY_GC uintptr_t helper_thread_statics(uintptr_t type, uintptr_t unused, Error *err);
