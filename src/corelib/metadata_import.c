/* corelib/metadata_import.c: MetadataImport's reading of single rows. Its scope is a `Metadata *`.
 * Results point into the module. CoreLib turns a negative status into BadImageFormatException. */
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "vm/assembly_objects.h"

typedef int32_t Status;

enum { STATUS_OK = 0, STATUS_BAD_TOKEN = -1, NO_COLUMN = MD_COLUMN_COUNT };

static Status status_of(bool succeeded)
{
    return succeeded ? STATUS_OK : STATUS_BAD_TOKEN;
}

static Status check_row(const Metadata *md, Token token, MdTable table)
{
    return status_of(token_table(token) == table && md_has_token(md, token));
}

static ConstArray blob_array(const Metadata *md, MdColumn column, uint32_t row)
{
    Bytes blob = md_blob(md, column, row);
    return (ConstArray){(int32_t)blob.size, blob.data};
}

static const Metadata *get_scope(const Object *module)
{
    return &module_from_object(module)->md;
}

static bool is_valid_token(const Metadata *md, Token token)
{
    Bytes units;
    return md_has_token(md, token) || (!token_is_nil(token) && md_user_string(md, token, &units));
}

static Status get_mvid(const Metadata *md, uint8_t mvid[16])
{
    memcpy(mvid, md_guid(md, MD_MODULE_MVID, 1), 16);
    return STATUS_OK;
}

static unsigned name_column(MdTable table)
{
    switch (table) {
    case MD_MODULE:
        return MD_MODULE_NAME;
    case MD_TYPE_DEF:
        return MD_TYPE_DEF_NAME;
    case MD_FIELD:
        return MD_FIELD_NAME;
    case MD_METHOD_DEF:
        return MD_METHOD_DEF_NAME;
    case MD_PARAM:
        return MD_PARAM_NAME;
    case MD_EVENT:
        return MD_EVENT_NAME;
    case MD_PROPERTY:
        return MD_PROPERTY_NAME;
    default:
        return NO_COLUMN;
    }
}

static Status get_name(const Metadata *md, Token token, const char **name)
{
    unsigned column = name_column(token_table(token));
    if (column == NO_COLUMN || !md_has_token(md, token))
        return STATUS_BAD_TOKEN;
    *name = md_string(md, column, token_row(token));
    return STATUS_OK;
}

static Status get_namespace(const Metadata *md, Token type, const char **name_space)
{
    const char *name;
    return status_of(md_type_name(md, type, name_space, &name));
}

static unsigned signature_column(MdTable table)
{
    switch (table) {
    case MD_FIELD:
        return MD_FIELD_SIGNATURE;
    case MD_METHOD_DEF:
        return MD_METHOD_DEF_SIGNATURE;
    case MD_MEMBER_REF:
        return MD_MEMBER_REF_SIGNATURE;
    case MD_STAND_ALONE_SIG:
        return MD_STAND_ALONE_SIG_SIGNATURE;
    case MD_TYPE_SPEC:
        return MD_TYPE_SPEC_SIGNATURE;
    default:
        return NO_COLUMN;
    }
}

static Status get_signature(const Metadata *md, Token token, ConstArray *signature)
{
    unsigned column = signature_column(token_table(token));
    if (column == NO_COLUMN)
        return STATUS_BAD_TOKEN;
    *signature = blob_array(md, column, token_row(token));
    return status_of(signature->length > 0);
}

static Token parent_of(const Metadata *md, Token token)
{
    uint32_t row = token_row(token);
    switch (token_table(token)) {
    case MD_TYPE_DEF:
        return token_make(MD_TYPE_DEF, md_enclosing_type(md, row));
    case MD_FIELD:
        return token_make(MD_TYPE_DEF, md_member_owner(md, MD_TYPE_DEF_FIELDS, row));
    case MD_METHOD_DEF:
        return token_make(MD_TYPE_DEF, md_member_owner(md, MD_TYPE_DEF_METHODS, row));
    case MD_PARAM:
        return token_make(MD_METHOD_DEF, md_member_owner(md, MD_METHOD_DEF_PARAMS, row));
    case MD_EVENT:
        return md_token(md, MD_EVENT_MAP_PARENT, md_member_owner(md, MD_EVENT_MAP_EVENTS, row));
    case MD_PROPERTY:
        return md_token(md, MD_PROPERTY_MAP_PARENT, md_member_owner(md, MD_PROPERTY_MAP_PROPERTIES, row));
    case MD_MEMBER_REF:
        return md_token(md, MD_MEMBER_REF_PARENT, row);
    case MD_METHOD_SPEC:
        return md_token(md, MD_METHOD_SPEC_METHOD, row);
    case MD_CUSTOM_ATTRIBUTE:
        return md_token(md, MD_CUSTOM_ATTRIBUTE_PARENT, row);
    case MD_GENERIC_PARAM:
        return md_token(md, MD_GENERIC_PARAM_OWNER, row);
    default:
        return 0;
    }
}

