/* types/placement.h: putting fields side by side, for instances and for static blocks alike. Private to src/types.
 * Nothing is written to a Field until placement_commit, so a layout that fails or loses a race leaves no trace. */
#pragma once

#include "base/vector.h"
#include "types/internal.h"

typedef struct PlacedField {
    Field *field;
    const Type *value_type; /* null unless the field holds a struct */
    uint64_t offset;
    uint32_t size;
    uint8_t alignment;
    uint8_t storage;
    bool is_placed;
} PlacedField;

typedef VECTOR(SlotRun) RunVector;

/* Start one as `Placement placement = {.arena = arena, .alignment = 1}`. */
typedef struct Placement {
    Arena *arena;
    VECTOR(PlacedField) fields;
    uint64_t end; /* of the last byte in use */
    uint8_t alignment;
    bool has_references;
    bool has_byref_like; /* a byref, or a byref-like struct */
} Placement;

/* Measures the field, laying out its type if that is a value type. */
MUST_USE bool placement_add(Placement *placement, Field *field, Error *err);
void placement_put(Placement *placement, PlacedField *field, uint64_t offset);
/* From `end` on, in the order of declaration, with no alignment above `packing`. */
void placement_in_order(Placement *placement, uint32_t packing);
/* From `end` on: references, then scalars from wide to narrow, then structs. */
void placement_compactly(Placement *placement);
void placement_commit(const Placement *placement);

/* Where a field has pointers of one kind, STORAGE_REFERENCE or STORAGE_BYREF. */
bool placed_field_has_pointer_at(const PlacedField *field, Storage kind, uint64_t offset);
void placement_collect(const Placement *placement, Storage kind, RunVector *runs);

void runs_add(Arena *arena, RunVector *runs, uint32_t offset, uint32_t count);
void runs_add_map(Arena *arena, RunVector *runs, const SlotMap *map, uint32_t offset);
/* Sorts and merges the runs. Null if there are none. */
const SlotMap *runs_finish(Loader *loader, RunVector *runs);
