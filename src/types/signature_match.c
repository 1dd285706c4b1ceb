/* types/signature_match.c: comparing signatures of different modules as they lie in metadata.
 * Overloads that do not match must not bind the assemblies of their parameters, so nothing is decoded here. */
#include "types/internal.h"
#include "types/resolve.h"

typedef struct Side {
    const SignatureView *view;
    BlobReader reader;
} Side;

typedef struct Comparison {
    Side first;
    Side second;
    uint32_t depth;
    Error *err;
} Comparison;

static Answer match_types(Comparison *comparison);

static Type *resolve_on(const Side *side, Token token, Error *err)
{
    GenericContext context = type_context(side->view->owner);
    return resolve_type_in(side->view->module, token, &context, err);
}

static Answer token_names(const Side *side, Token token, const Type *type, Error *err)
{
    const char *name_space;
    const char *name;
    if (md_type_name(&side->view->module->md, token, &name_space, &name) && strcmp(name, type->name) != 0)
        return ANSWER_NO;
    const Type *named = resolve_on(side, token, err);
    return named ? answer_of(named == type) : ANSWER_FAILED;
}

static Answer match_tokens(Comparison *comparison)
{
    Module *first_module = comparison->first.view->module;
    Module *second_module = comparison->second.view->module;
    Token first = blob_type_token(&comparison->first.reader);
    Token second = blob_type_token(&comparison->second.reader);
    if (first_module == second_module && first == second)
        return ANSWER_YES;
    const char *name_space;
    const char *first_name;
    const char *second_name;
    if (md_type_name(&first_module->md, first, &name_space, &first_name) &&
        md_type_name(&second_module->md, second, &name_space, &second_name) && strcmp(first_name, second_name) != 0)
        return ANSWER_NO;
    const Type *first_type = resolve_on(&comparison->first, first, comparison->err);
    const Type *second_type = first_type ? resolve_on(&comparison->second, second, comparison->err) : NULL;
    return second_type ? answer_of(first_type == second_type) : ANSWER_FAILED;
}

/* What the index after an ELEMENT_VAR stands for, or null. */
static const Type *read_argument(Side *side)
{
    uint32_t index = blob_compressed(&side->reader);
    return index < side->view->owner->argument_count ? side->view->owner->arguments[index] : NULL;
}

static Answer blob_is_type(Side *side, const Type *type, Error *err);

static Answer blob_is_each(Side *side, Type *const *types, uint32_t count, Error *err)
{
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < count && answer == ANSWER_YES; i++)
        answer = blob_is_type(side, types[i], err);
    return answer;
}

static Answer blob_is_instance(Side *side, const Type *type, Error *err)
{
    blob_u8(&side->reader);
    Answer answer = token_names(side, blob_type_token(&side->reader), type->definition, err);
    if (answer != ANSWER_YES)
        return answer;
    if (blob_compressed(&side->reader) != type->argument_count)
        return ANSWER_NO;
    return blob_is_each(side, type->arguments, type->argument_count, err);
}

static Answer blob_is_function_pointer(Side *side, const Signature *signature, Error *err)
{
    SigHeader header = blob_method_header(&side->reader);
    if (header.parameter_count != signature->parameter_count)
        return ANSWER_NO;
    blob_skip_modifiers(&side->reader);
    Answer answer = blob_is_type(side, signature->return_type, err);
    return answer == ANSWER_YES ? blob_is_each(side, signature->parameters, signature->parameter_count, err) : answer;
}

