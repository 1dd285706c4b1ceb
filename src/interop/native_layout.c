#include "interop/native_layout.h"

#include "types/assembly.h"
#include "types/loader.h"
#include "types/names.h"

#include "interop/interop_known.def"

/* A class with a layout is embedded, so one that contains itself would have no end. */
enum { NESTING_LIMIT = 64 };
enum { REGISTER_BYTES = 16, SIZE_LIMIT = 0x7FFFFFF0 };

const char native_layout_automatic_refusal[] =
    "Structures marked with [StructLayout(LayoutKind.Auto)] cannot be marshaled.";
const char native_layout_generic_refusal[] = "Non-blittable generic types cannot be marshaled.";
const char native_layout_int128_refusal[] = "System.Int128 and System.UInt128 cannot be passed by value to unmanaged.";

static _Thread_local unsigned nesting;

bool native_layout_is_declared(const Type *type)
{
    return type->token && !type_is_descriptor(type) && !type_is_array(type) &&
           (type->attributes & TYPE_ATTR_LAYOUT_MASK) != TYPE_ATTR_AUTO_LAYOUT;
}

static bool is_one_of(const Type *type, KnownType *const *known, size_t count)
{
    for (size_t i = 0; i < count && type->module == core_types.module; i++) {
        if (type->definition == known_type(known[i]))
            return true;
    }
    return false;
}

static uint32_t class_layout_cell(const Type *type, MdColumn column)
{
    const Metadata *md = &type->module->md;
    return md_cell(md, column, md_find(md, MD_CLASS_LAYOUT_PARENT, type->token));
}

static uint8_t scalars_of(const Conversion *conversion)
{
    if (conversion->layout)
        return conversion->layout->scalars;
    if (conversion->native && conversion->native->storage == STORAGE_R4)
        return SCALARS_FLOAT;
    return conversion->native && conversion->native->storage == STORAGE_R8 ? SCALARS_DOUBLE : SCALARS_INTEGER;
}

/* Notes which register classes `size` bytes at `offset` need, when they are filled with values of one conversion. */
static void classify(NativeLayout *layout, const Conversion *conversion, uint64_t offset, uint64_t size)
{
    while (conversion->element)
        conversion = conversion->element;
    const NativeLayout *inner = conversion->layout;
    bool is_float = scalars_of(conversion) != SCALARS_INTEGER;
    uint32_t bytes = (1U << MIN(conversion->size, REGISTER_BYTES)) - 1;
    layout->has_misaligned_field |= offset % conversion->alignment || (inner && inner->has_misaligned_field);
    layout->scalars |= scalars_of(conversion);
    layout->holds_int128 |= inner && inner->holds_int128;
    for (uint64_t at = offset; at < MIN(offset + size, REGISTER_BYTES); at += conversion->size) {
        layout->integer_bytes |= (uint16_t)((inner ? inner->integer_bytes : is_float ? 0 : bytes) << at);
        layout->float_bytes |= (uint16_t)((inner ? inner->float_bytes : is_float ? bytes : 0) << at);
    }
}

static bool place_field(NativeLayout *layout, NativeField *member, Error *err)
{
    const Type *type = layout->type;
    const Metadata *md = &type->module->md;
    Type *declared = field_type(member->field, err);
    if (!declared || !conversion_choose(declared, directives_of_field(member->field), &member->conversion, err))
        return false;
    uint32_t packing = class_layout_cell(type, MD_CLASS_LAYOUT_PACKING);
    uint32_t alignment = packing ? MIN(member->conversion.alignment, packing) : member->conversion.alignment;
    uint64_t offset = align_up(layout->size, alignment);
    if (type->has_explicit_layout) {
        offset = md_cell(md, MD_FIELD_LAYOUT_OFFSET, md_find(md, MD_FIELD_LAYOUT_FIELD, member->field->token));
        offset += layout->parent ? layout->parent->size : 0;
    }
    uint64_t size = (uint64_t)member->conversion.size * MAX(type->inline_array_length, 1);
    if (offset + size > SIZE_LIMIT)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "The structure is too large.");
    member->offset = (uint32_t)offset;
    layout->size = MAX(layout->size, (uint32_t)(offset + size));
    layout->alignment = MAX(layout->alignment, alignment);
    layout->is_blittable &=
        conversion_keeps_bits(&member->conversion) && (type->is_value_type || offset == member->field->offset);
    bool is_fixed_buffer = type->has_explicit_size && layout->field_count == 1;
    classify(layout, &member->conversion, offset, is_fixed_buffer ? type->instance_bytes : size);
    return true;
}

static void refuse_field(NativeLayout *layout, const Field *field, Error *err)
{
    Arena arena = arena_open();
    const char *text = arena_format(&arena, "Cannot marshal field '%s' of type '%s': %s", field->name,
                                    names_type(&arena, layout->type), err->message);
    layout->refusal = loader_string(layout->type->loader, text);
    arena_close(&arena);
    error_clear(err);
}

