/* embed/api.c: the functions of claret.h. */
#include "base/options.h"
#include "embed/exports.h"
#include "embed/guest.h"
#include "embed/last_error.h"
#include "embed/lookup.h"
#include "embed/offers.h"
#include "embed/plugins.h"
#include "interop/pinvoke.h"

#include <claret.h>
#include <string.h>

const char *claret_version(void)
{
    return CLARET_VERSION;
}

const claret_error *claret_last_error(void)
{
    return last_error_get();
}

static bool is_given(const void *argument, const char *name, Error *err)
{
    return argument || error_set(err, ERR_ARGUMENT_NULL, "'%s' is NULL.", name);
}

/* The runtime */

/* The caller's structure may be from an older header, or from a newer one if it leaves the new members zero. */
static bool read_settings(const claret_settings *given, claret_settings *settings, Error *err)
{
    *settings = (claret_settings){0};
    if (!given)
        return true;
    if (given->size < sizeof given->size)
        return error_set(err, ERR_ARGUMENT, "claret_settings.size must be set to sizeof(claret_settings)");
    for (size_t offset = sizeof *settings; offset < given->size; offset++) {
        if (((const char *)given)[offset])
            return error_set(err, ERR_NOT_SUPPORTED, "a setting is newer than this library, which is " CLARET_VERSION);
    }
    memcpy(settings, given, MIN(given->size, sizeof *settings));
    return true;
}

static bool add_properties(Arena *arena, const char *const *pairs, Properties *properties, Error *err)
{
    for (; pairs && pairs[0]; pairs += 2) {
        if (!pairs[1])
            return error_set(err, ERR_ARGUMENT, "the property '%s' has no value", pairs[0]);
        properties_set(arena, properties, arena_string(arena, pairs[0]), arena_string(arena, pairs[1]));
    }
    return true;
}

static bool set_up(Arena *arena, const void *request, Application *application, Error *err)
{
    claret_settings settings;
    pinvoke_override = offers_find;
    return read_settings(request, &settings, err) && options_parse_list(&options, settings.options, err) &&
           application_resolve_for_host(arena, settings.runtime_config, settings.dotnet_root, application, err) &&
           add_properties(arena, settings.properties, &application->properties, err);
}

bool claret_start(const claret_settings *settings)
{
    return guest_start(set_up, settings);
}

void claret_stop(void)
{
    guest_stop();
}

/* Plugins */

claret_plugin *claret_load(const char *path)
{
    Visit visit;
    if (!visit_begin(&visit))
        return NULL;
    claret_plugin *plugin = is_given(path, "path", &visit.err) ? plugin_load(visit.self, path, &visit.err) : NULL;
    visit_end(&visit);
    return plugin;
}

bool claret_unload(claret_plugin *plugin)
{
    Visit visit;
    if (!visit_begin(&visit))
        return false;
    Arena scratch = arena_open();
    const char *obstacle = NULL;
    if (is_given(plugin, "plugin", &visit.err) && plugin_begin_unload(plugin, &visit.err))
        obstacle = plugin_finish_unload(visit.self, plugin, &scratch);
    bool has_begun = visit_end(&visit);
    if (obstacle)
        last_error_set_text(ERR_INVALID_OPERATION, obstacle);
    arena_close(&scratch);
    return has_begun && !obstacle;
}

/* Calls */

static MAY_GC const void *find_function(const claret_plugin *plugin, const char *type, const char *name, Error *err)
{
    if (!is_given(type, "type", err) || !is_given(name, "method", err))
        return NULL;
    if (plugin && !plugin->assembly) {
        error_set(err, ERR_INVALID_OPERATION, "The plugin is being unloaded.");
        return NULL;
    }
    Method *method = lookup_method(plugin ? plugin->assembly : binder_corelib(), type, name, err);
    return method ? export_method(method, err) : NULL;
}

claret_function claret_method(claret_plugin *plugin, const char *type, const char *method)
{
    Visit visit;
    if (!visit_begin(&visit))
        return NULL;
    const void *function = find_function(plugin, type, method, &visit.err);
    visit_end(&visit);
    return (claret_function)function;
}

bool claret_offer(const char *library, const char *name, claret_function function)
{
    Error err;
    last_error_clear();
    if (is_given(library, "library", &err) && is_given(name, "name", &err) &&
        is_given((const void *)function, "function", &err) && offers_add(library, name, (const void *)function, &err))
        return true;
    last_error_set(&err);
    return false;
}

/* Objects. A handle proves that the runtime has started. */

claret_object *claret_hold(claret_object *object)
{
    if (!object)
        return NULL;
    Thread *self = thread_attach();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    GcHandle copy = gc_handle_new(GC_HANDLE_STRONG, gc_handle_get((GcHandle)object));
    thread_switch_mode(self, former);
    return (claret_object *)copy;
}

void claret_release(claret_object *object)
{
    gc_handle_free((GcHandle)object);
}
