#include "types/binder.h"

#include "abi/runtime_events.h"
#include "base/vector.h"
#include "types/assembly_file.h"
#include "types/assembly_names.def"
#include "types/binder_paths.h"

#include <errno.h>
#include <strings.h>

/* The answer that a context was given from outside. A resolver may return an older version, or another name. */
typedef struct Binding {
    AssemblyName request;
    Assembly *assembly;
} Binding;

/* The lock guards the next three, and additions to the maps of every context. */
static Mutex lock;
static Arena storage;
static VECTOR(Assembly *) assemblies;
static uint32_t admissions;

static LoadContext *default_context;
static Assembly *corelib;
static _Atomic(Assembly *) entry_assembly;
static _Atomic(const BinderCallbacks *) managed;

static bool assembly_fills_slot(const void *assembly, const void *name)
{
    return assembly_name_same_slot(&((const Assembly *)assembly)->name, name);
}

Assembly *binder_find_loaded(const LoadContext *context, const AssemblyName *name)
{
    return map_find(&context->loaded, assembly_name_hash(name->name), assembly_fills_slot, name);
}

static bool binding_answers(const void *value, const void *name)
{
    const Binding *binding = value;
    return assembly_name_same_slot(&binding->request, name) &&
           (assembly_name_version_satisfies(&binding->request, name) ||
            assembly_name_version_satisfies(&binding->assembly->name, name));
}

static Assembly *find_bound(const LoadContext *context, const AssemblyName *name)
{
    const Binding *binding = map_find(&context->bound, assembly_name_hash(name->name), binding_answers, name);
    if (binding)
        return binding->assembly;
    Assembly *loaded = binder_find_loaded(context, name);
    return loaded && assembly_name_version_satisfies(&loaded->name, name) ? loaded : NULL;
}

static void add_entry(LoadContext *context, Map *map, const AssemblyName *name, void *entry)
{
    loader_lock(context->loader);
    map_add(&context->loader->tables, map, assembly_name_hash(name->name), entry);
    loader_unlock(context->loader);
}

/* Makes `assembly` the context's lasting answer to `name`, unless another thread gave one first. */
static Assembly *record_binding(LoadContext *context, const AssemblyName *name, Assembly *assembly)
{
    mutex_lock(&lock);
    Assembly *earlier = find_bound(context, name);
    if (!earlier) {
        Binding *binding = LOADER_NEW(context->loader, Binding);
        binding->assembly = assembly;
        binding->request.name = loader_string(context->loader, name->name);
        binding->request.culture = name->culture ? loader_string(context->loader, name->culture) : NULL;
        memcpy(binding->request.version, name->version, sizeof name->version);
        loader_keep(context->loader, assembly->loader);
        add_entry(context, &context->bound, name, binding);
    }
    mutex_unlock(&lock);
    return earlier ? earlier : assembly;
}

static Assembly *fail_to_load(const AssemblyName *name, ErrorKind kind, const char *reason, Error *err)
{
    Arena scratch = arena_open();
    Text text = {.arena = &scratch};
    assembly_name_format(&text, name);
    error_set(err, kind, "Could not load file or assembly '%s'. %s", text_string(&text), reason);
    error_set_subject(err, text_string(&text));
    arena_close(&scratch);
    return NULL;
}

static Assembly *fail_to_find(const AssemblyName *name, Error *err)
{
    return fail_to_load(name, ERR_FILE_NOT_FOUND, "The system cannot find the file specified.\n", err);
}

/* The context's assembly of the file's name turned out to exist already. */
static Assembly *reuse(Assembly *existing, AssemblyFile *file, Error *err)
{
    const uint8_t *mvid = md_guid(&existing->module->md, MD_MODULE_MVID, 1);
    if (memcmp(mvid, md_guid(&file->md, MD_MODULE_MVID, 1), MVID_SIZE) != 0)
        existing = fail_to_load(&file->name, ERR_FILE_LOAD, "Assembly with same name is already loaded", err);
    assembly_file_close(file);
    return existing;
}

static void delist(void *assembly)
{
    mutex_lock(&lock);
    uint32_t kept = 0;
    VECTOR_EACH(listed, &assemblies) {
        if (*listed != assembly)
            assemblies.items[kept++] = *listed;
    }
    assemblies.count = kept;
    mutex_unlock(&lock);
}

