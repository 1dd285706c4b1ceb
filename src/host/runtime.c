#include "host/runtime.h"

#include "base/options.h"
#include "base/text.h"
#include "corelib/bodies.h"
#include "corelib/casts.h"
#include "corelib/gc_settings.h"
#include "host/images.h"
#include "host/install.h"
#include "interop/libraries.h"
#include "trace/events/default_sources.h"
#include "types/binder.h"
#include "types/known.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/exceptions.h"
#include "vm/faults.h"
#include "vm/finalizer.h"
#include "vm/literals.h"
#include "vm/shadow_stack.h"
#include "vm/thread_roots.h"

#include <stdlib.h>
#include <string.h>

#include "host/runtime_known.def"

static bool start_loader(const Properties *properties, Error *err)
{
    BinderPaths paths = {
        .trusted_assemblies = properties_get(properties, "TRUSTED_PLATFORM_ASSEMBLIES"),
        .resource_roots = properties_get(properties, "PLATFORM_RESOURCE_ROOTS"),
        .app_paths = properties_get(properties, "APP_PATHS"),
    };
    if (!spaces_start(err) || !binder_start(&paths, err))
        return false;
    const Assembly *corelib = binder_corelib();
    if (corelib->name.version[0] != SUPPORTED_MAJOR_VERSION)
        return error_set(err, ERR_NOT_SUPPORTED, "%s belongs to .NET %u, and claret runs only on version %d",
                         corelib->path, corelib->name.version[0], SUPPORTED_MAJOR_VERSION);
    libraries_start(properties_get(properties, "NATIVE_DLL_SEARCH_DIRECTORIES"));
    return types_start(corelib->module, err);
}

/* The environment's is hexadecimal, and wins. The property is decimal, or hexadecimal after "0x". */
static bool read_number(const Properties *properties, const char *name, const char *setting, uint64_t *number,
                        Error *err)
{
    const char *property = properties_get(properties, name);
    *number = property ? strtoull(property, NULL, 0) : 0;
    const char *text = options_stock_setting(setting);
    if (!text)
        return true;
    char *end;
    uint64_t value = strtoull(text, &end, 16);
    if (*end || *text == '-')
        return error_set(err, ERR_ARGUMENT, "DOTNET_%s is '%s', not a hexadecimal size", setting, text);
    *number = value ? value : *number;
    return true;
}

static bool read_switch(const Properties *properties, const char *name, const char *setting, bool otherwise)
{
    const char *text = options_stock_setting(setting);
    if (text)
        return strcmp(text, "0") != 0;
    const char *property = properties_get(properties, name);
    return property ? strcmp(property, "false") != 0 : otherwise;
}

static bool start_collector(const Properties *properties, Error *err)
{
    uint64_t bytes;
    uint64_t percentage;
    uint64_t range;
    bool is_concurrent = read_switch(properties, "System.GC.Concurrent", "gcConcurrent", true);
    if (read_switch(properties, "System.GC.Server", "gcServer", false))
        gc_favour_throughput();
    if (!read_number(properties, "System.GC.HeapHardLimit", "GCHeapHardLimit", &bytes, err) ||
        !read_number(properties, "System.GC.HeapHardLimitPercent", "GCHeapHardLimitPercent", &percentage, err) ||
        !read_number(properties, "System.GC.RegionRange", "GCRegionRange", &range, err))
        return false;
    gc_limit_range(range);
    return gc_start(thread_gc_callbacks(), gc_settings_start(bytes, percentage, is_concurrent), err);
}

Thread *runtime_start(const Application *application, Error *err)
{
    const Properties *properties = &application->properties;
    if (!shadow_stack_start(err))
        return NULL;
    faults_start();
    if (!start_loader(properties, err) || !linker_start(&corelib_linker_callbacks, err) ||
        !start_collector(properties, err))
        return NULL;
    host_images_start(application);
    Thread *self = thread_attach();
    thread_set_background(self, false);
    if (!finalizer_start(err))
        return NULL;
    thread_enter_managed(self);
    return literals_start(self, err) && casts_start(self, err) && exceptions_start(err) ? self : NULL;
}

static const uint16_t *to_utf16(Arena *arena, const char *text)
{
    return utf8_to_utf16(arena, text, strlen(text), NULL);
}

static void set_properties(const Properties *properties)
{
    Arena scratch = arena_open();
    const uint16_t **names = ARENA_ARRAY(&scratch, const uint16_t *, properties->count);
    const uint16_t **values = ARENA_ARRAY(&scratch, const uint16_t *, properties->count);
    for (uint32_t index = 0; index < properties->count; index++) {
        names[index] = to_utf16(&scratch, properties->items[index].name);
        values[index] = to_utf16(&scratch, properties->items[index].value);
    }
    uintptr_t arguments[] = {(uintptr_t)names, (uintptr_t)values, properties->count};
    vm_call_top(known_method(&METHOD_SET_PROPERTIES), arguments, NULL);
    arena_close(&scratch);
}

void runtime_start_corelib(const Properties *properties)
{
    set_properties(properties);
    assembly_objects_start();
    default_sources_allow();
}

Object *runtime_set_command_line(const char *path, int argument_count, char **arguments)
{
    Arena scratch = arena_open();
    const uint16_t **words = ARENA_ARRAY(&scratch, const uint16_t *, argument_count);
    for (int index = 0; index < argument_count; index++)
        words[index] = to_utf16(&scratch, arguments[index]);
    uintptr_t call_arguments[] = {(uintptr_t)to_utf16(&scratch, path), (uintptr_t)argument_count, (uintptr_t)words};
    uintptr_t array;
    vm_call_top(known_method(&METHOD_SET_COMMAND_LINE), call_arguments, &array);
    arena_close(&scratch);
    return (Object *)array;
}

void runtime_run_startup_hooks(const Properties *properties)
{
    uintptr_t no_extra_hooks = 0;
    if (properties_get(properties, "STARTUP_HOOKS"))
        vm_call_top(known_method(&METHOD_RUN_STARTUP_HOOKS), &no_extra_hooks, NULL);
}
