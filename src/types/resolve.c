#include "types/resolve.h"

#include "types/internal.h"

static const GenericContext no_generics;

static bool check_token(Module *module, Token token, Error *err)
{
    return LIKELY(md_has_token(&module->md, token)) || module_check_token(module, token, err);
}

static void *wrong_kind(const Module *module, Token token, const char *wanted, Error *err)
{
    module_bad_image(module, err, "token 0x%08x does not name %s", token, wanted);
    return NULL;
}

static Type *resolve_type_ref(Module *module, Token token, Error *err)
{
    Type *type = module->type_refs[token_row(token)];
    if (LIKELY(type))
        return type;
    TypeLocation location;
    if (!module_locate_type(module, token, &location, err))
        return NULL;
    type = type_from_definition(location.module, token_make(MD_TYPE_DEF, location.row), err);
    if (type)
        module->type_refs[token_row(token)] = type;
    return type;
}

static Type *resolve_type_spec(Module *module, uint32_t row, const GenericContext *generics, Error *err)
{
    Type *type = module->type_specs[row];
    if (type)
        return type;
    SignatureScope scope = {.module = module, .generics = generics ? *generics : no_generics};
    bool uses_generics = false;
    type = signature_decode_spec(&scope, md_blob(&module->md, MD_TYPE_SPEC_SIGNATURE, row), &uses_generics, err);
    if (type && !uses_generics)
        module->type_specs[row] = type;
    return type;
}

Type *resolve_type_in(Module *module, uint32_t token, const GenericContext *generics, Error *err)
{
    if (!check_token(module, token, err))
        return NULL;
    switch (token_table(token)) {
    case MD_TYPE_DEF:
        return type_from_definition(module, token, err);
    case MD_TYPE_REF:
        return resolve_type_ref(module, token, err);
    case MD_TYPE_SPEC:
        return resolve_type_spec(module, token_row(token), generics, err);
    default:
        return wrong_kind(module, token, "a type", err);
    }
}

static Type *member_owner(Module *module, MdColumn list, uint32_t row, Error *err)
{
    return type_from_definition(module, token_make(MD_TYPE_DEF, md_member_owner(&module->md, list, row)), err);
}

static Method *resolve_method_def(Module *module, Token token, Error *err)
{
    uint32_t row = token_row(token);
    Method *method = module->method_defs[row];
    if (LIKELY(method))
        return method;
    Type *owner = member_owner(module, MD_TYPE_DEF_METHODS, row, err);
    if (!owner)
        return NULL;
    uint32_t index = rows_index_of(owner->shape->methods, row);
    if (index == NO_INDEX)
        return wrong_kind(module, token, "a method of any type", err);
    method = type_method_at(owner, index);
    module->method_defs[row] = method;
    return method;
}

static Field *resolve_field_def(Module *module, Token token, Error *err)
{
    uint32_t row = token_row(token);
    Field *field = module->fields[row];
    if (LIKELY(field))
        return field;
    Type *owner = member_owner(module, MD_TYPE_DEF_FIELDS, row, err);
    if (!owner)
        return NULL;
    uint32_t index = rows_index_of(owner->shape->fields, row);
    if (index == NO_INDEX)
        return wrong_kind(module, token, "a field of any type", err);
    field = type_field_at(owner, index);
    module->fields[row] = field;
    return field;
}

static Method *resolve_def_or_ref(Module *module, Token token, const GenericContext *generics, bool *uses_generics,
                                  Error *err)
{
    if (token_table(token) == MD_METHOD_DEF)
        return resolve_method_def(module, token, err);
    Member member = {0};
    if (token_table(token) == MD_MEMBER_REF &&
        !member_ref_resolve(module, token_row(token), generics, &member, uses_generics, err))
        return NULL;
    return member.method ? member.method : wrong_kind(module, token, "a method", err);
}

static Method *resolve_method_spec(Module *module, uint32_t row, const GenericContext *generics, Error *err)
{
    Method *method = module->method_specs[row];
    if (method)
        return method;
    bool uses_generics = false;
    Token token = md_token(&module->md, MD_METHOD_SPEC_METHOD, row);
    Method *generic =
        check_token(module, token, err) ? resolve_def_or_ref(module, token, generics, &uses_generics, err) : NULL;
    if (!generic)
        return NULL;
    Arena scratch = arena_open();
    SignatureScope scope = {.module = module, .generics = generics ? *generics : no_generics};
    Bytes blob = md_blob(&module->md, MD_METHOD_SPEC_INSTANTIATION, row);
    TypeList arguments;
    if (signature_decode_instantiation(&scope, blob, &scratch, &arguments, &uses_generics, err))
        method = method_instantiate(generic, arguments.items, arguments.count, err);
    arena_close(&scratch);
    if (method && !uses_generics)
        module->method_specs[row] = method;
    return method;
}

