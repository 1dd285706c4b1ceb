/* The assemblies and bindings that saved code rests on. The compiler reads base classes, fields and signatures far
 * beyond what its code names, but only ever by following AssemblyRef rows from there. */
#include "image/identity.h"
#include "image/writing.h"
#include "types/binder.h"

#include <string.h>

/* A file that is rewritten in place changes under its mapping, so the code may have come from either version. */
static bool has_changed(Module *module)
{
    return module->assembly->path && image_file_fingerprint(module->assembly->path) != image_fingerprint(module);
}

/* An image holds one module of the same contents, since a reader could not tell two apart. */
static uint32_t add_assembly(Writer *writer, Module *module)
{
    uint64_t fingerprint = image_fingerprint(module);
    uint32_t twin;
    if (!fingerprint || number_find(&writer->fingerprints, fingerprint, &twin) ||
        (writer->admits && !writer->admits(module)) || has_changed(module))
        return NOT_SAVED;
    const char *name = module->assembly->name.name;
    ImageAssembly assembly = {.fingerprint = fingerprint, .name = write_list(writer, name, strlen(name) + 1)};
    VECTOR_PUSH(writer->arena, &writer->assemblies, assembly);
    VECTOR_PUSH(writer->arena, &writer->assembly_modules, module);
    return number_keep(writer, &writer->fingerprints, fingerprint, writer->assemblies.count - 1);
}

uint32_t write_assembly(Writer *writer, Module *module)
{
    uint32_t number;
    if (number_find(&writer->modules, (uintptr_t)module, &number))
        return number;
    return number_keep(writer, &writer->modules, (uintptr_t)module, add_assembly(writer, module));
}

static bool is_plain(const BoundReference *binding)
{
    AssemblyName name = assembly_name_read(&binding->module->md, token_make(MD_ASSEMBLY_REF, binding->row));
    const Assembly *target = binding->target;
    return binding->module->assembly->context == binder_default_context() &&
           target->context == binder_default_context() && assembly_name_same_slot(&target->name, &name) &&
           assembly_name_version_satisfies(&target->name, &name);
}

static uint32_t write_binding(Writer *writer, const BoundReference *logged)
{
    uint32_t number;
    if (number_find(&writer->logged_bindings, (uintptr_t)logged, &number))
        return number;
    ImageBinding binding = {write_assembly(writer, logged->module), logged->row,
                            write_assembly(writer, logged->target->module), is_plain(logged)};
    number = binding.source == NOT_SAVED || binding.target == NOT_SAVED ? NOT_SAVED : writer->bindings.count;
    if (number != NOT_SAVED)
        VECTOR_PUSH(writer->arena, &writer->bindings, binding);
    return number_keep(writer, &writer->logged_bindings, (uintptr_t)logged, number);
}

static bool gather_bindings(Writer *writer, Arena *scratch, Module *root, uint32_t binding_count, Words *bindings)
{
    VECTOR(const Module *) reached = {0};
    Map seen = {0};
    VECTOR_PUSH(scratch, &reached, root);
    map_put(scratch, &seen, (uintptr_t)root, root);
    for (uint32_t next = 0; next < reached.count; next++) {
        for (const BoundReference *logged = writer->log.items; logged < writer->log.items + binding_count; logged++) {
            if (logged->module != reached.items[next])
                continue;
            uint32_t number = write_binding(writer, logged);
            Module *target = logged->target->module;
            if (number == NOT_SAVED)
                return false;
            VECTOR_PUSH(scratch, bindings, number);
            if (!map_get(&seen, (uintptr_t)target))
                VECTOR_PUSH(scratch, &reached, target);
            map_put(scratch, &seen, (uintptr_t)target, target);
        }
    }
    return true;
}

static uint32_t add_closure(Writer *writer, uint32_t root, uint32_t list)
{
    uint64_t key = (uint64_t)root << 32 | list;
    uint32_t number;
    if (number_find(&writer->roots_and_lists, key, &number))
        return number;
    VECTOR_PUSH(writer->arena, &writer->closures, (ImageClosure){root, list});
    return number_keep(writer, &writer->roots_and_lists, key, writer->closures.count - 1);
}

uint32_t write_closure(Writer *writer, uint32_t root, uint32_t binding_count)
{
    uint64_t key = (uint64_t)root << 32 | binding_count;
    uint32_t number;
    if (number_find(&writer->roots_and_counts, key, &number))
        return number;
    Arena scratch = arena_open();
    Words bindings = {0};
    number = NOT_SAVED;
    if (gather_bindings(writer, &scratch, writer->assembly_modules.items[root], binding_count, &bindings))
        number = add_closure(writer, root, write_list(writer, bindings.items, bindings.count * sizeof(uint32_t)));
    arena_close(&scratch);
    return number_keep(writer, &writer->roots_and_counts, key, number);
}
