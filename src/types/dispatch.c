#include "types/dispatch.h"

#include "types/names.h"
#include "types/slots.h"

bool type_slot_count(Type *type, uint32_t *count, Error *err)
{
    const SlotTable *table = slots_of(type, err);
    if (table)
        *count = table->count;
    return table != NULL;
}

static const VirtualSlot *slot_at(Type *type, uint32_t slot, Error *err)
{
    const SlotTable *table = slots_of(type, err);
    if (!table || !type_load(type, LOAD_BASES, err))
        return NULL;
    if (slot >= table->count) {
        error_set(err, ERR_ARGUMENT, "The type '%s' has no virtual slot %u.", type->name, slot);
        return NULL;
    }
    return &table->slots[slot];
}

static Method *exact_method(Type *type, MethodRef method)
{
    return type_method_at(type_ancestor(type, method_ref_owner(method)), method.index);
}

Method *type_slot_method(Type *type, uint32_t slot, Error *err)
{
    const VirtualSlot *entry = slot_at(type, slot, err);
    return entry ? exact_method(type, entry->implementation) : NULL;
}

Method *type_slot_declaration(Type *type, uint32_t slot, Error *err)
{
    const VirtualSlot *entry = slot_at(type, slot, err);
    return entry ? exact_method(type, entry->declaration) : NULL;
}

bool method_slot(Method *method, uint32_t *slot, Error *err)
{
    *slot = NO_SLOT;
    if (!method_is_virtual(method))
        return true;
    const SlotTable *table = slots_of(method->owner, err);
    if (table && table->method_slots)
        *slot = table->method_slots[method->index];
    return table != NULL;
}

static Method *no_target(const Type *receiver, Method *declared, const char *reason, Error *err)
{
    Arena scratch = arena_open();
    error_set(err, ERR_ENTRY_POINT_NOT_FOUND, "Could not call method '%s' on type '%s' from assembly '%s' because %s.",
              names_method_with_parameters(&scratch, declared), names_type(&scratch, receiver),
              assembly_display_name(&scratch, type_assembly(receiver)), reason);
    arena_close(&scratch);
    return NULL;
}

static Method *resolve_in_class(Type *receiver, Method *declared, Error *err)
{
    uint32_t slot;
    if (!method_slot(declared, &slot, err))
        return NULL;
    if (slot == NO_SLOT)
        return declared;
    if (!type_ancestor(receiver, declared->owner->definition))
        return no_target(receiver, declared, "the type does not derive from the method's class", err);
    return type_slot_method(receiver, slot, err);
}

/* The helper's methods are generic over the interface's argument, not over the array's element type. */
static Method *resolve_in_vector(Type *receiver, Method *declared, Error *err)
{
    Method *helper = type_find_method(special_types.array_helper, declared->name, -1);
    if (!helper)
        return no_target(receiver, declared, "arrays do not implement it", err);
    return method_instantiate(helper, declared->owner->arguments, 1, err);
}

static Method *resolve_in_interface(Type *receiver, Method *declared, Error *err)
{
    Type *type = type_is_array(receiver) ? core_types.array : receiver;
    Method *found = NULL;
    Answer answer = ANSWER_NO;
    if (!type_is_descriptor(type)) {
        if (!type_is_interface(type))
            answer = implementations_in_classes(type, declared, &found, err);
        if (answer == ANSWER_NO)
            answer = implementations_in_interfaces(type, declared, &found, err);
    }
    if (answer != ANSWER_YES)
        return answer == ANSWER_NO ? no_target(receiver, declared, "the type does not implement it", err) : NULL;
    return type_is_interface(found->owner) ? found : resolve_in_class(type, found, err);
}

Method *dispatch_find(Type *receiver, Method *declared, Error *err)
{
    if (!method_is_virtual(declared))
        return declared;
    if (!type_load(receiver, LOAD_BASES, err))
        return NULL;
    Type *owner = declared->owner;
    if (type_is_vector(receiver) && core_types_is_array_interface(owner->definition))
        return resolve_in_vector(receiver, declared, err);
    Method *generic = method_on(owner, declared);
    Method *target = type_is_interface(owner) ? resolve_in_interface(receiver, generic, err)
                                              : resolve_in_class(receiver, generic, err);
    if (!target || method_is_generic_definition(declared))
        return target;
    return method_instantiate(target, declared->arguments, declared->argument_count, err);
}

Method *dispatch_resolve(Type *receiver, Method *declared, Error *err)
{
    Method *target = dispatch_find(receiver, declared, err);
    if (target && method_is_abstract(target))
        return no_target(receiver, declared, "the method does not have an implementation", err);
    return target;
}

Method *dispatch_constrained(Type *type, Method *declared, ConstrainedKind *kind, Error *err)
{
    *kind = CONSTRAINED_DIRECT;
    if (method_is_static(declared))
        return dispatch_resolve(type, declared, err);
    if (!type->is_value_type) {
        *kind = CONSTRAINED_DEREFERENCE;
        return declared;
    }
    Method *target = dispatch_resolve(type, declared, err);
    if (target && target->owner == type)
        return target;
    /* A call with no target, or several, fails when it runs, and the code around it may never let it. */
    if (!target && err->kind != ERR_ENTRY_POINT_NOT_FOUND && err->kind != ERR_AMBIGUOUS_IMPLEMENTATION)
        return NULL;
    error_clear(err);
    *kind = CONSTRAINED_BOX;
    return declared;
}
