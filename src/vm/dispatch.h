/* vm/dispatch.h: vtables and dispatch caches, both filled as calls need them.
 * A virtual method of a class is called through the vtable entry of its slot. An interface method or a generic
 * virtual one is called through its dispatch cell, which the receiver's cache maps to the target's cell.
 * Invariants:
 *  - A prepared type's cache is never null and never full. A full one is replaced, and stays readable.
 *  - An entry is written in one store, and never changes.
 * Threads: any, in either mode, unless a function says otherwise. */
#pragma once

#include "abi/cell.h"
#include "abi/dispatch_cache.h"
#include "abi/frame.h"
#include "types/method.h"

MAY_GC MUST_USE bool dispatch_prepare_slow(Type *type, Error *err);

/* Loads the type fully and gives it a vtable. Every type needs this before it has an instance. */
MAY_GC MUST_USE static inline bool dispatch_prepare(Type *type, Error *err)
{
    return LIKELY(__atomic_load_n(&type->table.vtable, __ATOMIC_ACQUIRE)) || dispatch_prepare_slow(type, err);
}

/* The cell that a virtual call of `declared` on the object reaches. It takes the object as `this`, and the call is
 * prepared. `receiver` is a root that holds an object. In MODE_MANAGED. */
MAY_GC Cell *dispatch_target(Object **receiver, Method *declared, Error *err);

/* The C sides of stub_resolve_slot and stub_dispatch. */
MAY_GC Cell *cell_resolve_slot(Cell *cell, SavedRegisters *registers, Error *err);
MAY_GC Cell *cell_resolve_dispatch(Cell *cell, SavedRegisters *registers, Error *err);

/* The row of abi/helpers.def. */
MAY_GC Cell *helper_virtual_target(Object *receiver, Method *declared, Error *err);