/* Takes the file over, whatever the outcome. */
static MAY_GC Assembly *admit(Loader *loader, LoadContext *context, AssemblyFile *file, Error *err)
{
    mutex_lock(&lock);
    Assembly *existing = file->dynamic ? NULL : binder_find_loaded(context, &file->name);
    if (existing) {
        mutex_unlock(&lock);
        return reuse(existing, file, err);
    }
    Assembly *assembly = assembly_file_adopt(file, loader, context);
    if (!assembly->is_dynamic)
        add_entry(context, &context->loaded, &assembly->name, assembly);
    VECTOR_PUSH(&storage, &assemblies, assembly);
    admissions++;
    loader_on_free(loader, delist, assembly);
    mutex_unlock(&lock);

    RUNTIME_EVENT(assembly_loaded, assembly);
    const BinderCallbacks *callbacks = managed;
    if (callbacks)
        callbacks->loaded(assembly);
    return assembly;
}

/* A file that is gone, or that holds another assembly or too old a version, is no answer but no error either. */
static MAY_GC bool load_if_suitable(const char *path, const AssemblyName *name, Assembly **found, Error *err)
{
    AssemblyFile file;
    if (!assembly_file_open(&file, path, err)) {
        if (err->kind != ERR_FILE_NOT_FOUND)
            return false;
        error_clear(err);
        return true;
    }
    if (!assembly_name_same_slot(&file.name, name) || !assembly_name_version_satisfies(&file.name, name)) {
        assembly_file_close(&file);
        return true;
    }
    *found = admit(loader_global(), default_context, &file, err);
    return *found;
}

/* What the default context has, or can load from the host's lists. */
static MAY_GC bool bind_from_host(const AssemblyName *name, Assembly **found, Error *err)
{
    /* In this order, or one that another thread loads in between would pass for a version that does not suit. */
    bool is_loaded = binder_find_loaded(default_context, name) != NULL;
    *found = find_bound(default_context, name);
    if (*found || is_loaded)
        return true;
    Arena scratch = arena_open();
    const char *path = binder_paths_find(&scratch, name);
    bool succeeded = !path || load_if_suitable(path, name, found, err);
    arena_close(&scratch);
    return succeeded;
}

/* Asks managed code on behalf of `context`, unless there is an answer already. */
static MAY_GC bool ask(ResolveStep step, LoadContext *context, const BindRequest *request, Assembly **found, Error *err)
{
    const BinderCallbacks *callbacks = managed;
    BindRequest question = {.name = request->name, .context = context, .requester = request->requester};
    return *found || !callbacks || callbacks->resolve(step, &question, found, err);
}

static MAY_GC bool search(const BindRequest *request, Assembly **found, Error *err)
{
    LoadContext *context = request->context;
    bool is_custom = context != default_context;
    if (is_custom && !ask(RESOLVE_LOAD_METHOD, context, request, found, err))
        return false;
    if (!*found && !bind_from_host(request->name, found, err))
        return false;
    if (!assembly_name_is_neutral(request->name) && !ask(RESOLVE_SATELLITE, context, request, found, err))
        return false;
    if (!ask(RESOLVE_RESOLVING_EVENT, default_context, request, found, err))
        return false;
    if (is_custom && !ask(RESOLVE_RESOLVING_EVENT, context, request, found, err))
        return false;
    return ask(RESOLVE_DOMAIN_EVENT, context, request, found, err);
}

/* A context that is never unloaded cannot keep a collectible assembly, but a RunAndCollect assembly in it can. */
bool binder_keep_answer(const BindRequest *request, Assembly *answer, Error *err)
{
    Loader *keeper = request->context->loader;
    if (!loader_is_collectible(keeper) && request->requester)
        keeper = request->requester->loader;
    if (loader_is_collectible(answer->loader) && !loader_is_collectible(keeper))
        return error_set(err, ERR_NOT_SUPPORTED, COLLECTIBLE_REFERENCE_MESSAGE);
    loader_keep(keeper, answer->loader);
    return true;
}

static bool names_corelib(const AssemblyName *name)
{
    return strcasecmp(name->name, CORELIB_NAME) == 0;
}

