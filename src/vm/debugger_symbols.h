/* vm/debugger_symbols.h: the names of compiled methods, for gdb, through its JIT interface.
 * Guarantees: without a debugger, this costs the reading of one byte for each method.
 * Threads: any, in either mode. */
#pragma once

#include "abi/code.h"
#include "types/loader.h"

/* For code that has just entered the code table. */
void debugger_symbols_note(Loader *loader, const Code *code);

/* Names what was compiled before the debugger came, but for collectible code. That happens at the next compilation;
 * in a process that compiles nothing more, the user calls this from the debugger. */
void claret_name_methods(void);
