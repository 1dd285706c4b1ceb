#include "jit/shapes.h"

#include "base/map.h"
#include "jit/ir/lanes.h"
#include "os/cpu.h"
#include "types/assembly.h"
#include "types/field.h"
#include "types/known.h"
#include "types/loader.h"

#include <stdlib.h>
#include <string.h>

typedef struct PieceList {
    uint32_t count; /* may pass the capacity, which means "too many" */
    IrPiece items[IR_MAX_PIECES];
} PieceList;

static bool is_full(const PieceList *list)
{
    return list->count > IR_MAX_PIECES;
}

static void add_piece(PieceList *list, uint32_t offset, IrType type)
{
    if (list->count < IR_MAX_PIECES)
        list->items[list->count] = (IrPiece){offset, type};
    list->count++;
}

static bool map_has_slot(const SlotMap *map, uint32_t offset)
{
    for (uint32_t i = 0; map && i < map->run_count; i++) {
        if (offset - map->runs[i].offset < map->runs[i].count * 8)
            return true;
    }
    return false;
}

static IrType widest_integer(uint32_t size)
{
    if (size >= 8)
        return TY_I64;
    if (size >= 4)
        return TY_I32;
    return size >= 2 ? TY_U16 : TY_U8;
}

/* Covers every byte, for memory whose fields do not tell the whole story. `type` may be null. */
static void add_chunks(PieceList *list, const Type *type, uint32_t size, uint32_t base)
{
    for (uint32_t offset = 0; offset < size && !is_full(list);) {
        IrType chunk = widest_integer(size - offset);
        if (type && map_has_slot(type->table.references, offset))
            chunk = TY_REF;
        else if (type && map_has_slot(type->byrefs, offset))
            chunk = TY_BYREF;
        add_piece(list, base + offset, chunk);
        offset += ir_type_size(chunk);
    }
}

/* How many bytes of the type one vector register holds; 0 unless it is in jit/vector_types.def. */
static uint32_t vector_unit(const Type *type)
{
    static const struct {
        const char *name_space;
        const char *name;
        uint32_t most;
    } rows[] = {
#define VECTOR_TYPE(...) {__VA_ARGS__},
#include "jit/vector_types.def"
#undef VECTOR_TYPE
    };
    size_t first = target_narrowest_vector_size > rows[0].most;
    for (size_t i = first; type->module == core_types.module && i < COUNT_OF(rows); i++) {
        if (strcmp(type->name, rows[i].name) == 0 && strcmp(type->name_space, rows[i].name_space) == 0)
            return MIN(rows[i].most, MIN(type->size, cpu_vector_register_size()));
    }
    return 0;
}

static void add_vector_pieces(PieceList *list, uint32_t size, uint32_t unit, uint32_t base)
{
    for (uint32_t offset = 0; offset < size; offset += unit) {
        IrType floats = size - offset == sizeof(float) ? TY_F32 : TY_F64;
        add_piece(list, base + offset, unit > sizeof(double) ? ir_vector_type(unit) : floats);
    }
}

static void add_struct(PieceList *list, const Type *type, uint32_t base);

static void add_field(PieceList *list, const Field *field, uint32_t offset)
{
    if (field->storage == STORAGE_STRUCT)
        add_struct(list, field->type, offset);
    else
        add_piece(list, offset, shape_access(field->storage));
}

static void add_struct(PieceList *list, const Type *type, uint32_t base)
{
    uint32_t unit = vector_unit(type);
    if (unit) {
        add_vector_pieces(list, type->size, unit, base);
        return;
    }
    if (type->has_explicit_layout || type->has_explicit_size || type->instance_field_count == 0) {
        add_chunks(list, type, type->size, base);
        return;
    }
    for (uint32_t i = 0; i < type->inline_array_length && !is_full(list); i++)
        add_field(list, type->instance_fields[0], base + i * (type->size / type->inline_array_length));
    for (uint32_t i = 0; !type->inline_array_length && i < type->instance_field_count && !is_full(list); i++)
        add_field(list, type->instance_fields[i], base + type->instance_fields[i]->offset);
}

static int compare_pieces(const void *first, const void *second)
{
    return (int)(((const IrPiece *)first)->offset - ((const IrPiece *)second)->offset);
}

static int compare_slots(const void *first, const void *second)
{
    return *(const FrameSlot *)first - *(const FrameSlot *)second;
}

static uint32_t count_slots(const SlotMap *map)
{
    uint32_t count = 0;
    for (uint32_t i = 0; map && i < map->run_count; i++)
        count += map->runs[i].count;
    return count;
}

static FrameSlot *add_slots(FrameSlot *next, const SlotMap *map, SlotKind kind)
{
    for (uint32_t i = 0; map && i < map->run_count; i++) {
        for (uint32_t k = 0; k < map->runs[i].count; k++)
            *next++ = frame_slot((int32_t)(map->runs[i].offset + k * 8), kind);
    }
    return next;
}

static IrShape *build_shape(const Type *type)
{
    PieceList list = {0};
    add_struct(&list, type, 0);
    if (is_full(&list)) {
        list.count = 0;
        add_chunks(&list, type, type->size, 0);
    }
    IrShape *shape = LOADER_NEW(type->loader, IrShape);
    shape->size = type->size;
    shape->alignment = type->alignment;
    if (!is_full(&list)) {
        qsort(list.items, list.count, sizeof(IrPiece), compare_pieces);
        shape->piece_count = list.count;
        shape->pieces = loader_copy(type->loader, list.items, list.count * sizeof(IrPiece));
    }
    shape->pointer_count = count_slots(type->table.references) + count_slots(type->byrefs);
    if (shape->pointer_count) {
        FrameSlot *pointers = LOADER_ARRAY(type->loader, FrameSlot, shape->pointer_count);
        add_slots(add_slots(pointers, type->table.references, SLOT_REFERENCE), type->byrefs, SLOT_BYREF);
        qsort(pointers, shape->pointer_count, sizeof(FrameSlot), compare_slots);
        shape->pointers = pointers;
    }
    return shape;
}

const IrShape *shape_of(Type *type, Error *err)
{
    if (type->storage == STORAGE_VOID) {
        error_set(err, ERR_INVALID_PROGRAM, "A value cannot have the type System.Void.");
        return NULL;
    }
    if (type->storage != STORAGE_STRUCT)
        return ir_scalar_shape(shape_scalar(type));
    Loader *loader = type->loader;
    Map *shapes = &loader->maps[LOADER_SHAPES];
    IrShape *shape = map_get(shapes, (uintptr_t)type);
    if (shape)
        return shape;
    /* A struct that is never boxed is validated nowhere else. */
    if (!type_load(type, module_is_prechecked(type->module) ? LOAD_LAYOUT : LOAD_FULL, err))
        return NULL;
    IrShape *fresh = build_shape(type);
    loader_lock(loader);
    shape = map_get(shapes, (uintptr_t)type);
    if (!shape)
        map_put(&loader->tables, shapes, (uintptr_t)type, fresh);
    loader_unlock(loader);
    return shape ? shape : fresh;
}

const IrShape *shape_of_bytes(Arena *arena, uint32_t size)
{
    PieceList list = {0};
    add_chunks(&list, NULL, size, 0);
    IrShape *shape = ARENA_NEW(arena, IrShape);
    shape->size = size;
    shape->alignment = 8;
    if (!is_full(&list)) {
        shape->piece_count = list.count;
        shape->pieces = arena_copy(arena, list.items, list.count * sizeof(IrPiece));
    }
    return shape;
}
