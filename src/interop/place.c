#include "interop/place.h"

IlPlace place_local(IlLocal local)
{
    return (IlPlace){.base = PLACE_OF_LOCAL, .index = local.index};
}

IlPlace place_argument(uint32_t index)
{
    return (IlPlace){.base = PLACE_OF_ARGUMENT, .index = index};
}

IlPlace place_through(IlPlace variable, uint32_t offset)
{
    ASSERT(!variable.is_indirect);
    return (IlPlace){variable.base, variable.index, true, offset};
}

static IlLocal local_of(IlPlace place)
{
    return (IlLocal){(uint16_t)place.index};
}

static bool is_plain_local(IlPlace place)
{
    return place.base == PLACE_OF_LOCAL && !place.is_indirect;
}

static void load_variable(IlBuilder *il, IlPlace place)
{
    if (place.base == PLACE_OF_LOCAL)
        il_load(il, local_of(place));
    else
        il_load_argument(il, place.index);
}

void place_address(IlBuilder *il, IlPlace place)
{
    if (place.base == PLACE_NOWHERE) {
        il_load_pointer(il, NULL);
    } else if (place.is_indirect) {
        load_variable(il, place);
        il_load_int(il, (int32_t)place.offset);
        il_op(il, IL_ADD);
    } else if (place.base == PLACE_OF_LOCAL) {
        il_address(il, local_of(place));
    } else {
        il_argument_address(il, place.index);
    }
}

void place_load(IlBuilder *il, IlPlace place, Type *type)
{
    if (!place.is_indirect) {
        load_variable(il, place);
        return;
    }
    place_address(il, place);
    il_type(il, IL_LDOBJ, type);
}

void place_begin_store(IlBuilder *il, IlPlace place)
{
    if (!is_plain_local(place))
        place_address(il, place);
}

void place_end_store(IlBuilder *il, IlPlace place, Type *type)
{
    if (is_plain_local(place))
        il_store(il, local_of(place));
    else
        il_type(il, IL_STOBJ, type);
}

Type *place_byref_to(Type *type)
{
    Error err;
    Type *byref = type_byref_to(type, &err);
    ASSERT(byref);
    return byref;
}
