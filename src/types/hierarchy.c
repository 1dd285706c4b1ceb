/* types/hierarchy.c: base classes and interface maps (ECMA-335 II.10.1, II.12). */
#include "base/limits.h"
#include "base/map.h"
#include "base/vector.h"
#include "types/interface_search.h"
#include "types/resolve.h"

enum { MOST_SCANNED_INTERFACES = 128 };

typedef struct InterfaceMap {
    Arena *arena;
    VECTOR(Type *) list;
    Map set; /* holds the start of the list, and catches up only once the list is too long to scan */
} InterfaceMap;

static bool check_parent(const Type *type, const Type *parent, Error *err)
{
    if (type_is_interface(parent))
        return type_load_error(type, err, "because the parent type is an interface");
    if (!parent->shape || token_row(parent->token) == MODULE_TYPE_ROW)
        return type_load_error(type, err, "because the parent type is not a class");
    if (type_is_sealed(parent))
        return type_load_error(type, err, "because the parent type is sealed");
    if (parent->table.depth == UINT16_MAX)
        return type_load_error(type, err, "because it has too many base classes");
    return true;
}

static bool find_parent(Type *type, Type **parent, Error *err)
{
    *parent = NULL;
    if (type_is_array(type)) {
        *parent = core_types.array;
        return true;
    }
    if (type_is_interface(type) || type == core_types.object)
        return true;
    Token extends = md_token(type_metadata(type), MD_TYPE_DEF_EXTENDS, token_row(type->token));
    if (token_is_nil(extends)) {
        if (token_row(type->token) != MODULE_TYPE_ROW)
            return type_load_error(type, err, "because the parent does not exist");
        return true;
    }
    GenericContext context = type_context(type);
    *parent = resolve_type_in(type->module, extends, &context, err);
    return *parent && check_parent(type, *parent, err);
}

bool hierarchy_load_bases(Type *type, Error *err)
{
    Type *parent;
    if (!find_parent(type, &parent, err) || (parent && !type_load(parent, LOAD_BASES, err)))
        return false;
    if (!load_begin_publishing(type, LOAD_BASES))
        return true;
    MethodTable *table = &type->table;
    if (parent) {
        table->parent = &parent->table;
        table->depth = parent->table.depth + 1;
        memcpy(table->display, parent->table.display, sizeof table->display);
        type->is_delegate = parent == core_types.multicast_delegate;
    }
    if (table->depth < DISPLAY_DEPTH)
        table->display[table->depth] = low_pointer(type);
    load_end_publishing(type, LOAD_BASES);
    return true;
}

const TypeList *hierarchy_declared_interfaces(Type *definition, Error *err)
{
    static const TypeList none;
    TypeList *list = definition->shape->declared_interfaces;
    if (list)
        return list;
    const Metadata *md = type_metadata(definition);
    MdRows rows = md_find_all(md, MD_INTERFACE_IMPL_CLASS, definition->token);
    if (!rows.count)
        return &none;
    list = loader_allocate(definition->loader, sizeof(TypeList) + rows.count * sizeof(Type *));
    *list = (TypeList){rows.count, (Type **)(list + 1)};
    GenericContext context = type_context(definition);
    for (uint32_t i = 0; i < rows.count; i++) {
        Token token = md_token(md, MD_INTERFACE_IMPL_INTERFACE, md_rows_at(rows, i));
        list->items[i] = resolve_type_in(definition->module, token, &context, err);
        if (!list->items[i])
            return NULL;
        if (!type_is_interface(list->items[i])) {
            type_load_error(definition, err, "because it attempts to implement a class as an interface");
            return NULL;
        }
    }
    return PUBLISH(&definition->shape->declared_interfaces, list);
}

static bool has_interface(InterfaceMap *map, const Type *interface)
{
    if (map->list.count <= MOST_SCANNED_INTERFACES)
        return types_contain(map->list.items, map->list.count, interface);
    for (uint32_t i = map->set.count; i < map->list.count; i++)
        map_put(map->arena, &map->set, (uintptr_t)map->list.items[i], map->list.items[i]);
    return map_get(&map->set, (uintptr_t)interface) != NULL;
}

/* Says whether it is new. */
static bool add_interface(InterfaceMap *map, Type *interface)
{
    if (has_interface(map, interface))
        return false;
    VECTOR_PUSH(map->arena, &map->list, interface);
    return true;
}

/* Adds what `type`'s definition has beyond its parent's, with `type`'s arguments. */
static bool add_from_definition(InterfaceMap *map, const Type *type, Error *err)
{
    Type *definition = type->definition;
    if (!type_load(definition, LOAD_INTERFACES, err))
        return false;
    GenericContext context = type_context(type);
    for (uint32_t i = interfaces_inherited_count(definition); i < definition->interface_count; i++) {
        Type *interface = type_substitute(definition->interfaces[i], &context, err);
        if (!interface)
            return false;
        add_interface(map, interface);
    }
    return true;
}

static bool add_declared(InterfaceMap *map, Type *definition, Error *err)
{
    const TypeList *declared = hierarchy_declared_interfaces(definition, err);
    if (!declared)
        return false;
    for (uint32_t i = 0; i < declared->count; i++) {
        /* One that is already there came with all that it requires. */
        if (add_interface(map, declared->items[i]) && !add_from_definition(map, declared->items[i], err))
            return false;
    }
    return true;
}

static bool build_interface_map(Arena *arena, Type *type, Error *err)
{
    const Type *parent = type_parent(type);
    uint32_t inherited = interfaces_inherited_count(type);
    /* The list starts full, so a push copies it. */
    InterfaceMap map = {.arena = arena, .list = {inherited ? parent->interfaces : NULL, inherited, inherited}};
    if (type->shape &&
        !(type->definition == type ? add_declared(&map, type, err) : add_from_definition(&map, type, err)))
        return false;
    uint32_t count = map.list.count;
    if (count > INTERFACE_LIMIT)
        return type_load_error(type, err, "because it has more than %d interfaces", INTERFACE_LIMIT);
    Type **interfaces =
        count > inherited ? loader_copy(type->loader, map.list.items, count * sizeof(Type *)) : map.list.items;
    if (load_begin_publishing(type, LOAD_INTERFACES)) {
        type->interfaces = interfaces;
        type->interface_count = count;
        if (count) { /* Nullable has none, and keeps its offsets in the same place */
            type->table.interfaces = (const MethodTable **)interfaces;
            type->table.interface_count = (uint16_t)count;
        }
        load_end_publishing(type, LOAD_INTERFACES);
    }
    return true;
}

bool hierarchy_load_interfaces(Type *type, Error *err)
{
    if (!type_load(type, LOAD_BASES, err))
        return false;
    if (type_parent(type) && !type_load(type_parent(type), LOAD_INTERFACES, err))
        return false;
    Arena scratch = arena_open();
    bool built = build_interface_map(&scratch, type, err);
    arena_close(&scratch);
    return built;
}
