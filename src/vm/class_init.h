/* vm/class_init.h: running class constructors and module initializers (ECMA-335 II.10.5.3).
 * Guarantees:
 *  - Each runs at most once, after its module's initializer. TypeState.initialized is set when it has completed.
 *  - A thread waits for another that is running one, unless that would deadlock. Then, as when it is running that
 *    one itself, it goes on and sees the statics as they are.
 *  - A failure is final, and every later attempt throws the same TypeInitializationException.
 *  - errno survives.
 * Threads: any that is attached, in either mode. */
#pragma once

#include "types/assembly.h"
#include "types/type.h"

MAY_GC MUST_USE bool class_init_slow(Type *type, Error *err);

/* Also loads the type fully. Base classes are left alone. */
MAY_GC MUST_USE static inline bool class_init(Type *type, Error *err)
{
    if (type_has_loaded(type, LOAD_FULL) && atomic_load_explicit(&type->table.state->initialized, memory_order_acquire))
        return true;
    return class_init_slow(type, err);
}

/* The values of Module.initialization. */
enum { MODULE_UNEXAMINED, MODULE_HAS_INITIALIZER, MODULE_INITIALIZED };

/* Runs the class constructor of <Module>, if there is one. */
MAY_GC MUST_USE bool class_init_module(Module *module, Error *err);
/* Whether that has nothing left to do. Runs no managed code. */
bool class_init_module_is_done(Module *module);

/* The row of abi/helpers.def. */
MAY_GC uintptr_t helper_class_init(uintptr_t type, uintptr_t unused, Error *err);
