/* vm/heap_report.h: the runtime's part of the heap verifier's report; see GcCallbacks.
 * Guarantees: neither function takes a lock or allocates. Threads: the one that has stopped the world. */
#pragma once

#include "abi/object.h"

/* Valid until the next call of either function. */
const char *heap_report_name_type(const MethodTable *table);
void heap_report_print_stacks(const void *slot);
