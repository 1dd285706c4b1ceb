#include "interop/directives.h"

#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/assembly.h"

enum { CHARSET_UNICODE = 3, NATIVE_TYPE_NONE = 0x50 };

CallDirectives directives_of_method(Method *method)
{
    bool is_unconverted = assembly_has(method->module->assembly, ASSEMBLY_DISABLES_MARSHALLING);
    return (CallDirectives){.method = method, .signature = method->signature, .is_unconverted = is_unconverted};
}

CallDirectives directives_of_import(Method *method)
{
    const Metadata *md = &method->module->md;
    uint32_t flags = md_cell(md, MD_IMPL_MAP_FLAGS, md_find(md, MD_IMPL_MAP_MEMBER, method->token));
    CallDirectives call = directives_of_method(method);
    call.is_unicode = (flags & PINVOKE_ATTR_CHARSET_MASK) == PINVOKE_ATTR_UNICODE;
    call.sets_last_error = flags & PINVOKE_ATTR_SET_LAST_ERROR;
    call.checks_status = !(method->impl_attributes & IMPL_ATTR_PRESERVE_SIG);
    Bytes arguments;
    call.passes_locale =
        md_find_attribute(md, method->token, "System.Runtime.InteropServices", "LCIDConversionAttribute", &arguments) &&
        arguments.size >= sizeof(uint32_t);
    call.locale_position = call.passes_locale ? load_u32(arguments.data) : 0;
    return call;
}

/* The attribute takes a convention, and then fields that are all booleans or 32-bit enums. */
CallDirectives directives_of_delegate(Method *invoke)
{
    CallDirectives call = directives_of_method(invoke);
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
        if (bytes_spell(name, "CharSet"))
            call.is_unicode = value == CHARSET_UNICODE;
        else if (bytes_spell(name, "SetLastError"))
            call.sets_last_error = value;
    }
    return call;
}

static uint8_t read_element_type(BlobReader *reader)
{
    uint8_t type = blob_u8(reader);
    return type == NATIVE_TYPE_NONE ? NATIVE_DEFAULT : type;
}

/* Each part is optional. The last says whether the parameter's index was given or only holds its position. */
static void read_array(BlobReader *reader, ValueDirectives *value)
{
    value->element_type = read_element_type(reader);
    value->has_size_parameter = blob_remaining(reader);
    value->size_parameter = blob_compressed(reader);
    value->has_size_constant = blob_remaining(reader);
    value->size_constant = blob_compressed(reader);
    if (blob_remaining(reader))
        value->has_size_parameter = blob_compressed(reader) & 1;
}

static void read_descriptor(const Metadata *md, Token owner, ValueDirectives *value)
{
    uint32_t row = md_find(md, MD_FIELD_MARSHAL_PARENT, owner);
    if (!row)
        return;
    BlobReader reader = blob_reader(md_blob(md, MD_FIELD_MARSHAL_NATIVE_TYPE, row));
    value->native_type = blob_u8(&reader);
    if (value->native_type == NATIVE_ARRAY) {
        read_array(&reader, value);
    } else if (value->native_type == NATIVE_FIXED_STRING || value->native_type == NATIVE_FIXED_ARRAY) {
        value->size_constant = blob_compressed(&reader);
        value->element_type = read_element_type(&reader);
    } else if (value->native_type == NATIVE_CUSTOM) {
        blob_string(&reader); /* a GUID and a native type's name, which nothing uses */
        blob_string(&reader);
        value->marshaler = blob_string(&reader);
        value->cookie = blob_string(&reader);
    }
}

ValueDirectives directives_of_parameter(const CallDirectives *call, uint32_t position)
{
    ValueDirectives value = {.role = position ? ROLE_PARAMETER : ROLE_RESULT,
                             .is_callback = call->is_callback,
                             .is_unicode = call->is_unicode};
    if (call->is_unconverted || !call->method)
        return value;
    value.module = call->method->module;
    const Metadata *md = &value.module->md;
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
    ValueDirectives value = {.role = ROLE_FIELD, .module = field->owner->module};
    value.is_unicode = (field->owner->attributes & TYPE_ATTR_STRING_FORMAT_MASK) == TYPE_ATTR_UNICODE;
    if (field->attributes & FIELD_ATTR_HAS_MARSHAL)
        read_descriptor(&value.module->md, field->token, &value);
    return value;
}

ValueDirectives directives_of_element(const ValueDirectives *array)
{
    return (ValueDirectives){.role = ROLE_ELEMENT, .native_type = array->element_type, .is_unicode = array->is_unicode};
}
