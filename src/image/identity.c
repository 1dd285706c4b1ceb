#include "image/identity.h"

#include "base/options.h"
#include "jit/switches.h"
#include "metadata/blob.h"
#include "os/cpu.h"
#include "types/assembly_file.h"

/* A hash of the sources, from cmake/identity.cmake. A build id would differ between the program and the library. */
extern const char build_identity[];

static Mutex lock;
static Arena storage;
static Map fingerprints;

uint64_t image_compatibility(void)
{
    uint64_t hash = hash_combine(hash_string(build_identity), image_fingerprint(core_types.module));
    hash = hash_combine(hash, cpu_features() & ~CPU_RARE_FEATURES);
    hash = hash_combine(hash, hash_string(jit_skipped_names()));
    hash = hash_combine(hash, options.shadow_stack == SHADOW_STACK_SOFTWARE);
    return hash_combine(hash, options.guard_calls);
}

static uint64_t fingerprint_of(const PeImage *image, const Metadata *md)
{
    if (!image->is_ready_to_run)
        return hash_bytes(image->file.data, image->file.size) | 1;
    return hash_combine(hash_bytes(md_guid(md, MD_MODULE_MVID, 1), MVID_SIZE), image->metadata.size) | 1;
}

uint64_t image_file_fingerprint(const char *path)
{
    Error ignored;
    error_clear(&ignored);
    AssemblyFile file;
    if (!assembly_file_open(&file, path, &ignored))
        return 0;
    uint64_t fingerprint = fingerprint_of(&file.image, &file.md);
    assembly_file_close(&file);
    return fingerprint;
}

uint64_t image_fingerprint(Module *module)
{
    if (module->dynamic || loader_is_collectible(module->loader))
        return 0;
    void *known = map_get(&fingerprints, (uintptr_t)module);
    if (LIKELY(known))
        return (uintptr_t)known;
    uint64_t fresh = fingerprint_of(&module->image, &module->md);
    mutex_lock(&lock);
    if (!fingerprints.count)
        storage = arena_open();
    if (!map_get(&fingerprints, (uintptr_t)module))
        map_put(&storage, &fingerprints, (uintptr_t)module, (void *)fresh);
    mutex_unlock(&lock);
    return (uintptr_t)map_get(&fingerprints, (uintptr_t)module);
}

static uint64_t add_types(uint64_t key, Type *const *types, uint32_t count);

static uint64_t add_type(uint64_t key, const Type *type)
{
    if (type->target && !type->is_value_type)
        return add_type(hash_combine(key, (uint64_t)type->element << 8 | type->rank), type->target);
    key = hash_combine(hash_combine(key, image_fingerprint(type->module)), type->token);
    return type->definition == type ? key : add_types(key, type->arguments, type->argument_count);
}

static uint64_t add_types(uint64_t key, Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        key = add_type(key, types[i]);
    return key;
}

uint64_t image_method_key(const Method *method)
{
    if (method->kind == METHOD_KIND_SYNTHETIC || !image_fingerprint(method->module) ||
        loader_is_collectible(method->loader))
        return 0;
    uint64_t key = add_types(add_type(0, method->owner), method->arguments, method->argument_count);
    key = hash_combine(key, method->index);
    return key | UINT64_C(1) << 63;
}
