#include "types/cast.h"

#include "base/vector.h"
#include "types/interface_search.h"

/* Variance can ask for ever larger types, so a question this deep is answered no. */
enum { CAST_DEPTH_LIMIT = 64 };

/* The questions that are being answered, innermost first. One that depends on itself is answered no. */
typedef struct Question {
    Type *source;
    Type *target;
    uint32_t depth;
    const struct Question *outer;
    Error *err;
} Question;

static CastResult answer(const Question *question);

static CastResult result_of(bool yes)
{
    return yes ? CAST_YES : CAST_NO;
}

static CastResult ask(const Question *outer, Type *source, Type *target)
{
    for (const Question *open = outer; open; open = open->outer) {
        if (open->source == source && open->target == target)
            return CAST_NO;
    }
    Question question = {source, target, outer->depth + 1, outer, outer->err};
    return question.depth > CAST_DEPTH_LIMIT ? CAST_NO : answer(&question);
}

bool cast_derives_from(const Type *type, const Type *base)
{
    while (type && type != base)
        type = type_parent(type);
    return type != NULL;
}

static bool admits_only_references(const Type *bound)
{
    return type_is_reference(bound) && !type_is_interface(bound) && bound != core_types.object &&
           bound != core_types.value_type && bound != core_types.enumeration;
}

/* Each parameter is visited once, since bad metadata can constrain them to one another in cycles. */
static CastResult parameter_is_reference(Type *parameter, Error *err)
{
    if (parameter->attributes & GENERIC_ATTR_REFERENCE_TYPE)
        return CAST_YES;
    Arena scratch = arena_open();
    VECTOR(Type *) reached = {0};
    VECTOR_PUSH(&scratch, &reached, parameter);
    CastResult result = CAST_NO;
    for (uint32_t next = 0; result == CAST_NO && next < reached.count; next++) {
        TypeList constraints = {0};
        result = type_constraints(reached.items[next], NULL, &scratch, &constraints, err) ? CAST_NO : CAST_FAILED;
        for (uint32_t i = 0; result == CAST_NO && i < constraints.count; i++) {
            Type *bound = constraints.items[i];
            if (type_is_generic_parameter(bound) && !types_contain(reached.items, reached.count, bound))
                VECTOR_PUSH(&scratch, &reached, bound);
            result = result_of(admits_only_references(bound));
        }
    }
    arena_close(&scratch);
    return result;
}

Answer type_is_known_reference(Type *type, Error *err)
{
    return type_is_generic_parameter(type) ? (Answer)parameter_is_reference(type, err)
                                           : answer_of(type_is_reference(type));
}

/* Assignable without boxing, as variance and array covariance need. */
static CastResult reference_converts(const Question *question, Type *source, Type *target)
{
    if (source == target)
        return CAST_YES;
    Answer is_reference = type_is_known_reference(source, question->err);
    return is_reference == ANSWER_YES ? ask(question, source, target) : (CastResult)is_reference;
}

/* Signed and unsigned integers of one width, and their enums, are interchangeable in arrays (I.8.7, reduced types). */
static unsigned reduced_element(Type *type)
{
    unsigned element = type_underlying(type)->element;
    switch (element) {
    case ELEMENT_U1:
    case ELEMENT_U2:
    case ELEMENT_U4:
    case ELEMENT_U8:
    case ELEMENT_U:
        return element - 1;
    default:
        return element;
    }
}

static CastResult element_converts(const Question *question, Type *source, Type *target)
{
    if (type_is_primitive(type_underlying(source)))
        return result_of(reduced_element(source) == reduced_element(target));
    return reference_converts(question, source, target);
}

static CastResult converts_by_variance(const Question *question, const Type *source)
{
    const Type *target = question->target;
    if (source->definition != target->definition)
        return CAST_NO;
    CastResult result = CAST_YES;
    for (uint32_t i = 0; i < target->argument_count && result == CAST_YES; i++) {
        Type *from = source->arguments[i];
        Type *to = target->arguments[i];
        uint32_t variance = target->definition->arguments[i]->attributes & GENERIC_ATTR_VARIANCE_MASK;
        if (variance == GENERIC_ATTR_COVARIANT)
            result = reference_converts(question, from, to);
        else if (variance == GENERIC_ATTR_CONTRAVARIANT)
            result = reference_converts(question, to, from);
        else
            result = result_of(from == to);
    }
    return result;
}

static CastResult answer_for_interface(const Question *question)
{
    Type *source = question->source;
    Type *target = question->target;
    if (type_is_vector(source) && core_types_is_array_interface(target->definition))
        return element_converts(question, source->target, target->arguments[0]);
    if (!type_load(source, LOAD_INTERFACES, question->err))
        return CAST_FAILED;
    if (interfaces_include(source, target))
        return CAST_YES;
    if (!type_has_variance(target))
        return CAST_NO;
    CastResult result = converts_by_variance(question, source);
    MdRows candidates = interfaces_matching(source, target->definition);
    for (uint32_t i = 0; i < candidates.count && result == CAST_NO; i++)
        result = converts_by_variance(question, source->interfaces[md_rows_at(candidates, i)]);
    return result;
}

static CastResult answer_for_parameter(const Question *question)
{
    Type *parameter = question->source;
    if (question->target == core_types.object ||
        (question->target == core_types.value_type && (parameter->attributes & GENERIC_ATTR_VALUE_TYPE)))
        return CAST_YES;
    Arena scratch = arena_open();
    TypeList constraints = {0};
    CastResult result =
        type_constraints(parameter, NULL, &scratch, &constraints, question->err) ? CAST_NO : CAST_FAILED;
    for (uint32_t i = 0; result == CAST_NO && i < constraints.count; i++)
        result = ask(question, constraints.items[i], question->target);
    arena_close(&scratch);
    return result;
}

static CastResult answer_for_array(const Question *question)
{
    const Type *source = question->source;
    const Type *target = question->target;
    if (source->rank != target->rank || (type_is_vector(target) && !type_is_vector(source)))
        return CAST_NO;
    return source->target == target->target ? CAST_YES : element_converts(question, source->target, target->target);
}

static CastResult answer(const Question *question)
{
    Type *source = question->source;
    Type *target = question->target;
    if (source == target)
        return CAST_YES;
    if (type_is_generic_parameter(source))
        return answer_for_parameter(question);
    if (type_is_descriptor(source) || type_is_descriptor(target)) {
        bool are_alike = source->element == target->element && source->target;
        return are_alike ? element_converts(question, source->target, target->target) : CAST_NO;
    }
    if (target == core_types.object)
        return CAST_YES;
    if (type_is_array(target))
        return answer_for_array(question);
    if (type_is_interface(target))
        return answer_for_interface(question);
    if (type_has_variance(target)) /* a delegate, so sealed */
        return converts_by_variance(question, source);
    if (!type_load(source, LOAD_BASES, question->err))
        return CAST_FAILED;
    return result_of(cast_derives_from(source, target));
}

CastResult cast_is_assignable(Type *source, Type *target, Error *err)
{
    Question question = {.source = source, .target = target, .err = err};
    return answer(&question);
}

CastResult cast_is_instance(Type *source, Type *target, Error *err)
{
    return type_nullable_argument(target) == source ? CAST_YES : cast_is_assignable(source, target, err);
}
