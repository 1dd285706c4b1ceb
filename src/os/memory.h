/* os/memory.h: address space and pages.
 * Guarantees: fresh and discarded pages read as zero, and a page costs memory only once it is touched. Addresses and
 * sizes are multiples of MEMORY_PAGE_SIZE. Failure gives null or false. No function changes errno.
 * Threads: any. */
#pragma once

#include "base/common.h"
#include "base/target.h"

#include TARGET_FILE(os, processor.h)

enum { MEMORY_HUGE_PAGE_SIZE = 2 << 20 };

typedef enum MemoryAccess { MEMORY_NONE, MEMORY_READ, MEMORY_READ_WRITE, MEMORY_READ_EXECUTE } MemoryAccess;

/* Readable and writable, so a large and sparsely used table needs nothing more. */
void *memory_map(size_t size);
/* Inaccessible until memory_protect opens it. `alignment` is a power of two, or 0 for a page. */
void *memory_reserve(size_t size, size_t alignment);
/* The same at exactly `address`. Fails if any part of the range is in use. */
MUST_USE bool memory_reserve_at(void *address, size_t size);
MUST_USE bool memory_protect(void *address, size_t size, MemoryAccess access);
void memory_unmap(void *address, size_t size);

/* Gives the pages back to the system. The range stays accessible. It may start and end within a page. */
void memory_discard(void *address, size_t size);
/* A hint: makes the pages cost memory now, so that touching them will be quick. Their contents do not change. */
void memory_populate(void *address, size_t size);
/* A hint, which takes effect as the range is touched. */
void memory_prefer_huge_pages(void *address, size_t size);
