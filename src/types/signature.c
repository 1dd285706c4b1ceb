#include "types/internal.h"
#include "types/resolve.h"

enum { SMALL_ARGUMENT_COUNT = 8 };

typedef struct Decoder {
    const SignatureScope *scope;
    BlobReader reader;
    uint32_t depth;
    bool uses_generics;
    Error *err;
} Decoder;

static Type *decode_type(Decoder *decoder);

static Decoder decoder_for(const SignatureScope *scope, Bytes blob, Error *err)
{
    return (Decoder){.scope = scope, .reader = blob_reader(blob), .err = err};
}

static const Module *blamed_module(const Decoder *decoder)
{
    return decoder->scope->module ? decoder->scope->module : core_types.module;
}

static void *malformed(Decoder *decoder, const char *reason)
{
    module_bad_image(blamed_module(decoder), decoder->err, "a signature %s", reason);
    return NULL;
}

static bool is_suppressing_modifier(const Decoder *decoder, Token token)
{
    const char *name_space;
    const char *name;
    return decoder->scope->module && md_type_name(&decoder->scope->module->md, token, &name_space, &name) &&
           strcmp(name, CORE_NAME_SUPPRESS_GC_TRANSITION) == 0 && strcmp(name_space, CORE_NAME_COMPILER_SERVICES) == 0;
}

/* Returns whether one of the modifiers suppresses the GC transition; it looks only if asked to. */
static bool read_modifiers(Decoder *decoder, bool inspects)
{
    bool suppresses = false;
    for (;;) {
        uint8_t element = blob_peek(&decoder->reader);
        if (element == ELEMENT_CMOD_OPT || element == ELEMENT_CMOD_REQD) {
            blob_u8(&decoder->reader);
            Token token = blob_type_token(&decoder->reader);
            suppresses |= inspects && is_suppressing_modifier(decoder, token);
        } else if (element == ELEMENT_CMOD_INTERNAL && decoder->scope->embeds_handles) {
            blob_u16(&decoder->reader);
            const Type *modifier = type_from_handle(blob_u64(&decoder->reader));
            suppresses |= inspects && modifier && strcmp(modifier->name, CORE_NAME_SUPPRESS_GC_TRANSITION) == 0;
        } else {
            return suppresses;
        }
    }
}

static bool decode_types(Decoder *decoder, Type **types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        types[i] = decode_type(decoder);
        if (!types[i])
            return false;
    }
    return true;
}

static Type *decode_named(Decoder *decoder, bool is_value_type)
{
    Token token = blob_type_token(&decoder->reader);
    if (!decoder->scope->module || token_table(token) == MD_TYPE_SPEC)
        return malformed(decoder, "names a type by a token that is not allowed there");
    Type *type = resolve_type_in(decoder->scope->module, token, NULL, decoder->err);
    if (type && type->is_value_type != is_value_type) {
        type_load_error(type, decoder->err, "due to value type mismatch");
        return NULL;
    }
    return type;
}

static Type *decode_instance(Decoder *decoder)
{
    Type *definition = decode_type(decoder);
    if (!definition)
        return NULL;
    uint32_t count = blob_count(&decoder->reader);
    if (!count)
        return malformed(decoder, "has an instantiation without arguments");
    Arena scratch = arena_open();
    Type *few[SMALL_ARGUMENT_COUNT];
    Type **arguments = count <= COUNT_OF(few) ? few : ARENA_ARRAY(&scratch, Type *, count);
    Type *type = NULL;
    if (decode_types(decoder, arguments, count))
        type = type_instantiate(definition, arguments, count, decoder->err);
    arena_close(&scratch);
    return type;
}

static Type *decode_parameter(Decoder *decoder, Type *const *arguments, uint32_t count)
{
    uint32_t index = blob_compressed(&decoder->reader);
    decoder->uses_generics = true;
    if (index >= count || decoder->reader.failed)
        return malformed(decoder, "uses a generic parameter that is not in scope");
    return arguments[index];
}