static bool place_fields(NativeLayout *layout, Error *err)
{
    Type *type = layout->type;
    layout->field_count = type->instance_field_count;
    layout->fields = LOADER_ARRAY(type->loader, NativeField, layout->field_count);
    for (uint32_t i = 0; i < layout->field_count && !layout->refusal; i++) {
        layout->fields[i].field = type->instance_fields[i];
        if (place_field(layout, &layout->fields[i], err))
            continue;
        if (err->kind != ERR_MARSHAL_DIRECTIVE)
            return false;
        refuse_field(layout, type->instance_fields[i], err);
    }
    return true;
}

/* A base class without fields takes no room. */
static bool inherit(NativeLayout *layout, Error *err)
{
    Type *base = type_parent(layout->type);
    if (layout->type->is_value_type || !base || base == core_types.object)
        return true;
    const NativeLayout *parent = native_layout(base, err);
    if (!parent || !(parent->integer_bytes || parent->float_bytes || parent->size > 1 || parent->refusal))
        return parent;
    Type *type = layout->type;
    *layout = *parent;
    layout->type = type;
    layout->parent = parent;
    layout->stub = NULL;
    return true;
}

static void finish(NativeLayout *layout)
{
    static KnownType *const vectors[] = {&TYPE_VECTOR, &TYPE_VECTOR_64, &TYPE_VECTOR_128, &TYPE_VECTOR_256,
                                         &TYPE_VECTOR_512};
    static KnownType *const wide_integers[] = {&TYPE_INT_128, &TYPE_SIXTEEN_BYTES};
    const Type *type = layout->type;
    layout->is_vector = type->argument_count && is_one_of(type, vectors, COUNT_OF(vectors));
    layout->holds_int128 |= is_one_of(type, wide_integers, COUNT_OF(wide_integers));
    uint32_t declared = class_layout_cell(type, MD_CLASS_LAYOUT_SIZE);
    if (layout->is_blittable && type->is_value_type) { /* some are aligned beyond their fields, as Int128 is */
        layout->size = type->size;
        layout->alignment = type->alignment;
        for (uint32_t i = 0; i < layout->field_count && !layout->refusal; i++)
            layout->fields[i].offset = layout->fields[i].field->offset;
    } else if (declared) {
        layout->size = MAX(layout->size, (layout->parent ? layout->parent->size : 0) + declared);
    } else {
        layout->size = MAX((uint32_t)align_up(layout->size, layout->alignment), 1);
    }
}

static bool lay_out(NativeLayout *layout, Error *err)
{
    Type *type = layout->type;
    if (!type_load(type, LOAD_BASES, err) || !type_load(type, LOAD_LAYOUT, err))
        return false;
    if (!native_layout_is_declared(type) || type->is_open)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "%s", native_layout_automatic_refusal);
    if (nesting > NESTING_LIMIT)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Its native layout contains itself.");
    if (!inherit(layout, err) || !place_fields(layout, err))
        return false;
    finish(layout);
    return true;
}

const NativeLayout *native_layout(Type *type, Error *err)
{
    const NativeLayout *known = type->native_layout;
    if (known)
        return known;
    NativeLayout layout = {.type = type, .alignment = 1, .is_blittable = true};
    nesting++;
    bool has_layout = lay_out(&layout, err);
    nesting--;
    if (!has_layout)
        return NULL;
    const NativeLayout *made = loader_copy(type->loader, &layout, sizeof layout);
    return atomic_compare_exchange_strong(&type->native_layout, &known, made) ? made : known;
}

const NativeLayout *native_layout_usable(Type *type, Error *err)
{
    const NativeLayout *layout = native_layout(type, err);
    if (!layout || !layout->refusal)
        return layout;
    error_set(err, ERR_TYPE_LOAD, "%s", layout->refusal);
    return NULL;
}

/* Stand-ins are nested pairs of numbers. */

static Type *pair_of(Type *first, Type *second, Error *err)
{
    if (!first || !second)
        return NULL;
    Type *pair = type_instantiate(known_type(&TYPE_PAIR), (Type *[]){first, second}, 2, err);
    return pair && type_load(pair, LOAD_FULL, err) ? pair : NULL;
}

static Type *repeated(Type *unit, uint32_t count, Error *err)
{
    if (count == 1)
        return unit;
    Type *half = repeated(unit, count / 2, err);
    Type *even = pair_of(half, half, err);
    return count % 2 ? pair_of(even, unit, err) : even;
}

Type *native_layout_stand_in(const NativeLayout *layout, Error *err)
{
    ElementType parts[NATIVE_MOST_PARTS];
    unsigned count = native_layout_parts(layout, parts);
    if (count) {
        Type *whole = type_primitive(parts[0]);
        for (unsigned i = 1; i < count; i++)
            whole = pair_of(whole, type_primitive(parts[i]), err);
        return whole;
    }
    static const uint8_t units[] = {ELEMENT_I8, ELEMENT_I4, ELEMENT_I2, ELEMENT_I1};
    const uint8_t *unit = units;
    while (layout->size % type_primitive(*unit)->size)
        unit++;
    return repeated(type_primitive(*unit), layout->size / type_primitive(*unit)->size, err);
}
