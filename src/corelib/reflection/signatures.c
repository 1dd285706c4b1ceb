/* corelib/reflection/signatures.c: System.Signature, which holds the types of a method, field or property, and walks
 * its blob by offset to find custom modifiers. Array methods and DynamicMethods have an empty blob. */
#include "base/vector.h"
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "types/resolve.h"

#include "corelib/reflection/known.def"

/* System.Reflection.CallingConventions. */
enum { CONVENTION_STANDARD = 1, CONVENTION_VARARGS = 2, CONVENTION_HAS_THIS = 0x20, CONVENTION_EXPLICIT_THIS = 0x40 };

/* Offsets that are none: the type is a generic argument, spelled out elsewhere; and COR_E_BADIMAGEFORMAT. */
enum { OFFSET_ELSEWHERE = -1, OFFSET_BAD_IMAGE = (int32_t)0x8007000B };

static SignatureScope scope_of(const Object *signature)
{
    const Method *method = OBJECT_FIELD(Method *, signature, &FIELD_SIGNATURE_METHOD);
    if (method)
        return (SignatureScope){.module = method->module, .generics = method_context(method)};
    const Type *owner = type_from_object(object_get_reference(signature, &FIELD_SIGNATURE_OWNER));
    return (SignatureScope){.module = owner->module, .generics = type_context(owner)};
}

static bool set_result_type(Handle object, Type *type, Error *err)
{
    const Object *result = type ? type_object(thread_self(), type, err) : NULL;
    if (result)
        object_set_reference(handle_get(object), &FIELD_SIGNATURE_RESULT, result);
    return result != NULL;
}

static void set_call_types(Handle object, const Signature *signature, Error *err)
{
    if (!signature || !set_result_type(object, signature->return_type, err))
        return;
    const Array *parameters = result_type_array(signature->parameters, signature->parameter_count, true, err);
    if (!parameters)
        return;
    object_set_reference(handle_get(object), &FIELD_SIGNATURE_PARAMETERS, parameters);
    OBJECT_FIELD(int32_t, handle_get(object), &FIELD_SIGNATURE_CONVENTION) =
        (signature->call_kind == CALL_KIND_VARARG ? CONVENTION_VARARGS : CONVENTION_STANDARD) |
        (signature->has_this ? CONVENTION_HAS_THIS : 0) | (signature->explicit_this ? CONVENTION_EXPLICIT_THIS : 0);
}

static void set_blob_types(Handle object, Bytes blob, Error *err)
{
    SignatureScope scope = scope_of(handle_get(object));
    if (blob.size && (blob.data[0] & SIG_KIND_MASK) == SIG_FIELD) {
        set_result_type(object, signature_decode_field(&scope, blob, err), err);
        return;
    }
    Arena scratch = arena_open();
    set_call_types(object, signature_decode(&scope, blob, &scratch, err), err);
    arena_close(&scratch);
}

/* Is given a method, a field, or the blob of a property or constant. */
static void initialize(ObjectHandleOnStack signature, const uint8_t *data, uint32_t size, Field *field, Method *method,
                       Error *err)
{
    Bytes blob = method ? method_signature_blob(method) : field ? field_signature_blob(field) : (Bytes){data, size};
    Object *object = stack_handle_get(signature);
    OBJECT_FIELD(const uint8_t *, object, &FIELD_SIGNATURE_BLOB) = blob.data;
    OBJECT_FIELD(uint32_t, object, &FIELD_SIGNATURE_BLOB_SIZE) = (uint32_t)blob.size;
    OBJECT_FIELD(Method *, object, &FIELD_SIGNATURE_METHOD) = method;
    if (object_get_reference(object, &FIELD_SIGNATURE_RESULT))
        return; /* a DynamicMethod's types come with it */
    if (method)
        set_call_types(signature.slot, method_signature(method, err), err);
    else if (field)
        set_result_type(signature.slot, field_type(field, err), err);
    else
        set_blob_types(signature.slot, blob, err);
}

/* Compares as written: generic parameters by position, whatever their arguments. So both are read in one context. */
static WideBool are_equal(const uint8_t *first_data, uint32_t first_size, QCallTypeHandle first_handle,
                          const uint8_t *second_data, uint32_t second_size, QCallTypeHandle second_handle, Error *err)
{
    const Type *first_owner = qcall_type(first_handle);
    const Type *second_owner = qcall_type(second_handle);
    const Type *wider = first_owner->argument_count > second_owner->argument_count ? first_owner : second_owner;
    SignatureScope scope = {.module = first_owner->module, .generics = type_context(wider->definition)};
    Arena scratch = arena_open();
    const Signature *first = signature_decode(&scope, (Bytes){first_data, first_size}, &scratch, err);
    scope.module = second_owner->module;
    const Signature *second = first ? signature_decode(&scope, (Bytes){second_data, second_size}, &scratch, err) : NULL;
    bool equal = second && signature_equals(first, second);
    arena_close(&scratch);
    return equal;
}

