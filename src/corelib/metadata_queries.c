/* corelib/metadata_queries.c: MetadataImport's lists of tokens, marshalling descriptors and name comparison. */
#include "base/map.h"
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "metadata/metadata.h"
#include "types/loader.h"
#include "types/type.h"
#include "vm/call.h"
#include "vm/objects.h"

#include "corelib/loading_known.def"

/* ECMA-335 II.23.4. */
enum { NATIVE_FIXED_STRING = 0x17, NATIVE_FIXED_ARRAY = 0x1E, NATIVE_ARRAY = 0x2A, NATIVE_CUSTOM = 0x2C };

enum { COMPARE_ORDINAL_ANY_CASE = 5 }; /* System.StringComparison */

static MdRows child_rows(const Metadata *md, MdTable wanted, Token parent)
{
    uint32_t row = token_row(parent);
    switch (wanted) {
    case MD_TYPE_DEF:
        return md_find_all(md, MD_NESTED_CLASS_ENCLOSING, parent);
    case MD_METHOD_DEF:
        return md_find_all(md, MD_METHOD_SEMANTICS_ASSOCIATION, parent);
    case MD_CUSTOM_ATTRIBUTE:
        return md_find_all(md, MD_CUSTOM_ATTRIBUTE_PARENT, parent);
    case MD_FIELD:
        return md_members(md, MD_TYPE_DEF_FIELDS, row);
    case MD_PARAM:
        return md_members(md, MD_METHOD_DEF_PARAMS, row);
    case MD_PROPERTY:
        return md_properties(md, row);
    case MD_EVENT:
        return md_events(md, row);
    default:
        return (MdRows){.first = 1, .count = md_row_count(md, wanted)};
    }
}

/* Asking for types gives the nested ones; asking for methods gives a (method, semantics) pair for each accessor. */
static void list_children(const Metadata *md, Token kind, Token parent, uint32_t *length, uint32_t *short_result,
                          ObjectHandleOnStack long_result, Error *err)
{
    MdTable wanted = token_table(kind);
    MdRows rows = child_rows(md, wanted, parent);
    uint32_t capacity = *length;
    uint32_t *next = short_result;
    *length = wanted == MD_METHOD_DEF ? 2 * rows.count : rows.count;
    if (*length > capacity) {
        Array *array = array_new_of(thread_self(), type_primitive(ELEMENT_I4), *length, err);
        if (!array)
            return;
        stack_handle_set(long_result, array);
        next = (uint32_t *)array_data(array);
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        if (wanted == MD_METHOD_DEF) {
            *next++ = md_token(md, MD_METHOD_SEMANTICS_METHOD, row);
            *next++ = md_cell(md, MD_METHOD_SEMANTICS_FLAGS, row);
        } else {
            *next++ = wanted == MD_TYPE_DEF ? md_token(md, MD_NESTED_CLASS_NESTED, row) : token_make(wanted, row);
        }
    }
}

typedef struct MarshalDescriptor {
    uint32_t native_type;
    uint32_t element_type;
    uint32_t size_parameter;
    uint32_t size;
    Bytes marshaler;
    Bytes cookie;
} MarshalDescriptor;

static uint32_t optional_number(BlobReader *reader)
{
    return blob_remaining(reader) > 0 ? blob_compressed(reader) : 0;
}

static MarshalDescriptor read_descriptor(BlobReader *reader)
{
    MarshalDescriptor descriptor = {.native_type = blob_u8(reader)};
    switch (descriptor.native_type) {
    case NATIVE_FIXED_STRING:
    case NATIVE_FIXED_ARRAY:
        descriptor.size = blob_compressed(reader);
        descriptor.element_type = optional_number(reader);
        break;
    case NATIVE_ARRAY:
        descriptor.element_type = optional_number(reader);
        descriptor.size_parameter = optional_number(reader);
        descriptor.size = optional_number(reader);
        break;
    case NATIVE_CUSTOM:
        blob_string(reader); /* a GUID and a native type name, which only COM uses */
        blob_string(reader);
        descriptor.marshaler = blob_string(reader);
        descriptor.cookie = blob_string(reader);
        break;
    default:
        break;
    }
    return descriptor;
}