Method *resolve_method_in(Module *module, uint32_t token, const GenericContext *generics, Error *err)
{
    if (!check_token(module, token, err))
        return NULL;
    if (token_table(token) == MD_METHOD_SPEC)
        return resolve_method_spec(module, token_row(token), generics, err);
    bool uses_generics = false;
    return resolve_def_or_ref(module, token, generics, &uses_generics, err);
}

Field *resolve_field_in(Module *module, uint32_t token, const GenericContext *generics, Error *err)
{
    if (!check_token(module, token, err))
        return NULL;
    if (token_table(token) == MD_FIELD)
        return resolve_field_def(module, token, err);
    Member member = {0};
    bool uses_generics = false;
    if (token_table(token) == MD_MEMBER_REF &&
        !member_ref_resolve(module, token_row(token), generics, &member, &uses_generics, err))
        return NULL;
    return member.field ? member.field : wrong_kind(module, token, "a field", err);
}

bool resolve_member_in(Module *module, uint32_t token, const GenericContext *generics, Member *member, Error *err)
{
    *member = (Member){0};
    bool uses_generics = false;
    switch (token_table(token)) {
    case MD_MEMBER_REF:
        return check_token(module, token, err) &&
               member_ref_resolve(module, token_row(token), generics, member, &uses_generics, err);
    case MD_METHOD_DEF:
    case MD_METHOD_SPEC:
        member->method = resolve_method_in(module, token, generics, err);
        return member->method != NULL;
    case MD_FIELD:
        member->field = resolve_field_in(module, token, generics, err);
        return member->field != NULL;
    default:
        member->type = resolve_type_in(module, token, generics, err);
        return member->type != NULL;
    }
}

/* Null, with the error set, for a synthetic method that has no tokens. */
static const TokenScope *scope_of(Method *context, Token token, Error *err)
{
    const SyntheticBody *body = synthetic_body(context, err);
    if (body && !body->scope)
        return wrong_kind(context->module, token, "anything", err);
    return body ? body->scope : NULL;
}

bool resolve_member(Method *context, uint32_t token, Member *member, Error *err)
{
    if (!context->synthetic) {
        GenericContext generics = method_context(context);
        return resolve_member_in(context->module, token, &generics, member, err);
    }
    *member = (Member){0};
    const TokenScope *scope = scope_of(context, token, err);
    return scope && scope->member(scope, token, member, err);
}

Type *resolve_type(Method *context, uint32_t token, Error *err)
{
    Member member;
    if (!resolve_member(context, token, &member, err))
        return NULL;
    return member.type ? member.type : wrong_kind(context->module, token, "a type", err);
}

Method *resolve_method(Method *context, uint32_t token, Error *err)
{
    Member member;
    if (!resolve_member(context, token, &member, err))
        return NULL;
    return member.method ? member.method : wrong_kind(context->module, token, "a method", err);
}

Field *resolve_field(Method *context, uint32_t token, Error *err)
{
    Member member;
    if (!resolve_member(context, token, &member, err))
        return NULL;
    return member.field ? member.field : wrong_kind(context->module, token, "a field", err);
}

const Signature *resolve_signature(Method *context, uint32_t token, Arena *arena, Error *err)
{
    if (context->synthetic) {
        const TokenScope *scope = scope_of(context, token, err);
        return scope ? scope->signature(scope, token, arena, err) : NULL;
    }
    Module *module = context->module;
    if (token_table(token) != MD_STAND_ALONE_SIG || !md_has_token(&module->md, token))
        return wrong_kind(module, token, "a signature", err);
    SignatureScope scope = {.module = module, .generics = method_context(context)};
    return signature_decode(&scope, md_blob(&module->md, MD_STAND_ALONE_SIG_SIGNATURE, token_row(token)), arena, err);
}

bool resolve_string(Method *context, uint32_t token, Arena *arena, Bytes *utf16, Error *err)
{
    if (context->synthetic) {
        const TokenScope *scope = scope_of(context, token, err);
        return scope && scope->string(scope, token, arena, utf16, err);
    }
    return md_user_string(&context->module->md, token, utf16) || wrong_kind(context->module, token, "a string", err);
}
