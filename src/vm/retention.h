/* vm/retention.h: why a collectible loader is still alive, as the shortest path of references from a root.
 * The search follows what the collector follows (docs/internals/unloading.md), with the world stopped.
 * Threads: in MODE_MANAGED. */
#pragma once

#include "gc/handles.h"
#include "types/loader.h"
#include "vm/thread.h"

/* `key` is a weak handle to the loader's key. The text has no newline at its end. Null if no root leads there. */
MAY_GC const char *retention_explain(Thread *self, GcHandle key, Arena *arena);

/* For --explain-unload. A loader that is watched is reported on stderr at most once. */
void retention_watch(const Loader *loader);
/* The program has asked for a full collection: reports those that have now outlived several. */
MAY_GC void retention_note_collection(Thread *self);
MAY_GC void retention_report_remaining(Thread *self);
