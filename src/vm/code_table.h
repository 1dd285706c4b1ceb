/* vm/code_table.h: from an address to the compiled code that contains it.
 * Guarantees: code is in the table before any thread can run it, and stays there.
 * Threads: a lookup takes no lock and calls nothing, so a signal handler may make one at any instant. */
#pragma once

#include "abi/code.h"

/* Null unless `pc` is inside a compiled method. For a return address, pass `pc - 1`. */
const Code *code_table_find(const void *pc);

/* For the code heap. Each piece starts at a multiple of CODE_ALIGNMENT. */
MUST_USE bool code_table_start(Bytes range, Error *err);
void code_table_add(const Code *code);
/* No thread is running the code, and none can come to. */
void code_table_remove(const Code *code);
