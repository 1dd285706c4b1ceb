/* types/validation.c: the rules that a definition obeys if a compiler made it, and that nothing else relies on. */
#include "types/cast.h"
#include "types/dispatch.h"
#include "types/interface_search.h"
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
        !interfaces_include(definition, declaration->owner) && !type_has_variance(declaration->owner))
        return type_load_error(definition, err, "because it overrides '%s' of an interface that it does not implement",
                               declaration->name);
    return answer == ANSWER_YES;
}

/* Whether an earlier MethodImpl, of those in `bodies`, gives the same declaration another body. */
static bool has_rival(Arena *arena, Map *bodies, const Metadata *md, uint32_t row)
{
    Token declaration = md_token(md, MD_METHOD_IMPL_DECLARATION, row);
    uintptr_t earlier = (uintptr_t)map_get(bodies, declaration);
    map_put(arena, bodies, declaration, (void *)(uintptr_t)row);
    return earlier && md_token(md, MD_METHOD_IMPL_BODY, earlier) != md_token(md, MD_METHOD_IMPL_BODY, row);
}

static bool check_method_impls(Arena *arena, Type *definition, Error *err)
{
    MdRows rows = md_find_all(type_metadata(definition), MD_METHOD_IMPL_CLASS, definition->token);
    if (rows.count && !type_load(definition, LOAD_INTERFACES, err))
        return false;
    Map bodies = {0};
    for (uint32_t i = 0; i < rows.count; i++) {
        if (has_rival(arena, &bodies, type_metadata(definition), md_rows_at(rows, i)))
            return type_load_error(definition, err, "because it overrides one method more than once");
        if (!check_method_impl(definition, md_rows_at(rows, i), err))
            return false;
    }
    return true;
}

/* Callers know only the overridden method's constraints, so the override may ask for no type that those do not imply.
 * A generic base is left out, since its parameters' constraints would have to be read with its arguments. */
static bool check_override_constraints(Arena *arena, Method *method, Error *err)
{
    Type *parent = type_parent(method->owner);
    uint32_t slot;
    uint32_t inherited_count;
    if (!method_slot(method, &slot, err) || !type_slot_count(parent, &inherited_count, err))
        return false;
    const Method *overridden = slot < inherited_count ? type_slot_declaration(parent, slot, err) : method;
    if (!overridden || overridden == method || overridden->owner->argument_count ||
        overridden->argument_count != method->argument_count)
        return overridden;
    GenericContext context = {.method_arguments = overridden->arguments,
                              .method_argument_count = overridden->argument_count};
    for (uint32_t i = 0; i < method->argument_count; i++) {
        TypeList constraints;
        if (!type_constraints(method->arguments[i], &context, arena, &constraints, err))
            return false;
        CastResult result = CAST_YES;
        for (uint32_t k = 0; k < constraints.count && result == CAST_YES; k++)
            result = cast_is_assignable(overridden->arguments[i], constraints.items[k], err);
        if (result == CAST_NO)
            type_load_error(method->owner, err,
                            "because '%s' has stronger constraints than the method that it overrides", method->name);
        if (result != CAST_YES)
            return false;
    }
    return true;
}

static bool check_generic_methods(Arena *arena, Type *definition, Error *err)
{
    const Metadata *md = type_metadata(definition);
    for (uint32_t i = 0; md_row_count(md, MD_GENERIC_PARAM) && i < type_method_count(definition); i++) {
        BlobReader reader = blob_reader(type_method_view(definition, i).blob);
        if (!(blob_peek(&reader) & SIG_GENERIC))
            continue;
        Method *method = type_method_at(definition, i);
        if (md_find_all(md, MD_GENERIC_PARAM_OWNER, method->token).count > GENERIC_COUNT_LIMIT)
            return type_load_error(definition, err, "because '%s' has more than %d generic parameters", method->name,
                                   GENERIC_COUNT_LIMIT);
        if (method_is_virtual(method) && type_parent(definition) && !check_override_constraints(arena, method, err))
            return false;
    }
    return true;
}

static bool check_added_interfaces(Arena *arena, Type *type, Error *err)
{
    const Type *definition = type->definition;
    GenericContext context = type_context(type);
    Map added = {0};
    for (uint32_t i = interfaces_inherited_count(definition); i < definition->interface_count; i++) {
        Type *interface = type_substitute(definition->interfaces[i], &context, err);
        if (!interface)
            return false;
        if (type_method_count(interface) && map_get(&added, (uintptr_t)interface))
            return type_load_error(type, err, "because its arguments make two of its interfaces the same '%s'",
                                   interface->name);
        map_put(arena, &added, (uintptr_t)interface, interface);
    }
    return true;
}

/* Two interfaces that a class adds, such as I<T> and I<U>, must not become one, or their methods would be ambiguous. */
static bool check_interfaces_stay_apart(Type *type, Error *err)
{
    if (type->is_open || type_is_interface(type) || type->interface_count >= type->definition->interface_count)
        return true;
    Arena scratch = arena_open();
    bool are_apart = check_added_interfaces(&scratch, type, err);
    arena_close(&scratch);
    return are_apart;
}

static bool check_inherited_constraints(const Type *type, Error *err)
{
    Type *parent = type_parent(type);
    for (uint32_t i = interfaces_inherited_count(type); i < type->interface_count; i++) {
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
    Arena scratch = arena_open();
    bool is_well_formed = check_enclosing_types(definition, err) && check_method_impls(&scratch, definition, err) &&
                          check_generic_methods(&scratch, definition, err) && variance_check(definition, err);
    arena_close(&scratch);
    return is_well_formed;
}

bool validation_check(Type *type, Error *err)
{
    TypeShape *shape = type->shape;
    if (!shape || module_is_prechecked(type->module))
        return true;
    if (!shape->is_well_formed && !check_definition(type->definition, err))
        return false;
    shape->is_well_formed = true;
    return check_base_layout(type, err) && check_interfaces_stay_apart(type, err) &&
           check_inherited_constraints(type, err);
}