static Status get_parent(const Metadata *md, Token token, Token *parent)
{
    *parent = parent_of(md, token);
    return status_of(*parent != 0);
}

static Status get_field_flags(const Metadata *md, Token field, uint32_t *flags)
{
    *flags = md_cell(md, MD_FIELD_FLAGS, token_row(field));
    return check_row(md, field, MD_FIELD);
}

static Status get_generic_parameter_flags(const Metadata *md, Token parameter, uint32_t *flags)
{
    *flags = md_cell(md, MD_GENERIC_PARAM_FLAGS, token_row(parameter));
    return check_row(md, parameter, MD_GENERIC_PARAM);
}

static Status get_parameter(const Metadata *md, Token parameter, uint32_t *sequence, uint32_t *flags)
{
    *sequence = md_cell(md, MD_PARAM_SEQUENCE, token_row(parameter));
    *flags = md_cell(md, MD_PARAM_FLAGS, token_row(parameter));
    return check_row(md, parameter, MD_PARAM);
}

static Status get_event(const Metadata *md, Token event, const char **name, uint32_t *flags)
{
    *name = md_string(md, MD_EVENT_NAME, token_row(event));
    *flags = md_cell(md, MD_EVENT_FLAGS, token_row(event));
    return check_row(md, event, MD_EVENT);
}

static Status get_property(const Metadata *md, Token property, const char **name, uint32_t *flags,
                           ConstArray *signature)
{
    *name = md_string(md, MD_PROPERTY_NAME, token_row(property));
    *flags = md_cell(md, MD_PROPERTY_FLAGS, token_row(property));
    *signature = blob_array(md, MD_PROPERTY_SIGNATURE, token_row(property));
    return check_row(md, property, MD_PROPERTY);
}

static Status get_attribute(const Metadata *md, Token attribute, Token *constructor, ConstArray *value)
{
    *constructor = md_token(md, MD_CUSTOM_ATTRIBUTE_CONSTRUCTOR, token_row(attribute));
    *value = blob_array(md, MD_CUSTOM_ATTRIBUTE_VALUE, token_row(attribute));
    return check_row(md, attribute, MD_CUSTOM_ATTRIBUTE);
}

static Status get_class_layout(const Metadata *md, Token type, uint32_t *packing, uint32_t *size)
{
    uint32_t row = md_find(md, MD_CLASS_LAYOUT_PARENT, type);
    *packing = md_cell(md, MD_CLASS_LAYOUT_PACKING, row);
    *size = md_cell(md, MD_CLASS_LAYOUT_SIZE, row);
    return STATUS_OK;
}

static Status get_field_offset(const Metadata *md, MAYBE_UNUSED Token type, Token field, uint32_t *offset, bool *found)
{
    uint32_t row = md_find(md, MD_FIELD_LAYOUT_FIELD, field);
    *offset = md_cell(md, MD_FIELD_LAYOUT_OFFSET, row);
    *found = row != 0;
    return STATUS_OK;
}

static Status get_marshal_descriptor(const Metadata *md, Token owner, ConstArray *descriptor)
{
    *descriptor = blob_array(md, MD_FIELD_MARSHAL_NATIVE_TYPE, md_find(md, MD_FIELD_MARSHAL_PARENT, owner));
    return STATUS_OK;
}

static Status get_pinvoke_map(const Metadata *md, Token method, uint32_t *flags, const char **name,
                              const char **library)
{
    uint32_t row = md_find(md, MD_IMPL_MAP_MEMBER, method);
    *flags = md_cell(md, MD_IMPL_MAP_FLAGS, row);
    *name = md_string(md, MD_IMPL_MAP_NAME, row);
    *library = md_string(md, MD_MODULE_REF_NAME, md_cell(md, MD_IMPL_MAP_SCOPE, row));
    return status_of(row != 0);
}

/* An owner without a constant gives ELEMENT_VOID. */
static Status get_default_value(const Metadata *md, Token owner, uint64_t *bits, const uint8_t **text, int32_t *length,
                                uint32_t *element)
{
    uint32_t row = md_find(md, MD_CONSTANT_PARENT, owner);
    Bytes value = md_blob(md, MD_CONSTANT_VALUE, row);
    *element = row ? (uint8_t)md_cell(md, MD_CONSTANT_TYPE, row) : ELEMENT_VOID;
    bool is_text = *element == ELEMENT_STRING;
    *text = is_text ? value.data : NULL;
    *length = (int32_t)(is_text ? value.size / sizeof(uint16_t) : value.size);
    *bits = 0;
    if (!is_text && value.size > 0)
        memcpy(bits, value.data, MIN(value.size, sizeof *bits));
    return STATUS_OK;
}

static Status get_user_string(const Metadata *md, Token token, const uint8_t **text, int32_t *length)
{
    Bytes units;
    bool exists = md_user_string(md, token, &units);
    *text = units.data;
    *length = (int32_t)(units.size / sizeof(uint16_t));
    return status_of(exists);
}

#include "corelib/metadata_import.def"