static WideBool get_marshal_as(const uint8_t *blob, int32_t size, uint32_t *native_type, uint32_t *safe_array_element,
                               const uint8_t **safe_array_class, int32_t *safe_array_class_length,
                               uint32_t *element_type, uint32_t *size_parameter, uint32_t *size_constant,
                               const uint8_t **marshaler, int32_t *marshaler_length, const uint8_t **cookie,
                               int32_t *cookie_length, uint32_t *interface_parameter)
{
    BlobReader reader = blob_reader((Bytes){blob, (size_t)size});
    MarshalDescriptor descriptor = read_descriptor(&reader);
    *native_type = descriptor.native_type;
    *element_type = descriptor.element_type;
    *size_parameter = descriptor.size_parameter;
    *size_constant = descriptor.size;
    *marshaler = descriptor.marshaler.data;
    *marshaler_length = (int32_t)descriptor.marshaler.size;
    *cookie = descriptor.cookie.data;
    *cookie_length = (int32_t)descriptor.cookie.size;
    /* The rest describe COM, which .NET leaves empty on Linux. */
    *safe_array_element = 0;
    *safe_array_class = NULL;
    *safe_array_class_length = 0;
    *interface_parameter = 0;
    return !reader.failed;
}

static bool has_contents(const void *text, const void *key)
{
    const Bytes *wanted = key;
    return strlen(text) == wanted->size && memcmp(text, wanted->data, wanted->size) == 0;
}

/* A copy that ends in a NUL and lasts for good. Equal texts share one. */
static const uint8_t *terminated(const uint8_t *text, int32_t length)
{
    static Map copies; /* under the global loader's lock */
    if (!text)
        return NULL;
    Bytes wanted = {text, strnlen((const char *)text, (size_t)length)};
    uint64_t hash = hash_bytes(wanted.data, wanted.size);
    Loader *loader = loader_global();
    loader_lock(loader);
    char *copy = map_find(&copies, hash, has_contents, &wanted);
    if (!copy) {
        copy = arena_substring(&loader->tables, (const char *)text, wanted.size);
        map_add(&loader->tables, &copies, hash, copy);
    }
    loader_unlock(loader);
    return (const uint8_t *)copy;
}

/* The form that the first patches of .NET 10 call, which takes no lengths. */
static bool get_marshal_as_terminated(const uint8_t *blob, int32_t size, uint32_t *native_type,
                                      uint32_t *safe_array_element, const uint8_t **safe_array_class,
                                      uint32_t *element_type, uint32_t *size_parameter, uint32_t *size_constant,
                                      const uint8_t **marshaler, const uint8_t **cookie, uint32_t *interface_parameter)
{
    int32_t class_length;
    int32_t marshaler_length;
    int32_t cookie_length;
    if (!get_marshal_as(blob, size, native_type, safe_array_element, safe_array_class, &class_length, element_type,
                        size_parameter, size_constant, marshaler, &marshaler_length, cookie, &cookie_length,
                        interface_parameter))
        return false;
    *marshaler = terminated(*marshaler, marshaler_length);
    *cookie = terminated(*cookie, cookie_length);
    return true;
}

/* Unicode's case rules are CoreLib's to know. */
static MAY_GC bool strings_equal_any_case(const char *first, const char *second, size_t size, Error *err)
{
    Thread *self = thread_self();
    GcScope scope = gc_scope_open(self);
    Handle left = gc_root(self, string_from_utf8_bytes(self, first, size, err));
    String *right = handle_get(left) ? string_from_utf8_bytes(self, second, size, err) : NULL;
    uintptr_t arguments[] = {(uintptr_t)handle_get(left), (uintptr_t)right, COMPARE_ORDINAL_ANY_CASE};
    uintptr_t result = 0;
    bool called = right && vm_call(known_method(&METHOD_STRINGS_EQUAL), arguments, &result, err);
    gc_scope_close(self, scope);
    return called && (uint8_t)result;
}

static WideBool names_equal_any_case(const char *first, const char *second, int32_t size, Error *err)
{
    for (int32_t i = 0; i < size; i++) {
        if ((first[i] | second[i]) & 0x80)
            return strings_equal_any_case(first, second, (size_t)size, err);
    }
    return strncasecmp(first, second, (size_t)size) == 0;
}

#include "corelib/metadata_queries.def"
