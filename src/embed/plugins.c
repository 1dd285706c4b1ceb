#include "embed/plugins.h"

#include "gc/gc.h"
#include "os/files.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/exceptions.h"
#include "vm/finalizer.h"
#include "vm/objects.h"
#include "vm/optimizer_queue.h"
#include "vm/retention.h"

#include <stdlib.h>

#include "embed/embed_known.def"

/* Each round's finalizers may let go of more. */
enum { MOST_COLLECTIONS = 8 };

static MAY_GC Handle construct(Thread *self, KnownType *type, KnownMethod *constructor, Handle text, Error *err)
{
    Handle object = gc_root(self, object_new(self, known_type(type), err));
    if (!handle_get(object))
        return NULL;
    const bool is_collectible = true; /* for the constructor that has a second parameter */
    uintptr_t arguments[] = {(uintptr_t)handle_get(object), (uintptr_t)handle_get(text), is_collectible};
    return vm_call(known_method(constructor), arguments, NULL, err) ? object : NULL;
}

/* CoreLib's context for hosted components finds their dependencies, but its own constructor would make it permanent. */
static MAY_GC Handle new_context(Thread *self, const char *path, Error *err)
{
    Handle text = gc_root(self, string_from_utf8(self, path, err));
    Handle resolver = *text ? construct(self, &TYPE_RESOLVER, &METHOD_RESOLVER_CONSTRUCTOR, text, err) : NULL;
    Handle context = resolver ? construct(self, &TYPE_COMPONENT_CONTEXT, &METHOD_CONTEXT_CONSTRUCTOR, text, err) : NULL;
    if (context)
        object_set_reference(handle_get(context), &FIELD_COMPONENT_RESOLVER, handle_get(resolver));
    return context;
}

static claret_plugin *new_plugin(Assembly *assembly, Handle context, Error *err)
{
    claret_plugin *plugin = malloc(sizeof *plugin);
    if (!plugin) {
        error_set_kind(err, ERR_OUT_OF_MEMORY);
        return NULL;
    }
    *plugin = (claret_plugin){
        .assembly = assembly,
        .context = gc_handle_new(GC_HANDLE_STRONG, handle_get(context)),
        .key = gc_handle_new(GC_HANDLE_STRONG, loader_key(assembly->loader)),
    };
    return plugin;
}

/* The context of a load that fails is unloaded by its finalizer. */
static MAY_GC claret_plugin *load_resolved(Thread *self, const char *path, Error *err)
{
    Handle object = new_context(self, path, err);
    LoadContext *context = object ? load_context_pin(handle_get(object), err) : NULL;
    if (!context)
        return NULL;
    context->copies_files = true;
    Assembly *assembly = binder_load_file(context, path, err);
    claret_plugin *plugin = assembly ? new_plugin(assembly, object, err) : NULL;
    loader_unpin(context->loader);
    return plugin;
}

claret_plugin *plugin_load(Thread *self, const char *path, Error *err)
{
    Arena scratch = arena_open();
    const char *resolved = file_exists(path) ? path_resolve(&scratch, path) : NULL;
    if (!resolved) {
        error_set(err, ERR_FILE_NOT_FOUND, "There is no file '%s'.", path);
        error_set_subject(err, path);
    }
    claret_plugin *plugin = resolved ? load_resolved(self, resolved, err) : NULL;
    arena_close(&scratch);
    return plugin;
}

bool plugin_begin_unload(claret_plugin *plugin, Error *err)
{
    if (!plugin->context)
        return true;
    plugin->assembly = NULL;
    uintptr_t context = (uintptr_t)gc_handle_get(plugin->context);
    if (!vm_call(known_method(&METHOD_CONTEXT_UNLOAD), &context, NULL, err))
        return false;
    GcHandle weak = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, gc_handle_get(plugin->key));
    gc_handle_free(plugin->context);
    gc_handle_free(plugin->key);
    *plugin = (claret_plugin){.key = weak};
    return true;
}

static MAY_GC void collect_and_finalize(Thread *self)
{
    optimizer_queue_release_loaders(self);
    gc_collect(&self->mutator, GC_COLLECT_ALL);
    optimizer_queue_resume();
    MAYBE_UNUSED bool was_undisturbed = finalizer_wait(self);
}

const char *plugin_finish_unload(Thread *self, claret_plugin *plugin, Arena *arena)
{
    for (int round = 0; round < MOST_COLLECTIONS && gc_handle_get(plugin->key); round++)
        collect_and_finalize(self);
    if (!gc_handle_get(plugin->key)) {
        gc_handle_free(plugin->key);
        free(plugin);
        return NULL;
    }
    const char *explanation = retention_explain(self, plugin->key, arena);
    return explanation ? explanation
                       : "the plugin is still loaded, but no root leads to it: it waits for finalizers or for the "
                         "compiler, or native code holds a COM wrapper of one of its objects";
}
