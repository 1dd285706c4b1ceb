#include "corelib/emit/pseudo_attributes.h"

#include "base/vector.h"
#include "metadata/blob.h"
#include "types/dynamic_module.h"

/* A number, or text if `text.data` is set. Every enum that these attributes take has 32 bits. */
typedef struct Argument {
    Bytes name;
    uint32_t number;
    Bytes text;
} Argument;

typedef struct Attribute {
    Module *module;
    Token owner;
    Arena *arena;
    Argument first; /* no constructor has a second */
    VECTOR(Argument) named;
} Attribute;

enum { ABSENT = INT32_MAX, LARGEST_PACKING = 128 };
enum { LAYOUT_SEQUENTIAL = 0, LAYOUT_EXPLICIT = 2 };            /* LayoutKind */
enum { CHARSET_NONE = 1, CHARSET_ANSI = 2, CHARSET_AUTO = 4 };  /* CharSet */
enum { CONVENTION_PLATFORM = 1, PINVOKE_CONVENTION_SHIFT = 8 }; /* CallingConvention */
enum { PINVOKE_BEST_FIT_ON = 0x10, PINVOKE_THROW_ON = 0x1000 }; /* each is followed by the bit for "off" */

/* The values of UnmanagedType that more follows in a marshalling descriptor (II.23.4). */
enum {
    NATIVE_FIXED_STRING = 0x17,
    NATIVE_UNKNOWN = 0x19,
    NATIVE_DISPATCH = 0x1A,
    NATIVE_INTERFACE = 0x1C,
    NATIVE_SAFE_ARRAY = 0x1D,
    NATIVE_FIXED_ARRAY = 0x1E,
    NATIVE_ARRAY = 0x2A,
    NATIVE_CUSTOM = 0x2C,
    NATIVE_UNSPECIFIED = 0x50,
};

static Argument read_value(BlobReader *reader, uint8_t element)
{
    switch (element) {
    case ELEMENT_BOOLEAN:
        return (Argument){.number = blob_u8(reader)};
    case ELEMENT_I2:
        return (Argument){.number = blob_u16(reader)};
    case ELEMENT_I4:
    case ELEMENT_VALUETYPE:
    case ELEMENT_ENUM:
        return (Argument){.number = blob_u32(reader)};
    case ELEMENT_STRING:
    case ELEMENT_SYSTEM_TYPE:
        return (Argument){.text = blob_string(reader)};
    default:
        return (Argument){.number = blob_fail(reader)};
    }
}

static bool read_arguments(Attribute *attribute, Bytes constructor_signature, Bytes value)
{
    BlobReader signature = blob_reader(constructor_signature);
    BlobReader reader = blob_reader(value);
    bool has_prolog = blob_u16(&reader) == 1;
    if (blob_method_header(&signature).parameter_count) {
        blob_skip_type(&signature);
        attribute->first = read_value(&reader, blob_u8(&signature));
    }
    for (uint32_t count = blob_remaining(&reader) ? blob_u16(&reader) : 0; count && !reader.failed; count--) {
        blob_u8(&reader); /* field or property */
        uint8_t element = blob_u8(&reader);
        if (element == ELEMENT_ENUM)
            blob_string(&reader);
        Bytes name = blob_string(&reader);
        Argument argument = read_value(&reader, element);
        argument.name = name;
        VECTOR_PUSH(attribute->arena, &attribute->named, argument);
    }
    return has_prolog && !reader.failed;
}

static Argument named(const Attribute *attribute, const char *name, uint32_t fallback)
{
    VECTOR_EACH(argument, &attribute->named) {
        if (bytes_spell(argument->name, name))
            return *argument;
    }
    return (Argument){.number = fallback};
}

static const char *text_of(const Attribute *attribute, Argument argument)
{
    return argument.text.size ? arena_substring(attribute->arena, (const char *)argument.text.data, argument.text.size)
                              : "";
}

static bool apply_method_impl(const Attribute *attribute, MAYBE_UNUSED Error *err)
{
    uint32_t flags = attribute->first.number | named(attribute, "MethodCodeType", IMPL_ATTR_IL).number;
    dynamic_set_flags(attribute->module, attribute->owner, MD_METHOD_DEF_IMPL_FLAGS, flags | IMPL_ATTR_CODE_TYPE_MASK,
                      flags);
    return true;
}

static uint32_t switch_bits(const Attribute *attribute, const char *name, uint32_t on)
{
    uint32_t value = named(attribute, name, ABSENT).number;
    if (value == ABSENT)
        return 0;
    return value ? on : on << 1;
}

