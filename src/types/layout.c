/* types/layout.c: the size of instances and the offsets of their fields (ECMA-335 II.10.1.2, II.10.7).
 * Programs can observe the sizes of structs, so those follow .NET: sequential layout is honoured unless the type holds
 * references, and an automatic struct is padded as .NET pads it. */
#include "metadata/attributes.h"
#include "os/cpu.h"
#include "types/placement.h"

enum {
    DEFAULT_PACKING = 128,
    EMPTY_BASE_SIZE = BASE_SIZE_BIAS + OBJECT_DATA_OFFSET,
    STRING_BASE_SIZE = BASE_SIZE_BIAS + offsetof(String, characters) + sizeof(uint16_t),
    VECTOR_BASE_SIZE = BASE_SIZE_BIAS + ARRAY_DATA_OFFSET,
};

/* What a definition's metadata asks of its layout. */
typedef struct LayoutRules {
    uint32_t packing;
    uint32_t class_size;
    uint32_t inline_array_length;
    uint8_t least_alignment;
    bool is_inline_array;
    bool is_byref_like;
} LayoutRules;

typedef struct Layout {
    Type *type;
    const LayoutRules *rules;
    Placement placement;
    uint32_t inherited_bytes;
    bool is_explicit;
    bool is_auto;
    bool is_padded; /* by ClassSize */
    RunVector references;
    RunVector byrefs;
} Layout;

static uint8_t least_alignment(const Type *type)
{
    static const struct {
        const char *name_space;
        const char *name;
        uint8_t alignment;
    } rows[] = {
#define OVERALIGNED(name_space, name, alignment) {name_space, name, alignment},
#include "types/core_types.def"
    };
    for (size_t i = 0; type->module == core_types.module && i < COUNT_OF(rows); i++) {
        if (strcmp(type->name, rows[i].name) == 0 && strcmp(type->name_space, rows[i].name_space) == 0)
            return rows[i].alignment;
    }
    return 1;
}

static bool is_portable_vector(const Type *type)
{
    return type->module == core_types.module && strcmp(type->name, CORE_NAME_PORTABLE_VECTOR) == 0 &&
           strcmp(type->name_space, CORE_NAME_NUMERICS) == 0;
}

static void read_struct_rules(const Type *type, LayoutRules *rules)
{
    const Metadata *md = type_metadata(type);
    Bytes arguments;
    rules->least_alignment = least_alignment(type);
    if (is_portable_vector(type))
        rules->class_size = cpu_portable_vector_size();
    rules->is_byref_like = md_find_attribute(md, type->token, CORE_NAME_COMPILER_SERVICES, CORE_NAME_BYREF_LIKE, NULL);
    rules->is_inline_array =
        md_find_attribute(md, type->token, CORE_NAME_COMPILER_SERVICES, CORE_NAME_INLINE_ARRAY, &arguments);
    if (rules->is_inline_array && arguments.size >= sizeof(uint32_t))
        rules->inline_array_length = load_u32(arguments.data);
}

static const LayoutRules *rules_of(const Type *type)
{
    static const LayoutRules plain = {.packing = DEFAULT_PACKING, .least_alignment = 1};
    if (type->storage != STORAGE_STRUCT && !(type->attributes & TYPE_ATTR_LAYOUT_MASK))
        return &plain;
    LayoutRules *rules = type->shape->layout_rules;
    if (rules)
        return rules;
    rules = loader_copy(type->definition->loader, &plain, sizeof plain);
    const Metadata *md = type_metadata(type);
    uint32_t row = md_find(md, MD_CLASS_LAYOUT_PARENT, type->token);
    if (md_cell(md, MD_CLASS_LAYOUT_PACKING, row))
        rules->packing = md_cell(md, MD_CLASS_LAYOUT_PACKING, row);
    rules->class_size = md_cell(md, MD_CLASS_LAYOUT_SIZE, row);
    if (type->storage == STORAGE_STRUCT)
        read_struct_rules(type, rules);
    return PUBLISH(&type->shape->layout_rules, rules);
}

