/* types/variance.c: whether `in` and `out` parameters stand only where they may (ECMA-335 II.9.7).
 * Signatures are read as they lie, so that only the generic definitions in them have to be found.
 * A position is the variance that a parameter standing there may have, or 0 where it must have none. */
#include "types/internal.h"
#include "types/resolve.h"

typedef struct VarianceWalk {
    const Type *definition;
    BlobReader reader;
    Error *err;
} VarianceWalk;

static uint32_t variance_of(const Type *definition, uint32_t index)
{
    return index < definition->argument_count ? definition->arguments[index]->attributes & GENERIC_ATTR_VARIANCE_MASK
                                              : 0;
}

static Answer is_safe(VarianceWalk *walk, uint32_t position, uint32_t depth);

static Answer are_arguments_safe(VarianceWalk *walk, uint32_t position, uint32_t depth)
{
    blob_u8(&walk->reader);
    const Type *generic = resolve_type_in(walk->definition->module, blob_type_token(&walk->reader), NULL, walk->err);
    Answer answer = generic ? ANSWER_YES : ANSWER_FAILED;
    uint32_t count = blob_count(&walk->reader);
    for (uint32_t i = 0; i < count && answer == ANSWER_YES; i++) {
        uint32_t variance = variance_of(generic, i);
        uint32_t inner = variance ? position : 0;
        if (inner && variance == GENERIC_ATTR_CONTRAVARIANT)
            inner ^= GENERIC_ATTR_VARIANCE_MASK;
        answer = is_safe(walk, inner, depth + 1);
    }
    return answer;
}

static Answer is_safe(VarianceWalk *walk, uint32_t position, uint32_t depth)
{
    BlobReader *reader = &walk->reader;
    if (depth > SIG_DEPTH_LIMIT)
        return ANSWER_NO;
    blob_skip_modifiers(reader);
    BlobReader start = *reader;
    uint8_t element = blob_u8(reader);
    Answer answer = ANSWER_YES;
    if (element == ELEMENT_VAR) {
        uint32_t variance = variance_of(walk->definition, blob_compressed(reader));
        answer = answer_of(!variance || variance == position);
    } else if (element == ELEMENT_GENERICINST) {
        answer = are_arguments_safe(walk, position, depth);
    } else if (element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY) {
        answer = is_safe(walk, position, depth + 1);
    } else if (element == ELEMENT_BYREF || element == ELEMENT_PTR) {
        answer = is_safe(walk, 0, depth + 1);
    }
    *reader = start;
    blob_skip_type(reader);
    return answer;
}

static bool conclude(const VarianceWalk *walk, Answer answer, const char *place, const char *name)
{
    if (answer != ANSWER_NO)
        return answer == ANSWER_YES;
    return type_load_error(walk->definition, walk->err,
                           "because a covariant or contravariant type parameter was used illegally in %s '%s'", place,
                           name);
}

static bool check_method(const Type *definition, const Method *method, Error *err)
{
    VarianceWalk walk = {definition, blob_reader(method_signature_blob(method)), err};
    uint32_t count = blob_method_header(&walk.reader).parameter_count;
    if (!conclude(&walk, is_safe(&walk, GENERIC_ATTR_COVARIANT, 0), "the signature for the result of method",
                  method->name))
        return false;
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < count && answer == ANSWER_YES; i++)
        answer = is_safe(&walk, GENERIC_ATTR_CONTRAVARIANT, 0);
    return conclude(&walk, answer, "the signature for an argument in method", method->name);
}

static bool check_interfaces(const Type *definition, Error *err)
{
    const Metadata *md = type_metadata(definition);
    MdRows rows = md_find_all(md, MD_INTERFACE_IMPL_CLASS, definition->token);
    for (uint32_t i = 0; i < rows.count; i++) {
        Token token = md_token(md, MD_INTERFACE_IMPL_INTERFACE, md_rows_at(rows, i));
        if (token_table(token) != MD_TYPE_SPEC)
            continue;
        VarianceWalk walk = {definition, blob_reader(md_blob(md, MD_TYPE_SPEC_SIGNATURE, token_row(token))), err};
        if (!conclude(&walk, is_safe(&walk, GENERIC_ATTR_COVARIANT, 0), "an interface of", definition->name))
            return false;
    }
    return true;
}

bool variance_check(Type *definition, Error *err)
{
    if (!definition->shape->has_variance)
        return true;
    if (!type_load(definition, LOAD_BASES, err))
        return false;
    if (!type_is_interface(definition) && !definition->is_delegate)
        return type_load_error(definition, err,
                               "because it declares a covariant or contravariant type parameter and is not an "
                               "interface or delegate");
    for (uint32_t i = 0; i < type_method_count(definition); i++) {
        const Method *method = type_method_at(definition, i);
        if (method_is_virtual(method) && !check_method(definition, method, err))
            return false;
    }
    return check_interfaces(definition, err);
}
