/* corelib/load_contexts.c: loading assemblies, and finding those that are loaded. */
#include "base/options.h"
#include "corelib/entry_points.h"
#include "gc/handles.h"
#include "types/method.h"
#include "vm/assembly_objects.h"
#include "vm/exceptions.h"
#include "vm/objects.h"
#include "vm/retention.h"
#include "vm/stack_walk.h"
#include "vm/unloading.h"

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
enum { ACCESS_COLLECT = 0x8 }; /* in AssemblyBuilderAccess */

static bool read_name(Arena *arena, const NameParts *parts, AssemblyName *name, Error *err)
{
    *name = (AssemblyName){
        .name = utf16_string_to_utf8(arena, parts->name),
        .culture = utf16_string_to_utf8(arena, parts->culture),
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

static void release_context_object(void *handle)
{
    Object *object = gc_handle_get(handle);
    if (object)
        load_context_forget(object);
    gc_handle_free(handle);
}

/* A collectible context's handle is weak, and its loader stays pinned until Unload, which its finalizer also calls. */
static LoadContext *initialize_context(GcHandle handle, WideBool is_default, WideBool is_collectible, Error *err)
{
    if (is_default) {
        binder_default_context()->managed_handle = (uintptr_t)handle;
        return binder_default_context();
    }
    Loader *loader = is_collectible ? unloading_new_loader(thread_self(), err) : loader_global();
    if (!loader)
        return NULL;
    loader_on_free(loader, release_context_object, handle);
    return binder_new_context(loader, (uintptr_t)handle);
}

/* From here on the loader keeps the object alive, but the object does not keep the loader. */
static void start_unloading(LoadContext *context, GcHandle strong)
{
    Loader *loader = context->loader;
    loader_hold(loader, gc_handle_get(strong));
    gc_handle_free(strong);
    if (options.explain_unload)
        retention_watch(loader);
    loader_unpin(loader);
}

static uintptr_t get_context_handle(QCallAssembly target)
{
    LoadContext *context = target.assembly->context;
    return context == binder_default_context() ? 0 : context->managed_handle;
}

static void load_by_name(const NameParts *parts, ObjectHandleOnStack requester, StackCrawlMarkHandle mark,
                         WideBool must_exist, ObjectHandleOnStack context, ObjectHandleOnStack result, Error *err)
{
    LoadContext *pinned = stack_handle_get(context) ? load_context_pin(stack_handle_get(context), err) : NULL;
    if (stack_handle_get(context) && !pinned)
        return;
    AssemblyName name;
    BindRequest request = {
        .name = &name,
        .context = pinned,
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
    if (pinned)
        loader_unpin(pinned->loader);
}

static void load_from_path(LoadContext *context, const uint16_t *path, const uint16_t *native_image_path,
                           ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    return_assembly(
        result, binder_load_file(context, utf16_string_to_utf8(&scratch, path ? path : native_image_path), err), err);
    arena_close(&scratch);
}

static void keep_symbols(Module *module, Bytes symbols)
{
    loader_lock(module->loader);
    symbols.data = arena_copy(&module->loader->tables, symbols.data, symbols.size);
    loader_unlock(module->loader);
    module->symbols = loader_copy(module->loader, &symbols, sizeof symbols);
}

static void load_from_bytes(LoadContext *context, const uint8_t *file, int32_t size, const uint8_t *symbols,
                            int32_t symbols_size, ObjectHandleOnStack result, Error *err)
{
    Assembly *assembly = binder_load_bytes(context, (Bytes){file, (size_t)size}, err);
    if (assembly && symbols_size > 0 && !assembly->module->symbols)
        keep_symbols(assembly->module, (Bytes){symbols, (size_t)symbols_size});
    return_assembly(result, assembly, err);
}

static MAY_GC void define_dynamic(LoadContext *context, const NameParts *parts, uint32_t hash_algorithm, int32_t access,
                                  ObjectHandleOnStack result, Error *err)
{
    uint8_t mvid[16];
    if (getentropy(mvid, sizeof mvid) != 0) {
        error_set(err, ERR_INTERNAL, "the system gave no random bytes for a module's identity");
        return;
    }
    if (!hash_algorithm)
        hash_algorithm = HASH_ALGORITHM_SHA1;
    bool has_own_loader = access & ACCESS_COLLECT;
    Loader *loader = has_own_loader ? unloading_new_loader(thread_self(), err) : context->loader;
    if (!loader)
        return;
    Arena scratch = arena_open();
    AssemblyName name;
    if (read_name(&scratch, parts, &name, err))
        return_assembly(result, binder_define_dynamic(loader, context, &name, mvid, hash_algorithm, err), err);
    if (has_own_loader)
        loader_unpin(loader);
    arena_close(&scratch);
}

static void create_dynamic_assembly(ObjectHandleOnStack context_object, const NameParts *parts, uint32_t hash_algorithm,
                                    int32_t access, ObjectHandleOnStack result, Error *err)
{
    const Object *object = stack_handle_get(context_object);
    LoadContext *context = object ? load_context_pin(object, err) : binder_default_context();
    if (!context)
        return;
    define_dynamic(context, parts, hash_algorithm, access, result, err);
    loader_unpin(context->loader);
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
    Arena scratch = arena_open();
    AssemblyList assemblies = binder_pin_assemblies(&scratch);
    stack_handle_set(result, array_new_of(thread_self(), known_type(&TYPE_RUNTIME_ASSEMBLY), assemblies.count, err));
    for (uint32_t i = 0; i < assemblies.count; i++) {
        Object *assembly = err->kind == ERR_NONE ? assembly_object(assemblies.items[i], err) : NULL;
        if (assembly)
            array_set_reference((Array *)stack_handle_get(result), i, assembly);
        loader_unpin(assemblies.items[i]->loader);
    }
    arena_close(&scratch);
}

#include "corelib/load_contexts.def"
