/* vm/code_heap.h: where machine code lives.
 * Guarantees: no address is both writable and executable, since code is written through a second mapping. Installing
 * makes no system call, unless a perf map is being written. Code is freed with its loader.
 * Threads: any, in either mode. */
#pragma once

#include "abi/code.h"
#include "types/loader.h"

/* The spaces must have started. */
MUST_USE bool code_heap_start(Error *err);

/* Copies the bytes and tables of `draft`, and enters the copy in the code table. */
const Code *code_heap_install(Loader *loader, const Code *draft, Error *err);

/* The same for code from an image, whose tables without pointers last for good, and are used where they lie. */
const Code *code_heap_install_saved(const Code *draft, Error *err);

/* Shows each piece that is in the code table. Collectible code may be included only while the world is stopped. */
typedef void (*CodeVisitor)(const Code *code, void *context);
void code_heap_visit(bool includes_collectible, CodeVisitor visit, void *context);

/* Copies a few instructions that have no frame, and so need no entry in the table. */
const uint8_t *code_heap_install_thunk(Loader *loader, Bytes instructions, Error *err);