static BlobReader reader_at(const uint8_t *data, uint32_t size, uint32_t offset)
{
    BlobReader reader = blob_reader((Bytes){data, size});
    blob_bytes(&reader, offset);
    return reader;
}

static int32_t offset_after_types(BlobReader *reader, const uint8_t *data, uint32_t count)
{
    for (; count && !reader->failed; count--)
        blob_skip_type(reader);
    return reader->failed ? OFFSET_BAD_IMAGE : (int32_t)(reader->next - data);
}

/* Position 0 is the return type, or a field's type. */
static int32_t get_parameter_offset(const uint8_t *data, uint32_t size, uint32_t position)
{
    if (size == 0)
        return 0;
    BlobReader reader = reader_at(data, size, 0);
    if ((blob_peek(&reader) & SIG_KIND_MASK) == SIG_FIELD)
        blob_u8(&reader);
    else
        blob_method_header(&reader);
    return offset_after_types(&reader, data, position);
}

/* Finds an element type, a generic argument, or a function pointer's return type or parameter. */
static int32_t get_component_offset(const uint8_t *data, uint32_t size, uint32_t offset, uint32_t position)
{
    if (size == 0)
        return OFFSET_ELSEWHERE;
    BlobReader reader = reader_at(data, size, offset);
    blob_skip_modifiers(&reader);
    switch (blob_u8(&reader)) {
    case ELEMENT_FNPTR:
        blob_method_header(&reader);
        return offset_after_types(&reader, data, position);
    case ELEMENT_GENERICINST:
        blob_skip_type(&reader);
        blob_compressed(&reader);
        return offset_after_types(&reader, data, position);
    case ELEMENT_ARRAY:
    case ELEMENT_SZARRAY:
    case ELEMENT_BYREF:
    case ELEMENT_PTR:
        return offset_after_types(&reader, data, 0);
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        return OFFSET_ELSEWHERE;
    default:
        return OFFSET_BAD_IMAGE;
    }
}

static int32_t get_pointer_convention(const uint8_t *data, uint32_t size, uint32_t offset)
{
    BlobReader reader = reader_at(data, size, offset);
    blob_skip_modifiers(&reader);
    return blob_u8(&reader) == ELEMENT_FNPTR ? blob_u8(&reader) & SIG_KIND_MASK : SIG_DEFAULT;
}

static Array *read_modifiers(Arena *scratch, const SignatureScope *scope, BlobReader *reader, ElementType wanted,
                             Error *err)
{
    VECTOR(Token) tokens = {0};
    while (blob_peek(reader) == ELEMENT_CMOD_REQD || blob_peek(reader) == ELEMENT_CMOD_OPT) {
        bool is_wanted = blob_u8(reader) == wanted;
        Token token = blob_type_token(reader);
        if (is_wanted)
            VECTOR_PUSH(scratch, &tokens, token);
    }
    /* Reflection lists modifiers innermost first, which is the reverse of the blob. */
    uint32_t count = tokens.count;
    Type **types = ARENA_ARRAY(scratch, Type *, count);
    for (uint32_t index = 0; index < count; index++) {
        types[index] = resolve_type_in(scope->module, VECTOR_POP(&tokens), &scope->generics, err);
        if (!types[index])
            return NULL;
    }
    return result_type_array(types, count, false, err);
}

static void get_modifiers(ObjectHandleOnStack signature, uint32_t offset, WideBool required, ObjectHandleOnStack result,
                          Error *err)
{
    const Object *object = stack_handle_get(signature);
    SignatureScope scope = scope_of(object);
    BlobReader reader = reader_at(OBJECT_FIELD(const uint8_t *, object, &FIELD_SIGNATURE_BLOB),
                                  OBJECT_FIELD(uint32_t, object, &FIELD_SIGNATURE_BLOB_SIZE), offset);
    Arena scratch = arena_open();
    ElementType wanted = required ? ELEMENT_CMOD_REQD : ELEMENT_CMOD_OPT;
    stack_handle_set(result, read_modifiers(&scratch, &scope, &reader, wanted, err));
    arena_close(&scratch);
}

#include "corelib/reflection/signatures.def"
