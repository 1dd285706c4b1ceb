/* interop/place.h: where a stub keeps a value, so that one piece of IL serves arguments, fields and elements.
 * Threads: any, in either mode. */
#pragma once

#include "vm/il_builder.h"

typedef enum PlaceBase { PLACE_NOWHERE, PLACE_OF_LOCAL, PLACE_OF_ARGUMENT } PlaceBase;

/* A variable; or, if indirect, the memory at `offset` from the address that the variable holds. */
typedef struct IlPlace {
    PlaceBase base;
    uint32_t index;
    bool is_indirect;
    uint32_t offset;
} IlPlace;

IlPlace place_local(IlLocal local);
IlPlace place_argument(uint32_t index);
IlPlace place_through(IlPlace variable, uint32_t offset);

/* The address of PLACE_NOWHERE is null. */
void place_address(IlBuilder *il, IlPlace place);
void place_load(IlBuilder *il, IlPlace place, Type *type);
/* The value is pushed between these two. */
void place_begin_store(IlBuilder *il, IlPlace place);
void place_end_store(IlBuilder *il, IlPlace place, Type *type);

/* For a type that is known to allow a byref. */
Type *place_byref_to(Type *type);
