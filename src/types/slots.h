/* types/slots.h: the virtual slots of a definition, and how its interfaces map onto them. Private to src/types.
 * A class has at most one ancestor of each definition, so a slot names its method by definition and index, and one
 * table serves every instantiation. */
#pragma once

#include "types/dispatch.h"
#include "types/internal.h"

typedef struct MethodRef {
    LowPointer owner; /* a definition */
    uint32_t index;
} MethodRef;

typedef struct VirtualSlot {
    MethodRef declaration; /* the most derived method whose own slot this is */
    MethodRef implementation;
    uint32_t name_hash;
    uint32_t source; /* the own slot of the implementation */
} VirtualSlot;

typedef struct SlotTable {
    uint32_t count;
    VirtualSlot *slots;
    /* Null in a small table. For each hash of a name modulo `count`, the last slot with it; then for each slot, the one
     * before it with the same. A chain ends in NO_SLOT. */
    const uint16_t *name_chains;
    uint16_t *method_slots; /* by method index; NO_SLOT if not virtual. Null if no method is virtual. */
} SlotTable;

static inline Type *method_ref_owner(MethodRef ref)
{
    return low_pointer_target(ref.owner);
}

static inline uint32_t method_ref_attributes(MethodRef ref)
{
    const Type *owner = method_ref_owner(ref);
    return md_cell(type_metadata(owner), MD_METHOD_DEF_FLAGS, md_rows_at(owner->shape->methods, ref.index));
}

const SlotTable *slots_of(Type *type, Error *err);

/* A method to look for among the slots, with its signature as the searching definition sees it. */
typedef struct SlotQuery {
    const char *name;
    uint32_t name_hash;
    SignatureView signature;
    bool public_only;
    bool declared_only; /* by the searching definition itself */
} SlotQuery;

/* Finds the most derived match among those of `definition`'s `slots` that `table`, its own or its parent's, has. */
Answer slots_find(Type *definition, const VirtualSlot *slots, const SlotTable *table, const SlotQuery *query,
                  uint32_t *slot, Error *err);

/* implementations.c: these take a non-generic method or a generic definition, on an exact interface. */

/* What a class or one of its bases supplies for an interface method. The result is on an ancestor of `type`, and for
 * an instance method is still to be dispatched through its slot. */
Answer implementations_in_classes(Type *type, Method *declared, Method **found, Error *err);
/* The most specific body in the interfaces of `type`, which may be abstract. Fails if several tie. */
Answer implementations_in_interfaces(Type *type, Method *declared, Method **found, Error *err);
/* Fails with TypeLoadException if a concrete class leaves a method without a body. */
bool implementations_validate(Type *definition, Error *err);
