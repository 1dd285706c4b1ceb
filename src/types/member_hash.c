/* A hash covers the member's name, and the full names of the types in its signature. Those are the same in every
 * module. A type parameter counts as the argument that it stands for. */
#include "types/member_hash.h"

/* Bounds the recursion, and the walk of an argument such as Pair<T, T>, which doubles at each level. */
enum { MOST_HASHED_TYPES = 1024 };

typedef struct Hasher {
    const SignatureView *view;
    BlobReader reader; /* which is failed if the signature has no hash */
    uint64_t hash;
    uint32_t type_count;
} Hasher;

static bool takes_another(Hasher *hasher)
{
    if (++hasher->type_count > MOST_HASHED_TYPES)
        blob_fail(&hasher->reader);
    return !hasher->reader.failed;
}

static void add_word(Hasher *hasher, uint64_t word)
{
    hasher->hash = hash_combine(hasher->hash, word);
}

/* The TypeDef or TypeRef within which one is declared, or zero. */
static Token enclosing_token(const Metadata *md, Token type)
{
    uint32_t row = token_row(type);
    if (token_table(type) == MD_TYPE_REF) {
        Token scope = md_token(md, MD_TYPE_REF_SCOPE, row);
        return token_table(scope) == MD_TYPE_REF ? scope : 0;
    }
    bool is_nested = type_flags_are_nested(md_cell(md, MD_TYPE_DEF_FLAGS, row));
    return is_nested ? token_make(MD_TYPE_DEF, md_enclosing_type(md, row)) : 0;
}

static void add_full_name(Hasher *hasher, const Metadata *md, Token type)
{
    do {
        const char *name_space;
        const char *name;
        if (!md_type_name(md, type, &name_space, &name)) {
            blob_fail(&hasher->reader);
            return;
        }
        add_word(hasher, hash_string(name));
        add_word(hasher, hash_string(name_space));
        type = enclosing_token(md, type);
    } while (!token_is_nil(type) && takes_another(hasher));
}

static void add_types(Hasher *hasher, Type *const *types, uint32_t count);

static void add_type(Hasher *hasher, const Type *type)
{
    if (type->shape) {
        add_full_name(hasher, type_metadata(type), type->token);
        add_types(hasher, type->arguments, type->argument_count);
    } else if (type_is_generic_parameter(type)) {
        add_word(hasher, type->parameter_index);
    } else if (type->element == ELEMENT_FNPTR) {
        add_types(hasher, &type->signature->return_type, 1);
        add_types(hasher, type->signature->parameters, type->signature->parameter_count);
    } else {
        add_types(hasher, &type->target, 1);
        add_word(hasher, type->element == ELEMENT_ARRAY ? type->rank : type->element);
    }
}

static void add_types(Hasher *hasher, Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; i < count && takes_another(hasher); i++)
        add_type(hasher, types[i]);
}

static void add_argument(Hasher *hasher)
{
    const Type *owner = hasher->view->owner;
    uint32_t index = blob_compressed(&hasher->reader);
    if (index < owner->argument_count)
        add_types(hasher, &owner->arguments[index], 1);
}

static void add_encoded_types(Hasher *hasher, uint32_t count);

static void add_encoded_type(Hasher *hasher)
{
    BlobReader *reader = &hasher->reader;
    blob_skip_modifiers(reader);
    uint8_t element = blob_u8(reader);
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        add_full_name(hasher, &hasher->view->module->md, blob_type_token(reader));
        break;
    case ELEMENT_VAR:
        add_argument(hasher);
        break;
    case ELEMENT_MVAR:
        add_word(hasher, blob_compressed(reader));
        break;
    case ELEMENT_SZARRAY:
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
        add_encoded_types(hasher, 1);
        add_word(hasher, element);
        break;
    case ELEMENT_ARRAY:
        add_encoded_types(hasher, 1);
        add_word(hasher, blob_array_shape(reader));
        break;
    case ELEMENT_GENERICINST:
        add_encoded_types(hasher, 1);
        add_encoded_types(hasher, blob_count(reader));
        break;
    case ELEMENT_FNPTR:
        add_encoded_types(hasher, blob_method_header(reader).parameter_count + 1);
        break;
    default:
        if (type_primitive(element))
            add_type(hasher, type_primitive(element));
        else
            blob_fail(reader);
    }
}

static void add_encoded_types(Hasher *hasher, uint32_t count)
{
    for (uint32_t i = 0; i < count && takes_another(hasher); i++)
        add_encoded_type(hasher);
}

static void add_signature(Hasher *hasher)
{
    if (blob_peek(&hasher->reader) == SIG_FIELD) {
        blob_u8(&hasher->reader);
        add_encoded_types(hasher, 1);
    } else {
        add_encoded_types(hasher, blob_method_header(&hasher->reader).parameter_count + 1);
    }
}

uint64_t member_hash(const MemberKey *key)
{
    Hasher hasher = {&key->signature, blob_reader(key->signature.blob), hash_string(key->name), 0};
    add_signature(&hasher);
    return hasher.reader.failed ? NO_HASH : hasher.hash;
}
