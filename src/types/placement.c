#include "types/placement.h"

#include <stdlib.h>

/* How a field is held, if its signature tells without naming a type; else STORAGE_VOID. */
static Storage storage_from_signature(const Field *field)
{
    BlobReader reader = blob_reader(field_signature_blob(field));
    blob_u8(&reader);
    blob_skip_modifiers(&reader);
    switch (blob_u8(&reader)) {
    case ELEMENT_CLASS:
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        return STORAGE_REFERENCE;
    case ELEMENT_GENERICINST:
        return blob_peek(&reader) == ELEMENT_CLASS ? STORAGE_REFERENCE : STORAGE_VOID;
    case ELEMENT_BYREF:
        return STORAGE_BYREF;
    case ELEMENT_PTR:
    case ELEMENT_FNPTR:
        return STORAGE_NATIVE;
    default:
        return STORAGE_VOID;
    }
}

static bool measure_by_type(PlacedField *placed, Error *err)
{
    Field *field = placed->field;
    Type *type = field_type(field, err);
    if (!type)
        return false;
    if (type->storage == STORAGE_VOID)
        return type_load_error(field->owner, err, "because the field '%s' is of type System.Void", field->name);
    /* The only field of a primitive is of its own type. */
    if (type->is_value_type && !(type == field->owner && type_is_primitive(type)) && !type_load(type, LOAD_LAYOUT, err))
        return false;
    placed->storage = type->storage;
    placed->size = type->size;
    placed->alignment = type->alignment;
    placed->value_type = type->storage == STORAGE_STRUCT ? type : NULL;
    return true;
}

bool placement_add(Placement *placement, Field *field, Error *err)
{
    PlacedField placed = {
        .field = field, .size = POINTER_SIZE, .alignment = POINTER_SIZE, .storage = storage_from_signature(field)};
    if (placed.storage == STORAGE_VOID && !measure_by_type(&placed, err))
        return false;
    const Type *inner = placed.value_type;
    placement->has_references |= placed.storage == STORAGE_REFERENCE || (inner && inner->table.references);
    placement->has_byref_like |= placed.storage == STORAGE_BYREF || (inner && inner->is_byref_like);
    VECTOR_PUSH(placement->arena, &placement->fields, placed);
    return true;
}

void placement_put(Placement *placement, PlacedField *field, uint64_t offset)
{
    field->offset = offset;
    field->is_placed = true;
    placement->end = MAX(placement->end, offset + field->size);
}

static void append(Placement *placement, PlacedField *field, uint8_t alignment)
{
    placement->alignment = MAX(placement->alignment, alignment);
    placement_put(placement, field, align_up(placement->end, alignment));
}

void placement_in_order(Placement *placement, uint32_t packing)
{
    VECTOR_EACH(field, &placement->fields) {
        bool holds_pointers = field->storage == STORAGE_BYREF || field->storage == STORAGE_REFERENCE ||
                              (field->value_type && type_holds_pointers(field->value_type));
        uint32_t limit = holds_pointers ? MAX(packing, POINTER_SIZE) : packing;
        append(placement, field, (uint8_t)MIN(field->alignment, limit));
    }
}

/* Uses the padding after a base class's last field. */
static void fill_gap(Placement *placement)
{
    for (uint32_t size = 1; size < POINTER_SIZE; size *= 2) {
        VECTOR_EACH(field, &placement->fields) {
            if (placement->end % POINTER_SIZE == 0)
                return;
            if (!field->value_type && field->size == size && (placement->end & size))
                append(placement, field, field->alignment);
        }
    }
}

void placement_compactly(Placement *placement)
{
    fill_gap(placement);
    VECTOR_EACH(field, &placement->fields) {
        if (field->storage == STORAGE_REFERENCE)
            append(placement, field, field->alignment);
    }
    for (uint32_t size = POINTER_SIZE; size > 0; size /= 2) {
        VECTOR_EACH(field, &placement->fields) {
            if (!field->is_placed && !field->value_type && field->size == size)
                append(placement, field, field->alignment);
        }
    }
    VECTOR_EACH(field, &placement->fields) {
        if (!field->is_placed)
            append(placement, field, field->alignment);
    }
}

void placement_commit(const Placement *placement)
{
    VECTOR_EACH(placed, &placement->fields) {
        placed->field->offset = (uint32_t)placed->offset;
        placed->field->storage = placed->storage;
    }
}

static const SlotMap *inner_map(const PlacedField *field, Storage kind)
{
    if (!field->value_type)
        return NULL;
    return kind == STORAGE_REFERENCE ? field->value_type->table.references : field->value_type->byrefs;
}

bool placed_field_has_pointer_at(const PlacedField *field, Storage kind, uint64_t offset)
{
    if (field->storage == kind)
        return field->offset == offset;
    const SlotMap *map = inner_map(field, kind);
    for (uint32_t i = 0; map && i < map->run_count; i++) {
        uint64_t start = field->offset + map->runs[i].offset;
        if (offset >= start && offset < start + (uint64_t)map->runs[i].count * POINTER_SIZE)
            return true;
    }
    return false;
}

void placement_collect(const Placement *placement, Storage kind, RunVector *runs)
{
    VECTOR_EACH(field, &placement->fields) {
        if (field->storage == kind)
            runs_add(placement->arena, runs, (uint32_t)field->offset, 1);
        else
            runs_add_map(placement->arena, runs, inner_map(field, kind), (uint32_t)field->offset);
    }
}

static uint32_t run_end(const SlotRun *run)
{
    return run->offset + run->count * POINTER_SIZE;
}

void runs_add(Arena *arena, RunVector *runs, uint32_t offset, uint32_t count)
{
    if (runs->count && run_end(&runs->items[runs->count - 1]) == offset)
        runs->items[runs->count - 1].count += count;
    else
        VECTOR_PUSH(arena, runs, (SlotRun){offset, count});
}

void runs_add_map(Arena *arena, RunVector *runs, const SlotMap *map, uint32_t offset)
{
    for (uint32_t i = 0; map && i < map->run_count; i++)
        runs_add(arena, runs, offset + map->runs[i].offset, map->runs[i].count);
}

static int compare_runs(const void *first, const void *second)
{
    return (int)((const SlotRun *)first)->offset - (int)((const SlotRun *)second)->offset;
}

const SlotMap *runs_finish(Loader *loader, RunVector *runs)
{
    if (!runs->count)
        return NULL;
    qsort(runs->items, runs->count, sizeof(SlotRun), compare_runs);
    SlotMap *map = loader_allocate(loader, sizeof(SlotMap) + runs->count * sizeof(SlotRun));
    VECTOR_EACH(run, runs) {
        SlotRun *last = map->run_count ? &map->runs[map->run_count - 1] : NULL;
        if (last && run->offset <= run_end(last))
            last->count = (MAX(run_end(last), run_end(run)) - last->offset) / POINTER_SIZE;
        else
            map->runs[map->run_count++] = *run;
    }
    return map;
}