/* Compares a generic argument, which has no modifiers and no method parameters, with the other side's blob. */
static Answer blob_is_type(Side *side, const Type *type, Error *err)
{
    if (!type)
        return ANSWER_NO;
    uint8_t element = blob_u8(&side->reader);
    switch (element) {
    case ELEMENT_VAR:
        return answer_of(read_argument(side) == type);
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return token_names(side, blob_type_token(&side->reader), type, err);
    case ELEMENT_GENERICINST:
        return blob_is_instance(side, type, err);
    case ELEMENT_FNPTR:
        return type->element == element ? blob_is_function_pointer(side, type->signature, err) : ANSWER_NO;
    case ELEMENT_SZARRAY:
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_ARRAY: {
        Answer answer = type->element == element ? blob_is_type(side, type->target, err) : ANSWER_NO;
        if (answer == ANSWER_YES && element == ELEMENT_ARRAY)
            return answer_of(blob_array_shape(&side->reader) == type->rank);
        return answer;
    }
    default:
        return answer_of(type_primitive(element) == type);
    }
}

static Answer match_several(Comparison *comparison, uint32_t count)
{
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < count && answer == ANSWER_YES; i++)
        answer = match_types(comparison);
    return answer;
}

static Answer match_methods(Comparison *comparison)
{
    SigHeader first = blob_method_header(&comparison->first.reader);
    SigHeader second = blob_method_header(&comparison->second.reader);
    if (first.convention != second.convention || first.generic_count != second.generic_count ||
        first.parameter_count != second.parameter_count)
        return ANSWER_NO;
    return match_several(comparison, first.parameter_count + 1);
}

/* What follows the leading type of an instantiation or a rank array. */
static Answer match_suffix(Comparison *comparison, uint8_t element)
{
    BlobReader *first = &comparison->first.reader;
    BlobReader *second = &comparison->second.reader;
    if (element == ELEMENT_ARRAY)
        return answer_of(blob_array_shape(first) == blob_array_shape(second));
    uint32_t count = blob_compressed(first);
    return count == blob_compressed(second) ? match_several(comparison, count) : ANSWER_NO;
}

static Answer match_operands(Comparison *comparison, uint8_t element)
{
    Answer answer;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return match_tokens(comparison);
    case ELEMENT_CMOD_OPT:
    case ELEMENT_CMOD_REQD:
        answer = match_tokens(comparison);
        return answer == ANSWER_YES ? match_types(comparison) : answer;
    case ELEMENT_MVAR:
        return answer_of(blob_compressed(&comparison->first.reader) == blob_compressed(&comparison->second.reader));
    case ELEMENT_SZARRAY:
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
        return match_types(comparison);
    case ELEMENT_ARRAY:
    case ELEMENT_GENERICINST:
        answer = match_types(comparison);
        return answer == ANSWER_YES ? match_suffix(comparison, element) : answer;
    case ELEMENT_FNPTR:
        return match_methods(comparison);
    default:
        return answer_of(type_primitive(element) != NULL);
    }
}

static Answer match_argument(Side *parameter, Side *other, Error *err)
{
    blob_u8(&parameter->reader);
    return blob_is_type(other, read_argument(parameter), err);
}

static Answer match_types(Comparison *comparison)
{
    if (blob_peek(&comparison->first.reader) == ELEMENT_VAR)
        return match_argument(&comparison->first, &comparison->second, comparison->err);
    if (blob_peek(&comparison->second.reader) == ELEMENT_VAR)
        return match_argument(&comparison->second, &comparison->first, comparison->err);
    uint8_t element = blob_u8(&comparison->first.reader);
    if (element != blob_u8(&comparison->second.reader) || comparison->depth == SIG_DEPTH_LIMIT)
        return ANSWER_NO;
    comparison->depth++;
    Answer answer = match_operands(comparison, element);
    comparison->depth--;
    return answer;
}

Answer signatures_match(const SignatureView *first, const SignatureView *second, Error *err)
{
    bool same_meaning = first->module == second->module && first->owner->arguments == second->owner->arguments;
    if (same_meaning && first->blob.data == second->blob.data)
        return ANSWER_YES;
    Comparison comparison = {{first, blob_reader(first->blob)}, {second, blob_reader(second->blob)}, 0, err};
    if (blob_peek(&comparison.first.reader) != SIG_FIELD)
        return match_methods(&comparison);
    if (blob_u8(&comparison.first.reader) != blob_u8(&comparison.second.reader))
        return ANSWER_NO;
    return match_types(&comparison);
}
