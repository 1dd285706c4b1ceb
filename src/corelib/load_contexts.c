/* corelib/load_contexts.c: loading assemblies, and finding those that are loaded. */
#include "corelib/entry_points.h"
#include "gc/handles.h"
#include "types/method.h"
#include "vm/assembly_objects.h"
#include "vm/exceptions.h"
#include "vm/objects.h"
#include "vm/stack_walk.h"

#include "corelib/loading_known.def"

#include <sys/random.h>

/* System.Reflection.NativeAssemblyNameParts. What it points at is pinned for the call. */
typedef struct NameParts {
    const uint16_t *name;
    uint16_t version[VERSION_PARTS];
    const uint16_t *culture;
    const uint8_t *key;
    int32_t key_size;
    uint32_t flags;
} NameParts;

enum { HASH_ALGORITHM_SHA1 = 0x8004 };

static const char *to_utf8(Arena *arena, const uint16_t *text)
{
    return text ? utf16_to_utf8(arena, text, utf16_length(text)) : NULL;
}

static bool read_name(Arena *arena, const NameParts *parts, AssemblyName *name, Error *err)
{
    *name = (AssemblyName){
        .name = to_utf8(arena, parts->name),
        .culture = to_utf8(arena, parts->culture),
        .flags = parts->flags,
        .key = {parts->key, (size_t)parts->key_size},
    };
    memcpy(name->version, parts->version, sizeof name->version);
    if (!name->name || !name->name[0])
        return error_set(err, ERR_ARGUMENT, "AssemblyName.Name cannot be null or an empty string.");
    return true;
}

static MAY_GC void return_assembly(ObjectHandleOnStack result, Assembly *assembly, Error *err)
{
    if (assembly)
        stack_handle_set(result, assembly_object(assembly, err));
}

static Assembly *calling_assembly(StackCrawlMarkHandle mark)
{
    Method *caller = stack_crawl_find(thread_self(), mark.mark);
    return caller ? caller->module->assembly : NULL;
}

static LoadContext *initialize_context(GcHandle handle, WideBool is_default, WideBool is_collectible)
{
    if (is_default) {
        binder_default_context()->managed_handle = (uintptr_t)handle;
        return binder_default_context();
    }
    /* Its assemblies stay loaded and may bind through it at any time, yet the handle that we are given is weak. */
    if (is_collectible)
        gc_handle_new(GC_HANDLE_STRONG, gc_handle_get(handle));
    return binder_new_context((uintptr_t)handle);
}

static uintptr_t get_context_handle(QCallAssembly target)
{
    LoadContext *context = target.assembly->context;
    return context == binder_default_context() ? 0 : context->managed_handle;
}

static void load_by_name(const NameParts *parts, ObjectHandleOnStack requester, StackCrawlMarkHandle mark,
                         WideBool must_exist, ObjectHandleOnStack context, ObjectHandleOnStack result, Error *err)
{
    AssemblyName name;
    BindRequest request = {
        .name = &name,
        .context = load_context_from_object(stack_handle_get(context)),
        .requester = assembly_from_object(stack_handle_get(requester)),
    };
    if (!request.context && !request.requester)
        request.requester = calling_assembly(mark);
    if (!request.context)
        request.context = request.requester ? request.requester->context : binder_default_context();

    Arena scratch = arena_open();
    Assembly *assembly = read_name(&scratch, parts, &name, err) ? binder_bind(&request, err) : NULL;
    arena_close(&scratch);
    if (!assembly && !must_exist && assembly_error_is_not_found(err))
        exception_discard(thread_self(), err);
    return_assembly(result, assembly, err);
}

static void load_from_path(LoadContext *context, const uint16_t *path, const uint16_t *native_image_path,
                           ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    return_assembly(result, binder_load_file(context, to_utf8(&scratch, path ? path : native_image_path), err), err);
    arena_close(&scratch);
}

static void load_from_bytes(LoadContext *context, const uint8_t *file, int32_t size,
                            MAYBE_UNUSED const uint8_t *symbols, MAYBE_UNUSED int32_t symbols_size,
                            ObjectHandleOnStack result, Error *err)
{
    return_assembly(result, binder_load_bytes(context, (Bytes){file, (size_t)size}, err), err);
}

static void create_dynamic_assembly(ObjectHandleOnStack context_object, const NameParts *parts, uint32_t hash_algorithm,
                                    MAYBE_UNUSED int32_t access, ObjectHandleOnStack result, Error *err)
{
    uint8_t mvid[16];
    if (getentropy(mvid, sizeof mvid) != 0) {
        error_set(err, ERR_INTERNAL, "the system gave no random bytes for a module's identity");
        return;
    }
    LoadContext *context = load_context_from_object(stack_handle_get(context_object));
    if (!context)
        context = binder_default_context();
    if (!hash_algorithm)
        hash_algorithm = HASH_ALGORITHM_SHA1;
    Arena scratch = arena_open();
    AssemblyName name;
    if (read_name(&scratch, parts, &name, err))
        return_assembly(result, binder_define_dynamic(context, &name, mvid, hash_algorithm, err), err);
    arena_close(&scratch);
}

static void get_entry_assembly(ObjectHandleOnStack result, Error *err)
{
    return_assembly(result, binder_entry_assembly(), err);
}

static void get_executing_assembly(StackCrawlMarkHandle mark, ObjectHandleOnStack result, Error *err)
{
    return_assembly(result, calling_assembly(mark), err);
}

static void get_loaded_assemblies(ObjectHandleOnStack result, Error *err)
{
    uint32_t count = binder_assembly_count();
    stack_handle_set(result, array_new_of(thread_self(), known_type(&TYPE_RUNTIME_ASSEMBLY), count, err));
    for (uint32_t i = 0; i < count && stack_handle_get(result); i++) {
        Object *assembly = assembly_object(binder_assembly_at(i), err);
        if (!assembly)
            return;
        array_set_reference((Array *)stack_handle_get(result), i, assembly);
    }
}

#include "corelib/load_contexts.def"
