/* types/binding_log.h: the AssemblyRef rows that have been bound, in the order in which that happened.
 * Guarantee: a binding is in the log before any thread can have used it. So whatever has been worked out about a
 * module rests only on the entries below a count that is taken afterwards.
 * Collectible modules are left out. Threads: any, in either mode. */
#pragma once

#include "base/vector.h"
#include "types/assembly.h"

typedef struct BoundReference {
    Module *module;
    uint32_t row;
    Assembly *target;
} BoundReference;

typedef VECTOR(BoundReference) BoundReferences;

void binding_log_add(BoundReference binding);
uint32_t binding_log_count(void);
BoundReferences binding_log_copy(Arena *arena);
