/* embed/plugins.h: assemblies that a host loads into collectible contexts.
 * Threads: in MODE_MANAGED, inside a scope of roots. Everything is MAY_GC. */
#pragma once

#include "gc/handles.h"
#include "types/binder.h"
#include "vm/roots.h"

#include <claret.h>

struct claret_plugin {
    Assembly *assembly; /* null once unloading has been asked for */
    GcHandle context;   /* the AssemblyLoadContext, until its Unload has returned */
    GcHandle key;       /* of the loader: strong until then, and weak afterwards */
};

claret_plugin *plugin_load(Thread *self, const char *path, Error *err);

/* Fails only if a handler of the Unloading event throws. May be repeated. */
MUST_USE bool plugin_begin_unload(claret_plugin *plugin, Error *err);
/* Collects until the plugin is gone, and frees it; or else returns why it is not. */
const char *plugin_finish_unload(Thread *self, claret_plugin *plugin, Arena *arena);
