/* types/interface_search.h: finding interfaces among those of a type, however many it has. Private to src/types.
 * `wanted` is an exact interface, or a generic definition, which stands for all its instantiations. Positions are
 * candidates, as in types/member_index.h. The type, or for the open ones its definition, has LOAD_INTERFACES. */
#pragma once

#include "types/internal.h"

bool interfaces_include(Type *type, const Type *interface);
/* `declared` is what hierarchy_declared_interfaces gave for the definition. */
bool interfaces_declared_include(Type *definition, const TypeList *declared, const Type *interface);

/* Positions in the type's own map. */
MdRows interfaces_matching(Type *type, const Type *wanted);
/* Positions in its definition's map, of those that may become `wanted` with the type's arguments. */
MdRows interfaces_open_matching(Type *type, const Type *wanted);
/* Positions after the inherited part of its map, of those that may hold a default for a method of `wanted`. */
MAY_GC MdRows interfaces_supplying(Type *type, const Type *wanted);

static inline uint32_t interfaces_inherited_count(const Type *type)
{
    return type_parent(type) ? type_parent(type)->interface_count : 0;
}
