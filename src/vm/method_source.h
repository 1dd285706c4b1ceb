/* vm/method_source.h: what the two halves of vm/linker.h share. */
#pragma once

#include "vm/linker.h"

/* Set once, by linker_start. */
extern const LinkerCallbacks *linker_callbacks;

/* Runs the initializer of a module whose code or statics are about to be compiled in. The optimizer's thread fails
 * instead, since a program must not see its initializers run there. */
MAY_GC MUST_USE bool linker_activate_module(Module *module, Error *err);
/* Whether that has nothing left to do. */
bool linker_module_is_ready(Module *module);
