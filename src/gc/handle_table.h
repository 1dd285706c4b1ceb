/* gc/handle_table.h: how handles are stored and collected. Private to src/gc; needs the heap's lock.
 * Invariants: a free handle holds null; a chunk that refers to a young object is on its kind's young list, and a
 * nursery collection looks at no other. */
#pragma once

#include "gc/handles.h"
#include "gc/heap.h"

enum { HANDLE_CHUNK_SIZE = 1024, HANDLE_CHUNK_SLOTS = HANDLE_CHUNK_SIZE / sizeof(Object *) - 2 };

/* Aligned to its size. A dependent handle takes two slots. */
typedef struct HandleChunk {
    GcHandleKind kind;
    _Atomic bool is_young;
    _Alignas(16) Object *slots[HANDLE_CHUNK_SLOTS];
} HandleChunk;

typedef VECTOR(HandleChunk *) HandleChunkList;

typedef struct HandleTable {
    HandleChunkList all;
    HandleChunkList young;
    VECTOR(GcHandle) free;
} HandleTable;

extern HandleTable handle_tables[GC_HANDLE_KIND_COUNT];

void handles_release(GcHandle handle);

/* The steps of a collection, in order. Unless `is_full`, they look only at the young chunks. */
void handles_pin(bool is_full);
void handles_trace_strong(bool is_full);
/* Traces until no more dependents come alive. */
void handles_trace_dependents(bool is_full);
/* Whether a handle that outlasts finalization has a target that is unreached so far. */
bool handles_track_unreached(void);
/* Updates the handles of a kind that does not keep its target alive, and clears those whose target is unreached. */
void handles_clear_dead(GcHandleKind kind, bool is_full);
void handles_forget_old_chunks(void);
