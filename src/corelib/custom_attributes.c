/* corelib/custom_attributes.c: turns the blob of a custom attribute into objects (ECMA-335 II.23.3).
 * A value travels as one word: a raw reference if its type is a reference type, and else its bits. */
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/class_init.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

#include "corelib/loading_known.def"

enum { PROLOG = 1 };

#define NULL_ARRAY UINT32_MAX

typedef struct Decoder {
    Thread *self;
    Module *module;
    BlobReader reader;
    unsigned depth;
} Decoder;

static Decoder decoder_open(QCallModule scope, const uint8_t *start, const uint8_t *end)
{
    return (Decoder){thread_self(), scope.module, {start, end, false}, 0};
}

static bool malformed(Error *err)
{
    return error_set(err, ERR_CUSTOM_ATTRIBUTE_FORMAT, "Binary format of the specified custom attribute was invalid.");
}

static MAY_GC bool read_string(Decoder *decoder, uintptr_t *value, Error *err)
{
    Bytes text = blob_string(&decoder->reader);
    *value = 0;
    if (!text.data)
        return !decoder->reader.failed || malformed(err);
    *value = (uintptr_t)string_from_utf8_bytes(decoder->self, (const char *)text.data, text.size, err);
    return *value != 0;
}

/* The value is a RuntimeType, or null. */
static MAY_GC bool read_type_name(Decoder *decoder, uintptr_t *value, Error *err)
{
    uintptr_t arguments[] = {0, (uintptr_t)module_object(decoder->module, err)};
    *value = 0;
    if (!arguments[1] || !read_string(decoder, &arguments[0], err))
        return false;
    return !arguments[0] || vm_call(known_method(&METHOD_TYPE_IN_ATTRIBUTE), arguments, value, err);
}

static MAY_GC Type *read_scalar_tag(Decoder *decoder, Error *err)
{
    uint8_t tag = blob_u8(&decoder->reader);
    if (tag >= ELEMENT_BOOLEAN && tag <= ELEMENT_STRING)
        return type_primitive(tag);
    if (tag == ELEMENT_BOXED)
        return core_types.object;
    if (tag == ELEMENT_SYSTEM_TYPE)
        return known_type(&TYPE_TYPE);
    uintptr_t named = 0;
    if (tag == ELEMENT_ENUM && !read_type_name(decoder, &named, err))
        return NULL;
    Type *type = type_from_object((Object *)named);
    if (type && type_is_enum(type))
        return type;
    malformed(err);
    return NULL;
}

/* The FieldOrPropType before a named or boxed value. */
static MAY_GC Type *read_tag(Decoder *decoder, Error *err)
{
    if (blob_peek(&decoder->reader) != ELEMENT_SZARRAY)
        return read_scalar_tag(decoder, err);
    blob_u8(&decoder->reader);
    Type *element = read_scalar_tag(decoder, err);
    return element ? type_vector_of(element, err) : NULL;
}

static MAY_GC bool read_value(Decoder *decoder, Type *type, uintptr_t *value, Error *err);

static MAY_GC bool read_as_object(Decoder *decoder, Type *type, uintptr_t *value, Error *err)
{
    uintptr_t bits;
    if (type_is_reference(type))
        return read_value(decoder, type, value, err);
    return read_value(decoder, type, &bits, err) && object_box(decoder->self, type, &bits, (Object **)value, err);
}

static MAY_GC bool read_boxed(Decoder *decoder, uintptr_t *value, Error *err)
{
    if (decoder->depth == SIG_DEPTH_LIMIT)
        return error_set(err, ERR_CUSTOM_ATTRIBUTE_FORMAT, "A custom attribute nests more than %d boxed values.",
                         SIG_DEPTH_LIMIT);
    decoder->depth++;
    Type *type = read_tag(decoder, err);
    bool succeeded = type && read_as_object(decoder, type, value, err);
    decoder->depth--;
    return succeeded;
}

static MAY_GC bool read_elements(Decoder *decoder, Type *element, Handle array, uint32_t count, Error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t value;
        if (!read_value(decoder, element, &value, err))
            return false;
        Array *vector = (Array *)handle_get(array);
        if (type_is_reference(element))
            array_set_reference(vector, i, (Object *)value);
        else
            memcpy(array_data(vector) + (size_t)i * element->size, &value, element->size);
    }
    return true;
}

static MAY_GC bool read_array(Decoder *decoder, Type *type, uintptr_t *value, Error *err)
{
    uint32_t count = blob_u32(&decoder->reader);
    if (count == NULL_ARRAY)
        return true;
    if (decoder->reader.failed || count > blob_remaining(&decoder->reader))
        return malformed(err);
    GcScope scope = gc_scope_open(decoder->self);
    Handle array = gc_root(decoder->self, array_new(decoder->self, type, count, err));
    bool succeeded = handle_get(array) && read_elements(decoder, type->target, array, count, err);
    *value = (uintptr_t)handle_get(array);
    gc_scope_close(decoder->self, scope);
    return succeeded;
}

static MAY_GC bool read_number(Decoder *decoder, Type *type, uintptr_t *value, Error *err)
{
    uint8_t element = type_underlying(type)->element;
    if (element < ELEMENT_BOOLEAN || element > ELEMENT_R8)
        return malformed(err);
    if (!type_load(type, LOAD_FULL, err))
        return false;
    Bytes bytes = blob_bytes(&decoder->reader, type_primitive(element)->size);
    if (!bytes.data)
        return malformed(err);
    memcpy(value, bytes.data, bytes.size);
    return true;
}