static bool measure_fields(Layout *layout, Error *err)
{
    Type *type = layout->type;
    const Metadata *md = type_metadata(type);
    for (uint32_t i = 0; i < type->shape->fields.count; i++) {
        if (md_cell(md, MD_FIELD_FLAGS, md_rows_at(type->shape->fields, i)) & FIELD_ATTR_STATIC)
            continue;
        if (!placement_add(&layout->placement, type_field_at(type, i), err))
            return false;
    }
    if (layout->placement.has_byref_like && !layout->rules->is_byref_like)
        return type_load_error(type, err, "because it is not ByRef-like but has a field that is");
    if (type_is_interface(type) && layout->placement.fields.count)
        return type_load_error(type, err, "because an interface cannot have instance fields");
    if (type_is_enum(type) && layout->placement.fields.count != 1)
        return type_load_error(type, err, "because an enum must have exactly one instance field");
    return true;
}

static bool place_explicitly(Layout *layout, Error *err)
{
    Placement *placement = &layout->placement;
    const Metadata *md = type_metadata(layout->type);
    if (layout->type->argument_count)
        return type_load_error(layout->type, err, "because generic types cannot have explicit layout");
    VECTOR_EACH(placed, &placement->fields) {
        uint32_t row = md_find(md, MD_FIELD_LAYOUT_FIELD, placed->field->token);
        if (!row)
            return type_load_error(layout->type, err, "because field '%s' was not given an explicit offset",
                                   placed->field->name);
        placement_put(placement, placed, (uint64_t)layout->inherited_bytes + md_cell(md, MD_FIELD_LAYOUT_OFFSET, row));
        placement->alignment = MAX(placement->alignment, MIN(placed->alignment, layout->rules->packing));
    }
    return true;
}

static bool is_pure_pointer_slot(const Placement *placement, Storage kind, uint32_t offset)
{
    VECTOR_EACH(field, &placement->fields) {
        bool overlaps = field->offset < offset + POINTER_SIZE && offset < field->offset + field->size;
        if (overlaps && !placed_field_has_pointer_at(field, kind, offset))
            return false;
    }
    return offset % POINTER_SIZE == 0;
}

static bool check_overlaps(const Layout *layout, const RunVector *runs, Storage kind, Error *err)
{
    VECTOR_EACH(run, runs) {
        for (uint32_t i = 0; i < run->count; i++) {
            uint32_t offset = run->offset + i * POINTER_SIZE;
            if (!is_pure_pointer_slot(&layout->placement, kind, offset))
                return type_load_error(layout->type, err,
                                       "because it contains an object field at offset %u that is incorrectly aligned "
                                       "or overlapped by a non-object field",
                                       offset);
        }
    }
    return true;
}

static void pad_automatic_struct(Placement *placement)
{
    if (placement->end <= POINTER_SIZE) {
        while (placement->alignment < placement->end)
            placement->alignment *= 2;
    } else {
        VECTOR_EACH(field, &placement->fields) {
            if (!field->value_type)
                placement->alignment = MAX(placement->alignment, POINTER_SIZE);
        }
    }
    placement->end = align_up(placement->end, placement->alignment);
}

/* A declared size is exact rather than rounded, unless the collector needs whole words. */
static void pad_declared_layout(Layout *layout)
{
    Placement *placement = &layout->placement;
    uint64_t natural_end = align_up(placement->end, placement->alignment);
    if (layout->rules->class_size) {
        layout->is_padded = (uint64_t)layout->inherited_bytes + layout->rules->class_size > placement->end;
        placement->end = MAX(placement->end, (uint64_t)layout->inherited_bytes + layout->rules->class_size);
    } else {
        placement->end = natural_end;
    }
    if (placement->has_references || placement->has_byref_like) {
        placement->alignment = MAX(placement->alignment, POINTER_SIZE);
        placement->end = align_up(placement->end, POINTER_SIZE);
    }
}

