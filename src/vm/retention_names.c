#include "vm/retention_names.h"

#include "types/names.h"
#include "vm/safepoint.h"
#include "vm/stack_walk.h"

#include <inttypes.h>

typedef VECTOR(Type *) Types;

/* No loader ends while the world is stopped, so the pins are not needed. */
static AssemblyList list_assemblies(Arena *arena)
{
    AssemblyList assemblies = binder_pin_assemblies(arena);
    VECTOR_EACH(assembly, &assemblies)
        loader_unpin((*assembly)->loader);
    return assemblies;
}

const char *retention_name_loader(Arena *arena, const Loader *loader)
{
    Text names = {.arena = arena};
    AssemblyList assemblies = list_assemblies(arena);
    VECTOR_EACH(assembly, &assemblies) {
        if ((*assembly)->loader == loader)
            text_format(&names, "%s%s", names.length ? ", " : "", (*assembly)->name.name);
    }
    return names.length ? text_string(&names) : "a loader without assemblies";
}

/* Fields */

static bool covers(const Field *field, size_t offset)
{
    const Type *type = field->type;
    if (field->storage == STORAGE_STRUCT)
        return type && offset - field->offset < type->size;
    return field->storage == STORAGE_REFERENCE && offset == field->offset;
}

/* Adds the names of the fields that lead to `offset` in the data of `type`, each after a dot. */
static void add_fields(Text *text, const Type *type, size_t offset)
{
    if (type->inline_array_length)
        offset %= type->size / type->inline_array_length;
    for (; type; type = type_parent(type)) {
        for (uint32_t index = 0; index < type->instance_field_count; index++) {
            const Field *field = type->instance_fields[index];
            if (!covers(field, offset))
                continue;
            text_format(text, ".%s", field->name);
            if (field->storage == STORAGE_STRUCT)
                add_fields(text, field->type, offset - field->offset);
            return;
        }
    }
}

const char *retention_name_member(Arena *arena, const Object *holder, const void *slot)
{
    const Type *type = type_of(holder);
    Text fields = {.arena = arena};
    if (!type_is_array(type)) {
        add_fields(&fields, type, (size_t)((const uint8_t *)slot - object_data(holder)));
        return fields.length ? arena_format(arena, "field %s", text_string(&fields) + 1) : "a field";
    }
    size_t offset = (size_t)((const uint8_t *)slot - array_data((const Array *)holder));
    size_t stride = type->table.flags & TABLE_ELEMENT_SIZE_MASK;
    if (type->target->is_value_type)
        add_fields(&fields, type->target, offset % stride);
    return arena_format(arena, "element [%zu]%s", offset / stride, text_string(&fields));
}

/* Statics */

static void add_if_it_has_statics(Arena *arena, Types *types, Type *type)
{
    if (type && type_has_loaded(type, LOAD_STATICS) && type->table.state)
        VECTOR_PUSH(arena, types, type);
}

static void add_instances(Arena *arena, Types *types, Loader *loader)
{
    loader_lock(loader);
    uint32_t cursor = 0;
    for (Type *type; (type = map_next(&loader->maps[LOADER_TYPE_INSTANCES], &cursor));)
        add_if_it_has_statics(arena, types, type);
    loader_unlock(loader);
}

/* Nothing leads from a block of statics back to its type, so all types are searched. */
static Types list_types_with_statics(Arena *arena)
{
    Types types = {0};
    Map seen_loaders = {0};
    AssemblyList assemblies = list_assemblies(arena);
    VECTOR_EACH(assembly, &assemblies) {
        Module *module = (*assembly)->module;
        for (uint32_t row = 1; !module->dynamic && row <= md_row_count(&module->md, MD_TYPE_DEF); row++)
            add_if_it_has_statics(arena, &types, module->type_defs[row]);
        if (!map_get(&seen_loaders, (uintptr_t)module->loader))
            add_instances(arena, &types, module->loader);
        map_put(arena, &seen_loaders, (uintptr_t)module->loader, module);
    }
    return types;
}

/* Null unless `slot` is in `block`, which holds the type's fields of that kind. */
static const char *name_in_block(Arena *arena, Type *type, FieldKind kind, const uint8_t *block, const void *slot)
{
    size_t offset = (uintptr_t)slot - (uintptr_t)block;
    if (!block || offset >= (kind == FIELD_KIND_STATIC ? type->statics : type->thread_statics)->size)
        return NULL;
    for (uint32_t index = 0; index < type_field_count(type); index++) {
        const Field *field = type_field_at(type, index);
        if (field->kind != kind || !covers(field, offset))
            continue;
        Text text = {.arena = arena};
        text_format(&text, "%sstatic field %s.%s", kind == FIELD_KIND_STATIC ? "" : "thread-", names_type(arena, type),
                    field->name);
        if (field->storage == STORAGE_STRUCT)
            add_fields(&text, field->type, offset - field->offset);
        return text_string(&text);
    }
    return NULL;
}

static const char *name_thread(Arena *arena, const Thread *thread)
{
    const char *number = arena_format(arena, "thread %" PRId32, thread->mutator.managed_id);
    return thread->name[0] ? arena_format(arena, "%s (%s)", number, thread->name) : number;
}

static const char *name_thread_static(Arena *arena, Type *type, const void *slot)
{
    uint32_t index = type->table.state->thread_statics_index;
    THREAD_EACH(thread) {
        const uint8_t *block = index ? thread->mutator.thread_statics[index] : NULL;
        const char *name = name_in_block(arena, type, FIELD_KIND_THREAD_STATIC, block, slot);
        if (name)
            return arena_format(arena, "%s of %s", name, name_thread(arena, thread));
    }
    return NULL;
}

const char *retention_name_static(Arena *arena, const void *slot)
{
    Types types = list_types_with_statics(arena);
    VECTOR_EACH(type, &types) {
        const char *name = name_in_block(arena, *type, FIELD_KIND_STATIC, (*type)->table.state->statics, slot);
        if (!name)
            name = name_thread_static(arena, *type, slot);
        if (name)
            return name;
    }
    return NULL;
}

/* Threads */

/* A frame reports the key of its code's loader, and its variables, which lie below its frame pointer. */
static const char *name_on_stack(Arena *arena, const Thread *thread, const void *slot)
{
    bool is_variable = (uintptr_t)slot >= thread->stack.low && (uintptr_t)slot < thread->stack.high;
    for (StackWalk walk = stack_walk_open(thread); stack_walk_next(&walk);) {
        if (!walk.code)
            continue;
        const Lifetime *lifetime = lifetime_at(walk.code);
        LogicalFrame frame = {0};
        for (InlineWalk inlined = inline_walk_open(walk.code, walk.pc); inline_walk_next(&inlined, &frame);)
            continue;
        if (frame.method && lifetime && slot == &lifetime->key)
            return arena_format(arena, "%s, which is running %s", name_thread(arena, thread),
                                names_method(arena, frame.method));
        if (frame.method && is_variable && slot < (const void *)walk.frame)
            return arena_format(arena, "a variable of %s on %s", names_method(arena, frame.method),
                                name_thread(arena, thread));
    }
    return is_variable ? arena_format(arena, "the stack of %s", name_thread(arena, thread)) : NULL;
}

const char *retention_name_thread_root(Arena *arena, const void *slot)
{
    THREAD_EACH(thread) {
        const char *name = slot == &thread->object ? name_thread(arena, thread) : name_on_stack(arena, thread, slot);
        if (name)
            return name;
    }
    const char *name = retention_name_static(arena, slot);
    return name ? name : "a call into the runtime that has not returned";
}
