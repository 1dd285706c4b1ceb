#include "types/interface_search.h"

#include "types/member_index.h"

static void add_interface(IndexBuilder *builder, const Type *interface)
{
    member_index_add(builder, type_identity_hash(interface));
    if (interface->definition != interface)
        member_index_add(builder, type_identity_hash(interface->definition));
}

static Type *interface_at(const MemberList *list, uint32_t position)
{
    return ((Type *const *)list->items)[position];
}

static void add_itself(IndexBuilder *builder, const MemberList *list, uint32_t position)
{
    add_interface(builder, interface_at(list, position));
}

static void add_substituted(IndexBuilder *builder, const MemberList *list, uint32_t position)
{
    Error ignored;
    error_clear(&ignored);
    GenericContext context = type_context(list->type);
    const Type *interface = type_substitute(interface_at(list, position), &context, &ignored);
    if (interface)
        add_interface(builder, interface);
    else
        member_index_add(builder, NO_HASH);
}

/* An interface has the defaults of its own methods. For those that it requires, it needs a MethodImpl. */
static void add_supplied(IndexBuilder *builder, const MemberList *list, uint32_t position)
{
    Type *interface = interface_at(list, position);
    add_interface(builder, interface);
    if (!md_find(type_metadata(interface), MD_METHOD_IMPL_CLASS, interface->token))
        return;
    Error ignored;
    error_clear(&ignored);
    if (!type_load(interface, LOAD_INTERFACES, &ignored)) {
        member_index_add(builder, NO_HASH);
        return;
    }
    for (uint32_t i = 0; i < interface->interface_count; i++)
        add_interface(builder, interface->interfaces[i]);
}

static MdRows find(MemberList list, const Type *wanted)
{
    return member_candidates_by_identity(&list, type_identity_hash(wanted));
}

static bool is_among(Type *const *interfaces, MdRows candidates, const Type *interface)
{
    for (uint32_t i = 0; i < candidates.count; i++) {
        if (interfaces[md_rows_at(candidates, i)] == interface)
            return true;
    }
    return false;
}

bool interfaces_include(Type *type, const Type *interface)
{
    return is_among(type->interfaces, interfaces_matching(type, interface), interface);
}

bool interfaces_declared_include(Type *definition, const TypeList *declared, const Type *interface)
{
    MemberList list = {LIST_DECLARED_INTERFACES, definition, declared->items, declared->count, add_itself};
    return is_among(declared->items, find(list, interface), interface);
}

MdRows interfaces_matching(Type *type, const Type *wanted)
{
    return find((MemberList){LIST_INTERFACES, type, type->interfaces, type->interface_count, add_itself}, wanted);
}

MdRows interfaces_open_matching(Type *type, const Type *wanted)
{
    const Type *open = type->definition;
    if (open == type)
        return interfaces_matching(type, wanted);
    return find((MemberList){LIST_OPEN_INTERFACES, type, open->interfaces, open->interface_count, add_substituted},
                wanted);
}

MdRows interfaces_supplying(Type *type, const Type *wanted)
{
    uint32_t inherited = interfaces_inherited_count(type);
    uint32_t count = type->interface_count - inherited;
    if (!count)
        return (MdRows){0};
    return find((MemberList){LIST_DEFAULT_SUPPLIERS, type, type->interfaces + inherited, count, add_supplied}, wanted);
}