Assembly *binder_bind(const BindRequest *request, Error *err)
{
    Assembly *found = names_corelib(request->name) ? corelib : find_bound(request->context, request->name);
    if (found)
        return found;
    int saved_errno = errno; /* binding may fall between a native call and the reading of its errno */
    bool searched = search(request, &found, err);
    errno = saved_errno;
    if (!searched)
        return NULL;
    if (!found)
        return fail_to_find(request->name, err);
    if (loader_is_collectible(found->loader) && !loader_is_collectible(request->context->loader))
        return found;
    return record_binding(request->context, request->name, found);
}

/* Takes the file over. The trusted list outranks a file of the same name that is loaded into the default context. */
static MAY_GC Assembly *load_explicitly(LoadContext *context, AssemblyFile *file, Error *err)
{
    Assembly *trusted = NULL;
    bool failed = false;
    if (names_corelib(&file->name)) {
        fail_to_find(&file->name, err);
        failed = true;
    } else if (context == default_context) {
        const char *path = binder_paths_trusted(file->name.name);
        if (path && (!file->path || strcmp(path, file->path) != 0))
            failed = !bind_from_host(&file->name, &trusted, err);
    }
    if (!failed && !trusted)
        return admit(context->loader, context, file, err);
    assembly_file_close(file);
    return trusted;
}

Assembly *binder_load_file(LoadContext *context, const char *path, Error *err)
{
    AssemblyFile file;
    bool is_open = (context->copies_files ? assembly_file_open_copy : assembly_file_open)(&file, path, err);
    return is_open ? load_explicitly(context, &file, err) : NULL;
}

Assembly *binder_load_bytes(LoadContext *context, Bytes file, Error *err)
{
    AssemblyFile opened;
    return assembly_file_open_bytes(&opened, file, err) ? load_explicitly(context, &opened, err) : NULL;
}

Assembly *binder_define_dynamic(Loader *loader, LoadContext *context, const AssemblyName *name, const uint8_t mvid[16],
                                uint32_t hash_algorithm, Error *err)
{
    loader_keep(loader, context->loader);
    AssemblyFile file;
    DynamicIdentity identity = {name, mvid, hash_algorithm};
    assembly_file_open_blank(&file, &identity);
    return admit(loader, context, &file, err);
}

LoadContext *binder_new_context(Loader *loader, uintptr_t managed_handle)
{
    LoadContext *context = loader_allocate_process(loader, sizeof *context);
    context->loader = loader;
    context->managed_handle = managed_handle;
    return context;
}

bool binder_start(const BinderPaths *paths, Error *err)
{
    storage = arena_open();
    default_context = binder_new_context(loader_global(), 0);
    binder_paths_start(paths);
    const char *path = binder_paths_trusted(CORELIB_NAME);
    if (!path)
        return error_set(err, ERR_FILE_NOT_FOUND, "the framework has no " CORELIB_NAME ".dll");
    AssemblyFile file;
    if (!assembly_file_open(&file, path, err))
        return false;
    if (!names_corelib(&file.name)) {
        assembly_file_close(&file);
        return pe_bad_image(path, err, "it is not " CORELIB_NAME);
    }
    corelib = admit(loader_global(), default_context, &file, err);
    if (corelib)
        corelib->is_corelib = true;
    return corelib;
}

void binder_set_callbacks(const BinderCallbacks *callbacks)
{
    managed = callbacks;
}

Assembly *binder_corelib(void)
{
    return corelib;
}

LoadContext *binder_default_context(void)
{
    return default_context;
}

uint32_t binder_assembly_count(void)
{
    mutex_lock(&lock);
    uint32_t count = assemblies.count;
    mutex_unlock(&lock);
    return count;
}

uint32_t binder_admission_count(void)
{
    mutex_lock(&lock);
    uint32_t count = admissions;
    mutex_unlock(&lock);
    return count;
}

AssemblyList binder_pin_assemblies(Arena *arena)
{
    AssemblyList pinned = {0};
    mutex_lock(&lock);
    VECTOR_EACH(assembly, &assemblies) {
        if (loader_pin((*assembly)->loader))
            VECTOR_PUSH(arena, &pinned, *assembly);
    }
    mutex_unlock(&lock);
    return pinned;
}

void binder_set_entry_assembly(Assembly *assembly)
{
    entry_assembly = assembly;
}

Assembly *binder_entry_assembly(void)
{
    return entry_assembly;
}
