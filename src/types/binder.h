/* types/binder.h: load contexts, and the rules by which a name becomes an assembly.
 * Guarantees:
 *  - A context holds one assembly for each simple name and culture, and a name that it has bound stays bound.
 *  - The order is: already bound; the context's Load method; the trusted list; satellite folders; the Resolving
 *    events; the AssemblyResolve event.
 *  - No lock is held during a callback. Of threads that race to load one assembly, all get the winner's.
 * Threads: any, in either mode. */
#pragma once

#include "base/vector.h"
#include "types/assembly.h"

struct LoadContext {
    Loader *loader;
    _Atomic uintptr_t managed_handle; /* the GC handle of its AssemblyLoadContext; 0 until that exists */
    Map loaded;                       /* the assemblies that it owns */
    Map bound;                        /* what other contexts have supplied for its requests */
    bool copies_files;                /* instead of mapping them, so that they may be overwritten */
};

typedef enum ResolveStep {
    RESOLVE_LOAD_METHOD,     /* AssemblyLoadContext.Load */
    RESOLVE_SATELLITE,       /* beside the parent assembly */
    RESOLVE_RESOLVING_EVENT, /* AssemblyLoadContext.Resolving */
    RESOLVE_DOMAIN_EVENT,    /* AppDomain.AssemblyResolve */
} ResolveStep;

typedef struct BindRequest {
    const AssemblyName *name;
    LoadContext *context;
    Assembly *requester; /* may be null */
} BindRequest;

/* How the binder reaches managed code. Both are MAY_GC and are called in either mode. */
typedef struct BinderCallbacks {
    /* Leaves `*found` null if the step has no answer. An answer goes through binder_keep_answer. */
    bool (*resolve)(ResolveStep step, const BindRequest *request, Assembly **found, Error *err);
    /* Once for each assembly but CoreLib, after it has become visible. */
    void (*loaded)(Assembly *assembly);
} BinderCallbacks;

/* Lists of paths joined by ':', as in the host's properties. They are copied; all but the first may be null. */
typedef struct BinderPaths {
    const char *trusted_assemblies; /* TRUSTED_PLATFORM_ASSEMBLIES; the first of each name wins */
    const char *resource_roots;     /* PLATFORM_RESOURCE_ROOTS */
    const char *app_paths;          /* APP_PATHS */
} BinderPaths;

/* Loads CoreLib, which must be on the trusted list. The spaces must have started. */
MUST_USE bool binder_start(const BinderPaths *paths, Error *err);
/* Until this is called, which is when managed code can run, the managed steps are skipped. */
void binder_set_callbacks(const BinderCallbacks *callbacks);

Assembly *binder_corelib(void);
LoadContext *binder_default_context(void);
LoadContext *binder_new_context(Loader *loader, uintptr_t managed_handle);

/* The context's own assembly of that simple name and culture, of any version, or null. */
Assembly *binder_find_loaded(const LoadContext *context, const AssemblyName *name);

/* Fails with ERR_FILE_NOT_FOUND if nothing has the name; the subject is the display name. */
MAY_GC Assembly *binder_bind(const BindRequest *request, Error *err);

/* For a resolver, before it lets go of the object that keeps `answer` alive. Fails if the asker may not use it. */
MUST_USE bool binder_keep_answer(const BindRequest *request, Assembly *answer, Error *err);

/* Both return the assembly that the context already has if it is the same build, and fail if it is another. */
MAY_GC Assembly *binder_load_file(LoadContext *context, const char *path, Error *err);
MAY_GC Assembly *binder_load_bytes(LoadContext *context, Bytes file, Error *err); /* copies the bytes */

/* An assembly that holds only <Module>, and that no name binds to. `loader` is the context's, or its own. */
MAY_GC Assembly *binder_define_dynamic(Loader *loader, LoadContext *context, const AssemblyName *name,
                                       const uint8_t mvid[16], uint32_t hash_algorithm, Error *err);

typedef VECTOR(Assembly *) AssemblyList;

uint32_t binder_assembly_count(void);
/* Also counts those that were unloaded since, so the same number means that none is new. */
uint32_t binder_admission_count(void);
/* Every assembly that is loaded, in the order of loading. The caller unpins the loader of each. */
AssemblyList binder_pin_assemblies(Arena *arena);

/* The assembly whose entry point the process runs, or null. The host sets it. */
void binder_set_entry_assembly(Assembly *assembly);
Assembly *binder_entry_assembly(void);
