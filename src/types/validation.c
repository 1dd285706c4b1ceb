/* types/validation.c: the rules that a definition obeys if a compiler made it, and that nothing else relies on. */
#include "types/cast.h"
#include "types/internal.h"
#include "types/resolve.h"

/* A class may override a method with one whose return type is a narrower reference type. */
static Answer is_covariant_override(Method *body, Method *declaration, Error *err)
{
    if (type_is_interface(declaration->owner) || body->owner->is_value_type)
        return ANSWER_NO;
    if (body->argument_count)
        declaration = method_instantiate(declaration, body->arguments, body->argument_count, err);
    const Signature *wanted = declaration ? method_signature(declaration, err) : NULL;
    const Signature *given = wanted ? method_signature(body, err) : NULL;
    if (!given)
        return ANSWER_FAILED;
    if (given->parameter_count != wanted->parameter_count || given->return_type == wanted->return_type)
        return ANSWER_NO;
    for (uint32_t i = 0; i < given->parameter_count; i++) {
        if (given->parameters[i] != wanted->parameters[i])
            return ANSWER_NO;
    }
    Answer answer = type_is_known_reference(given->return_type, err);
    return answer == ANSWER_YES ? (Answer)cast_is_assignable(given->return_type, wanted->return_type, err) : answer;
}

static Answer signatures_fit(Method *body, Method *declaration, Error *err)
{
    if (!body->token || !declaration->token || body->argument_count != declaration->argument_count)
        return ANSWER_NO;
    SignatureView given = type_method_view(body->owner, body->index);
    SignatureView wanted = type_method_view(declaration->owner, declaration->index);
    Answer answer = signatures_match(&given, &wanted, err);
    return answer == ANSWER_NO ? is_covariant_override(body, declaration, err) : answer;
}

static bool check_method_impl(Type *definition, uint32_t row, Error *err)
{
    const Metadata *md = type_metadata(definition);
    GenericContext context = type_context(definition);
    Method *body = resolve_method_in(definition->module, md_token(md, MD_METHOD_IMPL_BODY, row), &context, err);
    if (!body)
        return false;
    Method *declaration =
        resolve_method_in(definition->module, md_token(md, MD_METHOD_IMPL_DECLARATION, row), &context, err);
    Answer answer = declaration ? signatures_fit(body, declaration, err) : ANSWER_FAILED;
    if (answer == ANSWER_NO) {
        type_error(definition, err,
                   "Signature of the body and declaration in a method implementation do not match.  Type: '%s'.  "
                   "Assembly: '%s'.");
        return error_note(err, " Method: '%s'.", body->name);
    }
    if (answer == ANSWER_YES && type_is_interface(declaration->owner) && declaration->owner != definition &&
        !types_contain(definition->interfaces, definition->interface_count, declaration->owner) &&
        !type_has_variance(declaration->owner))
        return type_load_error(definition, err, "because it overrides '%s' of an interface that it does not implement",
                               declaration->name);
    return answer == ANSWER_YES;
}

/* Whether an earlier MethodImpl gives the same declaration another body. */
static bool has_rival(const Metadata *md, MdRows rows, uint32_t index)
{
    Token declaration = md_token(md, MD_METHOD_IMPL_DECLARATION, md_rows_at(rows, index));
    Token body = md_token(md, MD_METHOD_IMPL_BODY, md_rows_at(rows, index));
    for (uint32_t i = 0; i < index; i++) {
        if (md_token(md, MD_METHOD_IMPL_DECLARATION, md_rows_at(rows, i)) == declaration &&
            md_token(md, MD_METHOD_IMPL_BODY, md_rows_at(rows, i)) != body)
            return true;
    }
    return false;
}

static bool check_method_impls(Type *definition, Error *err)
{
    MdRows rows = md_find_all(type_metadata(definition), MD_METHOD_IMPL_CLASS, definition->token);
    if (rows.count && !type_load(definition, LOAD_INTERFACES, err))
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (has_rival(type_metadata(definition), rows, i))
            return type_load_error(definition, err, "because it overrides one method more than once");
        if (!check_method_impl(definition, md_rows_at(rows, i), err))
            return false;
    }
    return true;
}

static bool check_inherited_constraints(const Type *type, Error *err)
{
    Type *parent = type_parent(type);
    for (uint32_t i = parent ? parent->interface_count : 0; i < type->interface_count; i++) {
        if (!cast_check_all_constraints(type->interfaces[i], err))
            return false;
    }
    return !parent || cast_check_all_constraints(parent, err);
}

static bool check_base_layout(const Type *type, Error *err)
{
    const Type *parent = type_parent(type);
    if (type->is_value_type || !(type->attributes & TYPE_ATTR_LAYOUT_MASK) || !parent || !type_parent(parent) ||
        (parent->attributes & TYPE_ATTR_LAYOUT_MASK))
        return true;
    return type_load_error(type, err, "because the format is invalid");
}

static bool check_enclosing_types(const Type *definition, Error *err)
{
    uint32_t row = token_row(definition->token);
    for (uint32_t depth = 0; row && depth <= MD_NESTING_LIMIT; depth++)
        row = md_enclosing_type(type_metadata(definition), row);
    return !row || type_load_error(definition, err, "because it is nested in itself, or in more than %d types",
                                   MD_NESTING_LIMIT);
}

static bool check_definition(Type *definition, Error *err)
{
    return check_enclosing_types(definition, err) && check_method_impls(definition, err) &&
           variance_check(definition, err);
}

bool validation_check(Type *type, Error *err)
{
    TypeShape *shape = type->shape;
    if (!shape || module_is_prechecked(type->module))
        return true;
    if (!shape->is_well_formed && !check_definition(type->definition, err))
        return false;
    shape->is_well_formed = true;
    return check_base_layout(type, err) && check_inherited_constraints(type, err);
}
