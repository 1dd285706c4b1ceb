#include "interop/directives.h"

#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/assembly.h"

enum { CHARSET_UNICODE = 3, NATIVE_TYPE_NONE = 0x50 };

static CallDirectives plain_directives(Method *method)
{
    bool is_unconverted = assembly_has(method->module->assembly, ASSEMBLY_DISABLES_MARSHALLING);
    return (CallDirectives){.method = method, .is_unconverted = is_unconverted};
}

CallDirectives directives_of_import(Method *method)
{
    const Metadata *md = &method->module->md;
    uint32_t flags = md_cell(md, MD_IMPL_MAP_FLAGS, md_find(md, MD_IMPL_MAP_MEMBER, method->token));
    CallDirectives call = plain_directives(method);
    call.is_unicode = (flags & PINVOKE_ATTR_CHARSET_MASK) == PINVOKE_ATTR_UNICODE;
    call.sets_last_error = flags & PINVOKE_ATTR_SET_LAST_ERROR;
    return call;
}

static bool is_named(Bytes name, const char *text)
{
    return bytes_equal(name, (Bytes){(const uint8_t *)text, strlen(text)});
}

/* The attribute takes a convention, and then fields that are all booleans or 32-bit enums. */
CallDirectives directives_of_delegate(Method *invoke)
{
    CallDirectives call = plain_directives(invoke);
    Bytes arguments;
    if (!md_find_attribute(&invoke->module->md, invoke->owner->token, "System.Runtime.InteropServices",
                           "UnmanagedFunctionPointerAttribute", &arguments))
        return call;
    BlobReader reader = blob_reader(arguments);
    blob_u32(&reader);
    for (uint32_t count = blob_u16(&reader); count && !reader.failed; count--) {
        blob_u8(&reader);
        uint8_t element = blob_u8(&reader);
        if (element == ELEMENT_ENUM)
            blob_string(&reader);
        Bytes name = blob_string(&reader);
        uint32_t value = element == ELEMENT_BOOLEAN ? blob_u8(&reader) : blob_u32(&reader);
        if (is_named(name, "CharSet"))
            call.is_unicode = value == CHARSET_UNICODE;
        else if (is_named(name, "SetLastError"))
            call.sets_last_error = value;
    }
    return call;
}

static void read_descriptor(const Metadata *md, Token owner, ValueDirectives *value)
{
    uint32_t row = md_find(md, MD_FIELD_MARSHAL_PARENT, owner);
    if (!row)
        return;
    BlobReader reader = blob_reader(md_blob(md, MD_FIELD_MARSHAL_NATIVE_TYPE, row));
    value->native_type = blob_u8(&reader);
    if (value->native_type == NATIVE_FIXED_STRING || value->native_type == NATIVE_FIXED_ARRAY)
        value->fixed_count = blob_compressed(&reader);
    bool has_elements = value->native_type == NATIVE_ARRAY || value->native_type == NATIVE_FIXED_ARRAY;
    if (has_elements && blob_peek(&reader) != NATIVE_TYPE_NONE)
        value->element_type = blob_peek(&reader);
}

ValueDirectives directives_of_parameter(const CallDirectives *call, uint32_t position)
{
    ValueDirectives value = {.is_unicode = call->is_unicode, .is_unconverted = call->is_unconverted};
    if (call->is_unconverted)
        return value;
    const Metadata *md = &call->method->module->md;
    MdRows rows = md_members(md, MD_METHOD_DEF_PARAMS, token_row(call->method->token));
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        if (md_cell(md, MD_PARAM_SEQUENCE, row) != position)
            continue;
        value.is_in = md_cell(md, MD_PARAM_FLAGS, row) & PARAM_ATTR_IN;
        value.is_out = md_cell(md, MD_PARAM_FLAGS, row) & PARAM_ATTR_OUT;
        read_descriptor(md, token_make(MD_PARAM, row), &value);
    }
    return value;
}

ValueDirectives directives_of_field(const Field *field)
{
    ValueDirectives value = {.is_unicode =
                                 (field->owner->attributes & TYPE_ATTR_STRING_FORMAT_MASK) == TYPE_ATTR_UNICODE};
    if (field->attributes & FIELD_ATTR_HAS_MARSHAL)
        read_descriptor(&field->owner->module->md, field->token, &value);
    return value;
}

ValueDirectives directives_of_element(ValueDirectives array)
{
    return (ValueDirectives){.native_type = array.element_type, .is_unicode = array.is_unicode};
}