static MAY_GC bool read_value(Decoder *decoder, Type *type, uintptr_t *value, Error *err)
{
    *value = 0;
    if (type == core_types.string)
        return read_string(decoder, value, err);
    if (type == core_types.object)
        return read_boxed(decoder, value, err);
    if (type == known_type(&TYPE_TYPE))
        return read_type_name(decoder, value, err);
    if (type_is_vector(type))
        return read_array(decoder, type, value, err);
    return read_number(decoder, type, value, err);
}

/* Decodes the fixed arguments and calls the constructor on `instance`. The caller's scope takes the roots. */
static MAY_GC bool construct(Decoder *decoder, Arena *scratch, Method *constructor, Handle instance, Error *err)
{
    const Signature *signature = method_signature(constructor, err);
    if (!signature || !vm_call_prepare(constructor, err))
        return false;
    uint32_t count = signature->parameter_count + 1;
    uintptr_t *words = ARENA_ARRAY(scratch, uintptr_t, count);
    Handle *references = ARENA_ARRAY(scratch, Handle, count);
    references[0] = instance;
    for (uint32_t i = 1; i < count; i++) {
        Type *type = signature->parameters[i - 1];
        if (!read_value(decoder, type, &words[i], err))
            return false;
        if (type_is_reference(type))
            references[i] = gc_root(decoder->self, (Object *)words[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (references[i])
            words[i] = (uintptr_t)handle_get(references[i]);
    }
    return vm_call(constructor, words, NULL, err);
}

static MAY_GC bool allocate_attribute(Type *type, Method *constructor, ObjectHandleOnStack result, Error *err)
{
    if (type->is_value_type || !method_is_constructor(constructor) || constructor->owner != type)
        return malformed(err);
    if (!type_is_before_field_init(type) && !class_init(type, err))
        return false;
    stack_handle_set(result, object_new(thread_self(), type, err));
    return stack_handle_get(result);
}

static void create_attribute(QCallModule scope, ObjectHandleOnStack type_handle, ObjectHandleOnStack constructor_handle,
                             const uint8_t **next, const uint8_t *end, int32_t *named_count, ObjectHandleOnStack result,
                             Error *err)
{
    Type *type = type_from_object(stack_handle_get(type_handle));
    Method *constructor = method_from_object(stack_handle_get(constructor_handle));
    Decoder decoder = decoder_open(scope, *next, end);
    if (*next != end && blob_u16(&decoder.reader) != PROLOG) {
        malformed(err);
        return;
    }
    Arena scratch = arena_open();
    GcScope roots = gc_scope_open(decoder.self);
    if (allocate_attribute(type, constructor, result, err) &&
        construct(&decoder, &scratch, constructor, result.slot, err)) {
        *named_count = blob_remaining(&decoder.reader) > 0 ? blob_u16(&decoder.reader) : 0;
        *next = decoder.reader.next;
        if (decoder.reader.failed)
            malformed(err);
    }
    gc_scope_close(decoder.self, roots);
    arena_close(&scratch);
}

static void read_named_argument(QCallModule scope, const uint8_t **next, const uint8_t *end, StringHandleOnStack name,
                                WideBool *is_property, ObjectHandleOnStack type_result, ObjectHandleOnStack value,
                                Error *err)
{
    Decoder decoder = decoder_open(scope, *next, end);
    uint8_t kind = blob_u8(&decoder.reader);
    if (kind != ELEMENT_NAMED_FIELD && kind != ELEMENT_NAMED_PROPERTY) {
        malformed(err);
        return;
    }
    *is_property = kind == ELEMENT_NAMED_PROPERTY;
    uintptr_t word;
    Type *type = read_tag(&decoder, err);
    if (!type || !read_string(&decoder, &word, err))
        return;
    stack_handle_set(name, (Object *)word);
    if (!read_as_object(&decoder, type, &word, err))
        return;
    stack_handle_set(value, (Object *)word);
    stack_handle_set(type_result, type_object(decoder.self, type, err));
    *next = decoder.reader.next;
}

static WideBool parse_attribute_usage(const uint8_t *blob, int32_t size, uint32_t *targets, WideBool *allows_multiple,
                                      WideBool *is_inherited)
{
    BlobReader reader = blob_reader((Bytes){blob, (size_t)size});
    if (blob_u16(&reader) != PROLOG)
        return false;
    *targets = blob_u32(&reader);
    *allows_multiple = false;
    *is_inherited = true;
    for (uint16_t count = blob_u16(&reader); count > 0; count--) {
        bool is_property = blob_u8(&reader) == ELEMENT_NAMED_PROPERTY;
        if (!is_property || blob_u8(&reader) != ELEMENT_BOOLEAN)
            return false;
        Bytes name = blob_string(&reader);
        if (bytes_spell(name, "AllowMultiple"))
            *allows_multiple = blob_u8(&reader) != 0;
        else if (bytes_spell(name, "Inherited"))
            *is_inherited = blob_u8(&reader) != 0;
        else
            return false;
    }
    return !reader.failed;
}

#include "corelib/custom_attributes.def"