static bool decode_method(Decoder *decoder, Arena *arena, Signature *signature)
{
    SigHeader header = blob_method_header(&decoder->reader);
    uint8_t kind = header.convention & SIG_KIND_MASK;
    if (decoder->reader.failed || kind == SIG_FIELD || kind == SIG_LOCALS || kind > SIG_UNMANAGED ||
        header.parameter_count > blob_remaining(&decoder->reader))
        return malformed(decoder, "is not that of a method");
    *signature = (Signature){
        .parameters = ARENA_ARRAY(arena, Type *, header.parameter_count),
        .parameter_count = header.parameter_count,
        .generic_count = (uint16_t)header.generic_count,
        .call_kind = kind == SIG_PROPERTY ? CALL_KIND_MANAGED : kind,
        .has_this = header.convention & SIG_HAS_THIS,
        .explicit_this = header.convention & SIG_EXPLICIT_THIS,
        .suppresses_gc_transition = read_modifiers(decoder, kind == SIG_UNMANAGED),
    };
    signature->return_type = decode_type(decoder);
    if (!signature->return_type)
        return false;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        if (blob_peek(&decoder->reader) == ELEMENT_SENTINEL)
            blob_u8(&decoder->reader);
        signature->parameters[i] = decode_type(decoder);
        if (!signature->parameters[i])
            return false;
        if (signature->parameters[i]->element == ELEMENT_VOID)
            return malformed(decoder, "has a parameter of type void");
    }
    return true;
}

static Type *decode_function_pointer(Decoder *decoder)
{
    Arena scratch = arena_open();
    Signature signature;
    Type *type = decode_method(decoder, &scratch, &signature) ? type_function_pointer(&signature) : NULL;
    arena_close(&scratch);
    return type;
}

static Type *decode_wrapper(Decoder *decoder, uint8_t element)
{
    Type *target = decode_type(decoder);
    if (!target)
        return NULL;
    switch (element) {
    case ELEMENT_SZARRAY:
        return type_vector_of(target, decoder->err);
    case ELEMENT_BYREF:
        return type_byref_to(target, decoder->err);
    case ELEMENT_PTR:
        return type_pointer_to(target, decoder->err);
    default:
        return type_array_of(target, blob_array_shape(&decoder->reader), decoder->err);
    }
}

static Type *decode_compound(Decoder *decoder, uint8_t element)
{
    const GenericContext *generics = &decoder->scope->generics;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return decode_named(decoder, element == ELEMENT_VALUETYPE);
    case ELEMENT_GENERICINST:
        return decode_instance(decoder);
    case ELEMENT_VAR:
        return decode_parameter(decoder, generics->type_arguments, generics->type_argument_count);
    case ELEMENT_MVAR:
        return decode_parameter(decoder, generics->method_arguments, generics->method_argument_count);
    case ELEMENT_SZARRAY:
    case ELEMENT_BYREF:
    case ELEMENT_PTR:
    case ELEMENT_ARRAY:
        return decode_wrapper(decoder, element);
    case ELEMENT_FNPTR:
        return decode_function_pointer(decoder);
    case ELEMENT_INTERNAL:
        if (decoder->scope->embeds_handles) {
            Type *type = type_from_handle(blob_u64(&decoder->reader));
            return type ? type : malformed(decoder, "embeds a null type");
        }
        return malformed(decoder, "embeds a type handle");
    default:
        return malformed(decoder, "is cut short or has an unknown element type");
    }
}

static Type *decode_type(Decoder *decoder)
{
    if (UNLIKELY(blob_peek(&decoder->reader) >= ELEMENT_CMOD_REQD))
        read_modifiers(decoder, false);
    uint8_t element = blob_u8(&decoder->reader);
    Type *type = type_primitive(element);
    if (type)
        return type;
    if (decoder->depth == SIG_DEPTH_LIMIT) {
        module_bad_image(blamed_module(decoder), decoder->err, "a signature nests more than %d types", SIG_DEPTH_LIMIT);
        return NULL;
    }
    decoder->depth++;
    type = decode_compound(decoder, element);
    decoder->depth--;
    return type;
}

