#include "interop/libraries.h"

#include "base/text.h"
#include "metadata/attributes.h"
#include "os/packed_files.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/call_guard.h"
#include "vm/objects.h"
#include "vm/statics.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "interop/interop_known.def"

enum { SEARCH_ASSEMBLY_DIRECTORY = 0x2 };

/* A library that an assembly's imports have bound. */
typedef struct Import {
    const Assembly *assembly;
    const char *name;
    void *library;
} Import;

/* One search. The failures go into the message if nothing is found. */
typedef struct Probe {
    Arena arena;
    Text failures;
    void *library;
} Probe;

static const char *search_directories = "";

void libraries_start(const char *directories)
{
    if (directories)
        search_directories = loader_string(loader_global(), directories);
}

SearchPath library_search_path(const Module *module, Token method)
{
    const Token owners[] = {method, token_make(MD_ASSEMBLY, 1)};
    for (size_t i = method ? 0 : 1; i < COUNT_OF(owners); i++) {
        Bytes arguments;
        if (md_find_attribute(&module->md, owners[i], "System.Runtime.InteropServices",
                              "DefaultDllImportSearchPathsAttribute", &arguments) &&
            arguments.size >= sizeof(uint32_t))
            return (SearchPath){true, load_u32(arguments.data)};
    }
    return (SearchPath){0};
}

/* Probing */

static void probe_open(Probe *probe)
{
    *probe = (Probe){.arena = arena_open(), .failures.arena = &probe->arena};
}

static const char *path_to_open(const char *path, Error *err)
{
    const PackedFile *packed = packed_files_find(path);
    if (packed)
        return packed_file_as_library(packed, err);
    return strcmp(path, "libc") == 0 ? LIBC_SO : path; /* "libc.so" is a linker script, where it exists at all */
}

static void try_path(Probe *probe, const char *path)
{
    if (probe->library)
        return;
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    Error err;
    const char *real_path = path_to_open(path, &err);
    probe->library = real_path ? dlopen(real_path, RTLD_LAZY) : NULL;
    if (!probe->library)
        text_format(&probe->failures, "\n%s", real_path ? dlerror() : err.message);
    thread_switch_mode(self, former);
}

static void try_folder(Probe *probe, const char *folder, size_t length, const char *file)
{
    const char *slash = length && folder[length - 1] == '/' ? "" : "/";
    try_path(probe, arena_format(&probe->arena, "%.*s%s%s", (int)length, folder, slash, file));
}

static void try_file(Probe *probe, const char *file, const char *assembly_path, bool asks_system)
{
    if (file[0] != '/') {
        for (const char *folder = search_directories; *folder;) {
            size_t length = strcspn(folder, ":");
            if (length)
                try_folder(probe, folder, length, file);
            folder += length + (folder[length] == ':');
        }
        if (assembly_path)
            try_folder(probe, assembly_path, (size_t)(strrchr(assembly_path, '/') - assembly_path), file);
    }
    if (asks_system || file[0] == '/')
        try_path(probe, file);
}

static bool has_library_suffix(const char *name)
{
    const char *suffix = strstr(name, ".so");
    return suffix && (suffix[3] == '\0' || suffix[3] == '.');
}

static void try_spellings(Probe *probe, const char *name, const Assembly *assembly, SearchPath search)
{
    const char *assembly_path = !search.is_given || search.flags & SEARCH_ASSEMBLY_DIRECTORY ? assembly->path : NULL;
    bool asks_system = !search.is_given || search.flags != SEARCH_ASSEMBLY_DIRECTORY;
    bool is_complete = has_library_suffix(name);
    const char *const suffixes[] = {is_complete ? "" : ".so", is_complete ? ".so" : ""};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        try_file(probe, arena_format(&probe->arena, "%s%s", name, suffixes[i]), assembly_path, asks_system);
        if (!strchr(name, '/'))
            try_file(probe, arena_format(&probe->arena, "lib%s%s", name, suffixes[i]), assembly_path, asks_system);
    }
}

static void *probe_close(Probe *probe, const char *name, Error *err)
{
    if (!probe->library && err->kind == ERR_NONE)
        error_set(err, ERR_DLL_NOT_FOUND,
                  "Unable to load shared library '%s' or one of its dependencies. In order to help diagnose loading "
                  "problems, consider using a tool like strace. If you're using glibc, consider setting the LD_DEBUG "
                  "environment variable: %s\n",
                  name, text_string(&probe->failures));
    arena_close(&probe->arena);
    return probe->library;
}