static bool keeps_declared_order(const Layout *layout)
{
    const Type *type = layout->type;
    if (type_nullable_argument(type))
        return true;
    const Type *parent = type_parent(type);
    return (type->attributes & TYPE_ATTR_LAYOUT_MASK) == TYPE_ATTR_SEQUENTIAL_LAYOUT &&
           !layout->placement.has_references && (type->is_value_type || !parent || !parent->table.references);
}

static bool place_fields(Layout *layout, Error *err)
{
    Placement *placement = &layout->placement;
    uint32_t packing = layout->rules->packing;
    if (packing > DEFAULT_PACKING || (packing & (packing - 1)))
        return type_load_error(layout->type, err, "because its packing size is not a power of two up to 128");
    layout->is_explicit = (layout->type->attributes & TYPE_ATTR_LAYOUT_MASK) == TYPE_ATTR_EXPLICIT_LAYOUT;
    layout->is_auto = !layout->is_explicit && !keeps_declared_order(layout);
    if (layout->is_auto) {
        placement_compactly(placement);
        if (layout->type->is_value_type)
            pad_automatic_struct(placement);
    } else {
        if (!layout->is_explicit)
            placement_in_order(placement, packing);
        else if (!place_explicitly(layout, err))
            return false;
        pad_declared_layout(layout);
    }
    if (layout->type->is_value_type && !placement->end)
        placement->end = 1;
    return true;
}

static void repeat_runs(Arena *arena, RunVector *runs, uint32_t stride, uint32_t count)
{
    if (runs->count == 1 && runs->items[0].count * POINTER_SIZE == stride) {
        runs->items[0].count *= count;
        return;
    }
    RunVector first = *runs;
    *runs = (RunVector){0};
    for (uint32_t i = 0; first.count && i < count; i++) {
        VECTOR_EACH(run, &first)
            runs_add(arena, runs, run->offset + i * stride, run->count);
    }
}

static bool repeat_inline_array(Layout *layout, Error *err)
{
    Placement *placement = &layout->placement;
    uint32_t length = layout->rules->inline_array_length;
    if ((int32_t)length <= 0 || placement->fields.count != 1 || layout->is_explicit || layout->rules->class_size)
        return type_load_error(layout->type, err,
                               "because an inline array needs a positive length, one field, and no explicit layout");
    uint32_t stride = placement->fields.items[0].size;
    placement->end = (uint64_t)stride * length;
    if (placement->end > FIELD_BYTES_LIMIT)
        return type_load_error(layout->type, err, "because it is too large");
    repeat_runs(placement->arena, &layout->references, stride, length);
    repeat_runs(placement->arena, &layout->byrefs, stride, length);
    return true;
}

static bool map_pointers(Layout *layout, Error *err)
{
    if (layout->placement.end > FIELD_BYTES_LIMIT)
        return type_load_error(layout->type, err, "because it is too large");
    placement_collect(&layout->placement, STORAGE_REFERENCE, &layout->references);
    placement_collect(&layout->placement, STORAGE_BYREF, &layout->byrefs);
    if (layout->is_explicit && (!check_overlaps(layout, &layout->references, STORAGE_REFERENCE, err) ||
                                !check_overlaps(layout, &layout->byrefs, STORAGE_BYREF, err)))
        return false;
    return !layout->rules->is_inline_array || repeat_inline_array(layout, err);
}

static void describe_nullable(Type *type, const PlacedField *value)
{
    type->table.nullable_value = (const MethodTable ***)&type->arguments;
    type->table.nullable.offset = (uint32_t)value->offset;
    type->table.nullable.size = value->size;
}

