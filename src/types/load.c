/* types/load.c: runs the steps of loading, catches those that depend on themselves, and makes the last of them. */
#include "types/internal.h"
#include "types/slots.h"

typedef struct PendingStep {
    const Type *type;
    LoadStep step;
    uint32_t depth;
    const struct PendingStep *outer;
} PendingStep;

static _Thread_local const PendingStep *pending_steps;

const PendingStep *load_swap_pending(const PendingStep *steps)
{
    const PendingStep *former = pending_steps;
    pending_steps = steps;
    return former;
}

bool load_begin_publishing(Type *type, LoadStep step)
{
    loader_lock(type->loader);
    if (!type_has_loaded(type, step))
        return true;
    loader_unlock(type->loader);
    return false;
}

void load_end_publishing(Type *type, LoadStep step)
{
    atomic_fetch_or_explicit(&type->loaded, step, memory_order_release);
    loader_unlock(type->loader);
}

/* The types whose MethodTables CoreLib reaches from this one's. */
static bool load_reachable(Type *type, Error *err)
{
    Type *parent = type_parent(type);
    Type *inner = type_is_array(type) ? type->target : type_nullable_argument(type);
    return (!parent || type_load(parent, LOAD_FULL, err)) && (!inner || type_load(inner, LOAD_FULL, err));
}

static uint32_t behaviour_flags(Type *type, const SlotTable *slots)
{
    uint32_t flags = 0;
    if (type->is_value_type)
        return type->storage == STORAGE_STRUCT && type_default_constructor(type) ? TABLE_HAS_DEFAULT_CONSTRUCTOR : 0;
    if (!type_parent(type)) /* Object, an interface or <Module> */
        return 0;
    if (method_ref_owner(slots->slots[special_types.finalize_slot].implementation) != core_types.object)
        flags |= TABLE_HAS_FINALIZER;
    if (types_contain(type->interfaces, type->interface_count, special_types.dynamic_castable))
        flags |= TABLE_DYNAMIC_CASTABLE;
    return flags;
}

static bool load_full(Type *type, Error *err)
{
    if (!type_load(type, LOAD_INTERFACES, err) || !type_load(type, LOAD_LAYOUT, err) || !load_reachable(type, err))
        return false;
    const SlotTable *slots = slots_of(type, err);
    if (!slots || !validation_check(type, err) || (type->shape && !implementations_validate(type->definition, err)))
        return false;
    uint32_t flags = behaviour_flags(type, slots);
    if (load_begin_publishing(type, LOAD_FULL)) {
        type->table.flags |= flags;
        if (type_ancestor(type, special_types.critical_finalizer))
            type->table.traits |= TRAIT_CRITICAL_FINALIZER;
        if (type == special_types.weak_reference || type->definition == special_types.typed_weak_reference)
            type->table.traits |= TRAIT_WEAK_REFERENCE;
        load_end_publishing(type, LOAD_FULL);
    }
    return true;
}

static bool run_step(Type *type, LoadStep step, Error *err)
{
    switch (step) {
    case LOAD_BASES:
        return hierarchy_load_bases(type, err);
    case LOAD_INTERFACES:
        return hierarchy_load_interfaces(type, err);
    case LOAD_LAYOUT:
        return layout_load(type, err);
    case LOAD_STATICS:
        return static_layout_load(type, err);
    case LOAD_FULL:
        return load_full(type, err);
    }
    UNREACHABLE();
}

static bool is_circular(const PendingStep *step)
{
    for (const PendingStep *outer = step->outer; outer; outer = outer->outer) {
        if (outer->type == step->type && outer->step == step->step)
            return true;
    }
    return false;
}

bool type_load_slow(Type *type, LoadStep step, Error *err)
{
    /* Callers may ask for several steps at once. */
    LoadStep lowest = (LoadStep)(step & -step);
    if (lowest != step)
        return type_load(type, lowest, err) && type_load(type, (LoadStep)(step - lowest), err);
    PendingStep pending = {type, step, pending_steps ? pending_steps->depth + 1 : 0, pending_steps};
    if (is_circular(&pending))
        return type_load_error(type, err, "because it has a recursive definition");
    /* A type that expands for ever, as S<T> holding S<S<T>> does, stops here. */
    if (pending.depth > LOAD_DEPTH_LIMIT)
        return type_load_error(type->definition, err,
                               "because its definition is recursive, or needs a chain of more than %d other types",
                               LOAD_DEPTH_LIMIT);
    pending_steps = &pending;
    bool loaded = run_step(type, step, err);
    pending_steps = pending.outer;
    return loaded;
}
