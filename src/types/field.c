#include "metadata/attributes.h"
#include "types/internal.h"

uint32_t type_field_count(const Type *type)
{
    return type->shape ? type->shape->fields.count : 0;
}

static FieldKind kind_of(const Field *field)
{
    if (!(field->attributes & FIELD_ATTR_STATIC))
        return FIELD_KIND_INSTANCE;
    if (field->attributes & FIELD_ATTR_LITERAL)
        return FIELD_KIND_LITERAL;
    if (field->attributes & FIELD_ATTR_HAS_RVA)
        return FIELD_KIND_RVA;
    if (field->owner->definition != field->owner)
        return field_definition(field)->kind;
    bool is_per_thread =
        md_find_attribute(type_metadata(field->owner), field->token, CORE_NAME_SYSTEM, CORE_NAME_THREAD_STATIC, NULL);
    return is_per_thread ? FIELD_KIND_THREAD_STATIC : FIELD_KIND_STATIC;
}

Field *type_field_at(Type *type, uint32_t index)
{
    ASSERT(index < type_field_count(type));
    _Atomic(Field *) *fields = type->fields;
    if (UNLIKELY(!fields)) {
        fields = LOADER_ARRAY(type->loader, _Atomic(Field *), type_field_count(type));
        fields = PUBLISH(&type->fields, fields);
    }
    Field *field = fields[index];
    if (LIKELY(field))
        return field;
    const Metadata *md = type_metadata(type);
    uint32_t row = md_rows_at(type->shape->fields, index);
    field = LOADER_NEW(type->loader, Field);
    field->owner = type;
    field->name = md_string(md, MD_FIELD_NAME, row);
    field->token = token_make(MD_FIELD, row);
    field->index = index;
    field->attributes = (uint16_t)md_cell(md, MD_FIELD_FLAGS, row);
    field->kind = kind_of(field);
    return PUBLISH(&fields[index], field);
}

Field *type_find_field(Type *type, const char *name)
{
    for (uint32_t i = 0; i < type_field_count(type); i++) {
        if (strcmp(md_string(type_metadata(type), MD_FIELD_NAME, md_rows_at(type->shape->fields, i)), name) == 0)
            return type_field_at(type, i);
    }
    return NULL;
}

Field *field_on(Type *owner, const Field *field)
{
    ASSERT(owner->shape == field->owner->shape);
    return type_field_at(owner, field->index);
}

Field *field_definition(const Field *field)
{
    return type_field_at(field->owner->definition, field->index);
}

Bytes field_signature_blob(const Field *field)
{
    return md_blob(type_metadata(field->owner), MD_FIELD_SIGNATURE, token_row(field->token));
}

bool field_is_read_only(const Field *field)
{
    return field->attributes & FIELD_ATTR_INIT_ONLY;
}

Type *field_type(Field *field, Error *err)
{
    Type *type = field->type;
    if (LIKELY(type))
        return type;
    SignatureScope scope = {.module = field->owner->module, .generics = type_context(field->owner)};
    type = signature_decode_field(&scope, field_signature_blob(field), err);
    if (!type)
        return NULL;
    field->type = type;
    return type;
}

/* The type of a field that lies in no block. */
static Type *load_unplaced(Field *field, Error *err)
{
    Type *type = field_type(field, err);
    if (!type || (type->is_value_type && !type_load(type, LOAD_LAYOUT, err)))
        return NULL;
    field->storage = type->storage;
    return type;
}

bool field_load(Field *field, Error *err)
{
    switch (field->kind) {
    case FIELD_KIND_INSTANCE:
        return type_load(field->owner, LOAD_LAYOUT, err);
    case FIELD_KIND_STATIC:
    case FIELD_KIND_THREAD_STATIC:
        return type_load(field->owner, LOAD_STATICS, err);
    default:
        return load_unplaced(field, err) != NULL;
    }
}

void *field_rva_data(Field *field, Error *err)
{
    const Type *type = load_unplaced(field, err);
    if (!type)
        return NULL;
    if (type_holds_pointers(type)) {
        type_load_error(field->owner, err, "because the field '%s' has an RVA but holds references", field->name);
        return NULL;
    }
    return (void *)module_field_data(field->owner->module, token_row(field->token), type->size, err);
}