Signature *signature_decode(const SignatureScope *scope, Bytes blob, Arena *arena, Error *err)
{
    Decoder decoder = decoder_for(scope, blob, err);
    Signature *signature = ARENA_NEW(arena, Signature);
    return decode_method(&decoder, arena, signature) ? signature : NULL;
}

bool signature_decode_locals(const SignatureScope *scope, Bytes blob, Arena *arena, LocalList *locals, Error *err)
{
    Decoder decoder = decoder_for(scope, blob, err);
    bool is_locals = blob_u8(&decoder.reader) == SIG_LOCALS;
    locals->count = blob_count(&decoder.reader);
    if (!is_locals || decoder.reader.failed)
        return malformed(&decoder, "is not a list of local variables");
    locals->items = ARENA_ARRAY(arena, LocalVariable, locals->count);
    for (uint32_t i = 0; i < locals->count; i++) {
        LocalVariable *local = &locals->items[i];
        read_modifiers(&decoder, false);
        local->is_pinned = blob_peek(&decoder.reader) == ELEMENT_PINNED;
        if (local->is_pinned)
            blob_u8(&decoder.reader);
        local->type = decode_type(&decoder);
        if (!local->type)
            return false;
    }
    return true;
}

Type *signature_decode_field(const SignatureScope *scope, Bytes blob, Error *err)
{
    Decoder decoder = decoder_for(scope, blob, err);
    if ((blob_u8(&decoder.reader) & SIG_KIND_MASK) != SIG_FIELD)
        return malformed(&decoder, "is not that of a field");
    return decode_type(&decoder);
}

Type *signature_decode_type(const SignatureScope *scope, Bytes *blob, Error *err)
{
    Decoder decoder = decoder_for(scope, *blob, err);
    Type *type = decode_type(&decoder);
    *blob = (Bytes){decoder.reader.next, blob_remaining(&decoder.reader)};
    return type;
}

Type *signature_decode_spec(const SignatureScope *scope, Bytes blob, bool *uses_generics, Error *err)
{
    Decoder decoder = decoder_for(scope, blob, err);
    if (blob_peek(&decoder.reader) == ELEMENT_PINNED) /* it means nothing here, but .NET accepts it */
        blob_u8(&decoder.reader);
    Type *type = decode_type(&decoder);
    *uses_generics |= decoder.uses_generics;
    return type;
}

bool signature_decode_instantiation(const SignatureScope *scope, Bytes blob, Arena *arena, TypeList *arguments,
                                    bool *uses_generics, Error *err)
{
    Decoder decoder = decoder_for(scope, blob, err);
    bool is_instantiation = blob_u8(&decoder.reader) == SIG_INSTANTIATION;
    arguments->count = blob_count(&decoder.reader);
    if (!is_instantiation || !arguments->count)
        return malformed(&decoder, "is not a list of generic arguments");
    arguments->items = ARENA_ARRAY(arena, Type *, arguments->count);
    bool decoded = decode_types(&decoder, arguments->items, arguments->count);
    *uses_generics |= decoder.uses_generics;
    return decoded;
}

Loader *signature_loader(const Signature *signature)
{
    return types_newest_loader(signature->return_type->loader, signature->parameters, signature->parameter_count);
}

void signature_keep(Loader *loader, const Signature *signature)
{
    loader_keep(loader, signature->return_type->loader);
    types_keep(loader, signature->parameters, signature->parameter_count);
}

const Signature *signature_copy(Loader *loader, const Signature *signature)
{
    Signature *copy = loader_allocate(loader, sizeof(Signature) + signature->parameter_count * sizeof(Type *));
    *copy = *signature;
    copy->parameters = (Type **)(copy + 1);
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        copy->parameters[i] = signature->parameters[i];
    return copy;
}

bool signature_equals(const Signature *first, const Signature *second)
{
    if (first->return_type != second->return_type || first->parameter_count != second->parameter_count ||
        first->generic_count != second->generic_count || first->call_kind != second->call_kind ||
        first->has_this != second->has_this || first->explicit_this != second->explicit_this)
        return false;
    for (uint32_t i = 0; i < first->parameter_count; i++) {
        if (first->parameters[i] != second->parameters[i])
            return false;
    }
    return true;
}
