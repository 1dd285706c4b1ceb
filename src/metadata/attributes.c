#include "metadata/attributes.h"

enum { ATTRIBUTE_PROLOG = 1, ATTRIBUTE_PROLOG_SIZE = 2 };

static Token constructor_owner(const Metadata *md, Token constructor)
{
    uint32_t row = token_row(constructor);
    if (token_table(constructor) == MD_METHOD_DEF)
        return token_make(MD_TYPE_DEF, md_member_owner(md, MD_TYPE_DEF_METHODS, row));
    return token_table(constructor) == MD_MEMBER_REF ? md_token(md, MD_MEMBER_REF_PARENT, row) : 0;
}

bool md_attribute_is(const Metadata *md, uint32_t row, const char *name_space, const char *name)
{
    Token type = constructor_owner(md, md_token(md, MD_CUSTOM_ATTRIBUTE_CONSTRUCTOR, row));
    const char *actual_space;
    const char *actual_name;
    return md_type_name(md, type, &actual_space, &actual_name) && strcmp(actual_name, name) == 0 &&
           strcmp(actual_space, name_space) == 0;
}

Bytes md_attribute_arguments(const Metadata *md, uint32_t row)
{
    Bytes blob = md_blob(md, MD_CUSTOM_ATTRIBUTE_VALUE, row);
    if (blob.size < ATTRIBUTE_PROLOG_SIZE || load_u16(blob.data) != ATTRIBUTE_PROLOG)
        return (Bytes){0};
    return (Bytes){blob.data + ATTRIBUTE_PROLOG_SIZE, blob.size - ATTRIBUTE_PROLOG_SIZE};
}

bool md_find_attribute(const Metadata *md, Token owner, const char *name_space, const char *name, Bytes *arguments)
{
    MdRows rows = md_find_all(md, MD_CUSTOM_ATTRIBUTE_PARENT, owner);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        if (!md_attribute_is(md, row, name_space, name))
            continue;
        if (arguments)
            *arguments = md_attribute_arguments(md, row);
        return true;
    }
    return false;
}