static bool apply_dll_import(const Attribute *attribute, Error *err)
{
    uint32_t charset = named(attribute, "CharSet", CHARSET_NONE).number;
    uint32_t convention = named(attribute, "CallingConvention", CONVENTION_PLATFORM).number;
    uint32_t flags = convention << PINVOKE_CONVENTION_SHIFT & PINVOKE_ATTR_CONVENTION_MASK;
    if (charset >= CHARSET_ANSI && charset <= CHARSET_AUTO)
        flags |= (charset - CHARSET_NONE) * PINVOKE_ATTR_ANSI;
    flags |= named(attribute, "ExactSpelling", false).number ? PINVOKE_ATTR_NO_MANGLE : 0;
    flags |= named(attribute, "SetLastError", false).number ? PINVOKE_ATTR_SET_LAST_ERROR : 0;
    flags |= switch_bits(attribute, "BestFitMapping", PINVOKE_BEST_FIT_ON);
    flags |= switch_bits(attribute, "ThrowOnUnmappableChar", PINVOKE_THROW_ON);
    const char *entry = text_of(attribute, named(attribute, "EntryPoint", 0));
    if (!*entry)
        entry = md_string(&attribute->module->md, MD_METHOD_DEF_NAME, token_row(attribute->owner));
    if (!attribute->first.text.size)
        return false;
    dynamic_set_flags(attribute->module, attribute->owner, MD_METHOD_DEF_IMPL_FLAGS, IMPL_ATTR_PRESERVE_SIG,
                      named(attribute, "PreserveSig", true).number ? IMPL_ATTR_PRESERVE_SIG : 0);
    dynamic_set_import(attribute->module, attribute->owner, text_of(attribute, attribute->first), entry, flags, err);
    return true;
}

static bool apply_struct_layout(const Attribute *attribute, Error *err)
{
    Module *module = attribute->module;
    Token type = attribute->owner;
    uint32_t packing = named(attribute, "Pack", ABSENT).number;
    uint32_t size = named(attribute, "Size", ABSENT).number;
    uint32_t charset = named(attribute, "CharSet", CHARSET_NONE).number;
    if ((packing != ABSENT && (packing > LARGEST_PACKING || (packing & (packing - 1)))) || size > INT32_MAX)
        return false;
    uint32_t layout = TYPE_ATTR_AUTO_LAYOUT;
    if (attribute->first.number == LAYOUT_SEQUENTIAL)
        layout = TYPE_ATTR_SEQUENTIAL_LAYOUT;
    else if (attribute->first.number == LAYOUT_EXPLICIT)
        layout = TYPE_ATTR_EXPLICIT_LAYOUT;
    dynamic_set_flags(module, type, MD_TYPE_DEF_FLAGS, TYPE_ATTR_LAYOUT_MASK, layout);
    if (charset >= CHARSET_ANSI && charset <= CHARSET_AUTO)
        dynamic_set_flags(module, type, MD_TYPE_DEF_FLAGS, TYPE_ATTR_STRING_FORMAT_MASK,
                          (charset - CHARSET_ANSI) * TYPE_ATTR_UNICODE);
    MdValue parent = MD_NUMBER(MD_CLASS_LAYOUT_PARENT, type);
    if (packing != ABSENT)
        dynamic_describe(module, MD_ROW(parent, MD_NUMBER(MD_CLASS_LAYOUT_PACKING, packing)), err);
    if (size != ABSENT)
        dynamic_describe(module, MD_ROW(parent, MD_NUMBER(MD_CLASS_LAYOUT_SIZE, size)), err);
    return true;
}

static bool apply_field_offset(const Attribute *attribute, Error *err)
{
    if (attribute->first.number > INT32_MAX)
        return false;
    dynamic_describe(attribute->module,
                     MD_ROW(MD_NUMBER(MD_FIELD_LAYOUT_FIELD, attribute->owner),
                            MD_NUMBER(MD_FIELD_LAYOUT_OFFSET, attribute->first.number)),
                     err);
    return true;
}

static void put_number(Text *descriptor, uint32_t number)
{
    uint8_t bytes[BLOB_COMPRESSED_LIMIT];
    if (number != ABSENT)
        text_add_bytes(descriptor, (const char *)bytes, blob_compress(number, bytes));
}

static void put_text(Text *descriptor, const char *text)
{
    put_number(descriptor, (uint32_t)strlen(text));
    text_add(descriptor, text);
}

static void put_array_size(Text *descriptor, const Attribute *attribute)
{
    uint32_t parameter = named(attribute, "SizeParamIndex", ABSENT).number;
    uint32_t constant = named(attribute, "SizeConst", ABSENT).number;
    if (constant == ABSENT) {
        put_number(descriptor, parameter);
        return;
    }
    put_number(descriptor, parameter == ABSENT ? 0 : parameter);
    put_number(descriptor, constant);
    put_number(descriptor, parameter != ABSENT);
}