static void describe_instances(const Layout *layout)
{
    Type *type = layout->type;
    const Placement *placement = &layout->placement;
    type->instance_bytes = (uint32_t)placement->end;
    type->table.base_size = EMPTY_BASE_SIZE + (uint32_t)align_up(MAX(placement->end, 1), POINTER_SIZE);
    if (type->storage == STORAGE_STRUCT) {
        type->size = type->instance_bytes;
        type->alignment = MAX(placement->alignment, layout->rules->least_alignment);
    }
    type->is_byref_like = layout->rules->is_byref_like;
    type->inline_array_length = layout->rules->inline_array_length;
    type->has_explicit_layout = layout->is_explicit;
    type->has_explicit_size = layout->is_padded;
    type->has_auto_layout = layout->is_auto && !type_is_enum(type);
    VECTOR_EACH(field, &placement->fields)
        type->has_auto_layout |= field->value_type && field->value_type->has_auto_layout;
    type->table.flags |=
        (type->table.references ? TABLE_HAS_REFERENCES : 0) | (type->is_byref_like ? TABLE_BYREF_LIKE : 0);
    if (type_nullable_argument(type))
        describe_nullable(type, &placement->fields.items[1]);
    if (type == core_types.string) {
        type->table.base_size = STRING_BASE_SIZE;
        type->table.flags |= TABLE_HAS_ELEMENTS | sizeof(uint16_t);
    }
}

static void publish_layout(Layout *layout, const SlotMap *inherited_references)
{
    Type *type = layout->type;
    const SlotMap *references = inherited_references;
    if (layout->references.count) {
        runs_add_map(layout->placement.arena, &layout->references, inherited_references, 0);
        references = runs_finish(type->loader, &layout->references);
    }
    const SlotMap *byrefs = runs_finish(type->loader, &layout->byrefs);
    uint32_t count = layout->placement.fields.count;
    Field **fields = count ? LOADER_ARRAY(type->loader, Field *, count) : NULL;
    for (uint32_t i = 0; i < count; i++)
        fields[i] = layout->placement.fields.items[i].field;
    if (!load_begin_publishing(type, LOAD_LAYOUT))
        return;
    placement_commit(&layout->placement);
    type->instance_fields = fields;
    type->instance_field_count = count;
    type->table.references = references;
    type->byrefs = byrefs;
    describe_instances(layout);
    load_end_publishing(type, LOAD_LAYOUT);
}

static bool lay_out_fields(Arena *arena, Type *type, Error *err)
{
    Layout layout = {.type = type, .rules = rules_of(type), .placement = {.arena = arena, .alignment = 1}};
    Type *parent = NULL;
    if (!type->is_value_type) {
        if (!type_load(type, LOAD_BASES, err))
            return false;
        parent = type_parent(type);
        if (parent && !type_load(parent, LOAD_LAYOUT, err))
            return false;
        layout.inherited_bytes = parent ? parent->instance_bytes : 0;
        layout.placement.end = layout.inherited_bytes;
    }
    if (!measure_fields(&layout, err) || !place_fields(&layout, err) || !map_pointers(&layout, err))
        return false;
    publish_layout(&layout, parent ? parent->table.references : NULL);
    return true;
}

static bool lay_out_array(Arena *arena, Type *type, Error *err)
{
    Type *element = type->target;
    if (element->is_value_type && !type_load(element, LOAD_LAYOUT, err))
        return false;
    if (element->is_byref_like)
        return type_error(
            type, err, "Could not create array type '%s' from assembly '%s' because the element type is ByRef-like.");
    if (element->size > TABLE_ELEMENT_SIZE_MASK)
        return type_error(
            element, err,
            "Array of type '%s' from assembly '%s' cannot be created because base value type is too large.");
    RunVector single = {0};
    if (type_is_reference(element))
        runs_add(arena, &single, 0, 1);
    const SlotMap *references = element->is_value_type ? element->table.references : runs_finish(type->loader, &single);
    if (load_begin_publishing(type, LOAD_LAYOUT)) {
        type->table.base_size = VECTOR_BASE_SIZE + (type_is_vector(type) ? 0 : 2 * sizeof(int32_t) * type->rank);
        type->table.references = references;
        type->table.flags |= element->size | (references ? TABLE_HAS_REFERENCES : 0);
        load_end_publishing(type, LOAD_LAYOUT);
    }
    return true;
}

bool layout_load(Type *type, Error *err)
{
    Arena scratch = arena_open();
    bool loaded = type_is_array(type) ? lay_out_array(&scratch, type, err) : lay_out_fields(&scratch, type, err);
    arena_close(&scratch);
    return loaded;
}
