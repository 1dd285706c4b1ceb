#include "interop/native_layout.h"

#include "interop/conversions.h"
#include "types/assembly.h"
#include "types/cast.h"

#include "interop/interop_known.def"

/* A class with a layout is embedded, so one that contains itself would have no end. */
enum { NESTING_LIMIT = 64 };

/* The search for one field's offset. */
typedef struct Wanted {
    const Field *field;
    uint32_t offset;
} Wanted;

static bool lay_out(Type *type, unsigned depth, NativeLayout *layout, Wanted *wanted, Error *err);

static bool has_declared_layout(const Type *type)
{
    return type->token && !type_is_descriptor(type) &&
           (type->attributes & TYPE_ATTR_LAYOUT_MASK) != TYPE_ATTR_AUTO_LAYOUT;
}

static NativeLayout scalar_layout(uint32_t size, bool is_blittable)
{
    return (NativeLayout){size, size, is_blittable};
}

static bool value_layout(Type *type, ValueDirectives directives, unsigned depth, NativeLayout *layout, Error *err)
{
    if (!type_load(type, LOAD_BASES, err))
        return false;
    if (directives.native_type == NATIVE_FIXED_STRING && type == core_types.string) {
        *layout = scalar_layout(directives.is_unicode ? 2 : 1, false);
        layout->size *= directives.fixed_count;
        return true;
    }
    if (directives.native_type == NATIVE_FIXED_ARRAY && type_is_vector(type)) {
        if (!value_layout(type->target, directives_of_element(directives), depth, layout, err))
            return false;
        layout->size *= directives.fixed_count;
        layout->is_blittable = false;
        return true;
    }
    if (type->storage == STORAGE_STRUCT || (type_is_reference(type) && has_declared_layout(type))) {
        bool has_layout = lay_out(type, depth + 1, layout, NULL, err);
        layout->is_blittable &= type->is_value_type;
        return has_layout;
    }
    if (type_is_array(type) || cast_derives_from(type, known_type(&TYPE_SAFE_HANDLE))) {
        *layout = scalar_layout(sizeof(void *), false);
        return true;
    }
    Conversion conversion;
    if (!conversion_choose(type, directives, &conversion, err))
        return false;
    *layout = scalar_layout(conversion.native->size, conversion.kind == CONVERT_NOTHING);
    return true;
}

static bool place_fields(Type *type, unsigned depth, NativeLayout *layout, Wanted *wanted, Error *err)
{
    const Metadata *md = &type->module->md;
    uint32_t packing = md_cell(md, MD_CLASS_LAYOUT_PACKING, md_find(md, MD_CLASS_LAYOUT_PARENT, type->token));
    uint32_t inherited = layout->size;
    for (uint32_t i = 0; i < type->instance_field_count; i++) {
        Field *field = type->instance_fields[i];
        Type *member_type = field_type(field, err);
        NativeLayout member = {0};
        if (!member_type || !value_layout(member_type, directives_of_field(field), depth, &member, err))
            return false;
        uint32_t alignment = packing ? MIN(member.alignment, packing) : member.alignment;
        uint32_t offset = (uint32_t)align_up(layout->size, alignment);
        if (type->has_explicit_layout)
            offset = inherited + md_cell(md, MD_FIELD_LAYOUT_OFFSET, md_find(md, MD_FIELD_LAYOUT_FIELD, field->token));
        if (wanted && wanted->field == field)
            wanted->offset = offset;
        layout->size = MAX(layout->size, offset + member.size * MAX(type->inline_array_length, 1));
        layout->alignment = MAX(layout->alignment, alignment);
        layout->is_blittable &= member.is_blittable && (type->is_value_type || offset == field->offset);
    }
    return true;
}

static bool lay_out(Type *type, unsigned depth, NativeLayout *layout, Wanted *wanted, Error *err)
{
    *layout = (NativeLayout){.alignment = 1, .is_blittable = true};
    if (!type_load(type, LOAD_BASES, err) || !type_load(type, LOAD_LAYOUT, err))
        return false;
    if (!has_declared_layout(type) || type->is_open || depth > NESTING_LIMIT)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Type '%s' has no native layout.", type->name);
    Type *parent = type_parent(type);
    if (!type->is_value_type && parent != core_types.object && !lay_out(parent, depth + 1, layout, NULL, err))
        return false;
    uint32_t inherited = layout->size;
    if (!place_fields(type, depth, layout, wanted, err))
        return false;
    const Metadata *md = &type->module->md;
    uint32_t declared = md_cell(md, MD_CLASS_LAYOUT_SIZE, md_find(md, MD_CLASS_LAYOUT_PARENT, type->token));
    if (declared)
        layout->size = MAX(layout->size, inherited + declared);
    else
        layout->size = MAX((uint32_t)align_up(layout->size, layout->alignment), 1);
    /* This covers the types that are aligned beyond their fields, such as Int128. */
    if (layout->is_blittable && type->is_value_type) {
        *layout = (NativeLayout){type->size, type->alignment, true};
        if (wanted)
            wanted->offset = wanted->field->offset;
    }
    return true;
}

bool native_layout(Type *type, NativeLayout *layout, Error *err)
{
    if (type_is_primitive(type) || type->element == ELEMENT_PTR || type->element == ELEMENT_FNPTR)
        return value_layout(type, (ValueDirectives){0}, 0, layout, err);
    return lay_out(type, 0, layout, NULL, err);
}

bool native_layout_offset(Field *field, uint32_t *offset, Error *err)
{
    NativeLayout layout;
    Wanted wanted = {.field = field};
    bool has_layout = lay_out(field->owner, 0, &layout, &wanted, err);
    *offset = wanted.offset;
    return has_layout;
}