static void put_custom_marshaler(Text *descriptor, const Attribute *attribute)
{
    const char *marshaler = text_of(attribute, named(attribute, "MarshalType", 0));
    put_text(descriptor, ""); /* two strings that only COM used */
    put_text(descriptor, "");
    put_text(descriptor, *marshaler ? marshaler : text_of(attribute, named(attribute, "MarshalTypeRef", 0)));
    put_text(descriptor, text_of(attribute, named(attribute, "MarshalCookie", 0)));
}

static bool apply_marshal_as(const Attribute *attribute, Error *err)
{
    Text descriptor = {.arena = attribute->arena};
    put_number(&descriptor, attribute->first.number);
    switch (attribute->first.number) {
    case NATIVE_FIXED_STRING:
        put_number(&descriptor, named(attribute, "SizeConst", ABSENT).number);
        break;
    case NATIVE_FIXED_ARRAY:
        put_number(&descriptor, named(attribute, "SizeConst", 1).number);
        put_number(&descriptor, named(attribute, "ArraySubType", ABSENT).number);
        break;
    case NATIVE_ARRAY:
        put_number(&descriptor, named(attribute, "ArraySubType", NATIVE_UNSPECIFIED).number);
        put_array_size(&descriptor, attribute);
        break;
    case NATIVE_CUSTOM:
        put_custom_marshaler(&descriptor, attribute);
        break;
    case NATIVE_SAFE_ARRAY:
        put_number(&descriptor, named(attribute, "SafeArraySubType", ABSENT).number);
        break;
    case NATIVE_UNKNOWN:
    case NATIVE_DISPATCH:
    case NATIVE_INTERFACE:
        put_number(&descriptor, named(attribute, "IidParameterIndex", ABSENT).number);
        break;
    default:
        break;
    }
    Bytes bytes = {(const uint8_t *)descriptor.data, descriptor.length};
    dynamic_describe(
        attribute->module,
        MD_ROW(MD_NUMBER(MD_FIELD_MARSHAL_PARENT, attribute->owner), MD_BYTES(MD_FIELD_MARSHAL_NATIVE_TYPE, bytes)),
        err);
    if (token_table(attribute->owner) == MD_FIELD)
        dynamic_set_flags(attribute->module, attribute->owner, MD_FIELD_FLAGS, FIELD_ATTR_HAS_MARSHAL, ~0u);
    else
        dynamic_set_flags(attribute->module, attribute->owner, MD_PARAM_FLAGS, PARAM_ATTR_HAS_MARSHAL, ~0u);
    return true;
}

typedef struct PseudoAttribute {
    const char *name_space;
    const char *name;
    MdTable table;
    MdColumn column;
    uint32_t flags;
    bool (*apply)(const Attribute *attribute, Error *err); /* false if an argument is wrong */
} PseudoAttribute;

static const PseudoAttribute pseudo_attributes[] = {
#define FLAG(space, class, owner, cell, bits) {space, class, MD_##owner, MD_##owner##_##cell, bits, NULL},
#define VALUED(space, class, owner, function) {space, class, MD_##owner, 0, 0, function},
#include "corelib/emit/pseudo_attributes.def"
};

static void apply(const PseudoAttribute *kind, Module *module, Token owner, Token constructor, Bytes value, Error *err)
{
    if (!kind->apply) {
        dynamic_set_flags(module, owner, kind->column, kind->flags, kind->flags);
        return;
    }
    Arena scratch = arena_open();
    Attribute attribute = {.module = module, .owner = owner, .arena = &scratch};
    Bytes signature = md_blob(&module->md, MD_MEMBER_REF_SIGNATURE, token_row(constructor));
    if (!read_arguments(&attribute, signature, value) || !kind->apply(&attribute, err))
        error_set(err, ERR_ARGUMENT, "The arguments of %s are not valid.", kind->name);
    arena_close(&scratch);
}

bool pseudo_attribute_apply(Module *module, Token owner, Token constructor, Bytes value, Error *err)
{
    const char *name_space;
    const char *name;
    if (token_table(constructor) != MD_MEMBER_REF ||
        !md_type_name(&module->md, md_token(&module->md, MD_MEMBER_REF_PARENT, token_row(constructor)), &name_space,
                      &name))
        return false;
    for (const PseudoAttribute *kind = pseudo_attributes; kind < pseudo_attributes + COUNT_OF(pseudo_attributes);
         kind++) {
        if (kind->table == token_table(owner) && strcmp(kind->name, name) == 0 &&
            strcmp(kind->name_space, name_space) == 0) {
            apply(kind, module, owner, constructor, value, err);
            return true;
        }
    }
    return false;
}