void *library_load_path(const char *path, Error *err)
{
    Probe probe;
    probe_open(&probe);
    try_path(&probe, path);
    return probe_close(&probe, path, err);
}

/* Asking the program. Each of these leaves `*library` null if it has no answer. */

/* The callbacks take the name first; `arguments` has room for it. */
static bool ask(KnownMethod *callback, const char *name, uintptr_t *arguments, void **library, Error *err)
{
    Method *method = known_method(callback);
    uintptr_t answer = 0;
    arguments[0] = (uintptr_t)string_from_utf8(thread_self(), name, err);
    bool succeeded = arguments[0] && vm_call(method, arguments, &answer, err);
    *library = succeeded ? (void *)answer : NULL;
    return succeeded;
}

static bool ask_import_resolver(const char *name, Assembly *assembly, SearchPath search, void **library, Error *err)
{
    if (assembly->is_corelib || !*(Object **)statics_known_address(&FIELD_IMPORT_RESOLVERS))
        return true;
    uintptr_t arguments[] = {0, (uintptr_t)assembly_object(assembly, err), search.is_given, search.flags};
    return arguments[1] && ask(&METHOD_ASK_IMPORT_RESOLVER, name, arguments, library, err);
}

static bool ask_load_context(const char *name, const Assembly *assembly, void **library, Error *err)
{
    if (assembly->context == binder_default_context())
        return true;
    return ask(&METHOD_ASK_LOAD_CONTEXT, name, (uintptr_t[]){0, assembly->context->managed_handle}, library, err);
}

static bool raise_resolving_event(const char *name, Assembly *assembly, void **library, Error *err)
{
    uintptr_t context = assembly->context->managed_handle;
    if (assembly->is_corelib || !context)
        return true;
    uintptr_t arguments[] = {0, (uintptr_t)assembly_object(assembly, err), context};
    return arguments[1] && ask(&METHOD_RAISE_RESOLVING_EVENT, name, arguments, library, err);
}

void *library_load_name(const char *name, Assembly *assembly, SearchPath search, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Probe probe;
    probe_open(&probe);
    if (ask_load_context(name, assembly, &probe.library, err) && !probe.library) {
        try_spellings(&probe, name, assembly, search);
        if (!probe.library)
            raise_resolving_event(name, assembly, &probe.library, err);
    }
    thread_switch_mode(self, former);
    return probe_close(&probe, name, err);
}

static bool is_same_import(const void *value, const void *key)
{
    const Import *first = value;
    const Import *second = key;
    return first->assembly == second->assembly && strcmp(first->name, second->name) == 0;
}

static void *load_once(const char *name, Assembly *assembly, SearchPath search, Error *err)
{
    Import wanted = {assembly, name, NULL};
    uint64_t hash = hash_combine(hash_string(name), (uintptr_t)assembly);
    Loader *loader = assembly->loader;
    const Import *known = map_find(&loader->maps[LOADER_NATIVE_LIBRARIES], hash, is_same_import, &wanted);
    if (known)
        return known->library;
    wanted.library = library_load_name(name, assembly, search, err);
    if (wanted.library) {
        wanted.name = loader_string(loader, name);
        Import *fresh = memcpy(loader_allocate_process(loader, sizeof wanted), &wanted, sizeof wanted);
        loader_intern(loader, LOADER_NATIVE_LIBRARIES, hash, is_same_import, &wanted, fresh);
    }
    return wanted.library;
}

void *library_load_import(const char *name, Assembly *assembly, SearchPath search, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    void *library = NULL;
    if (ask_import_resolver(name, assembly, search, &library, err) && !library)
        library = load_once(name, assembly, search, err);
    thread_switch_mode(self, former);
    return library;
}

const void *library_symbol(void *library, const char *name)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    const void *symbol = dlsym(library, name);
    thread_switch_mode(self, former);
    return symbol;
}

bool library_free(void *library, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    bool freed = dlclose(library) == 0 || error_set(err, ERR_INVALID_OPERATION, "%s", dlerror());
    call_guard_forget_natives();
    thread_switch_mode(self, former);
    return freed;
}
