/* vm/retention_names.h: words for the places that hold references. For vm/retention.c alone.
 * Threads: with the world stopped. */
#pragma once

#include "types/binder.h"

/* "Plugin", or "Plugin, Library" for a loader with several assemblies. */
const char *retention_name_loader(Arena *arena, const Loader *loader);
/* "static field Type.name", or null if `slot` is not one. */
const char *retention_name_static(Arena *arena, const void *slot);
/* For a slot that visit_thread_roots has reported. */
const char *retention_name_thread_root(Arena *arena, const void *slot);
/* "field name" or "element 3". */
const char *retention_name_member(Arena *arena, const Object *holder, const void *slot);
