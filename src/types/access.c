#include "types/access.h"

#include "types/interface_search.h"
#include "types/names.h"

/* What one assembly may see of another. Zero is left for "not yet known". */
typedef enum Trust { TRUST_PUBLIC = 1, TRUST_FRIEND, TRUST_UNLIMITED } Trust;

static Trust trust_between(const Assembly *accessor, const Assembly *target)
{
    uint64_t key = (uint64_t)low_pointer(accessor) << 32 | low_pointer(target);
    Loader *loader = loader_keeps(accessor->loader, target->loader) ? accessor->loader : target->loader;
    Map *trusts = &loader->maps[LOADER_TRUSTS];
    Trust trust = (Trust)(uintptr_t)map_get(trusts, key);
    if (trust)
        return trust;
    if (assembly_ignores_access_checks(accessor, target))
        trust = TRUST_UNLIMITED;
    else
        trust = assembly_is_friend(target, accessor) ? TRUST_FRIEND : TRUST_PUBLIC;
    if (trust != TRUST_UNLIMITED && (accessor->is_dynamic || target->is_dynamic))
        return trust;                            /* an attribute may yet be added */
    if (!loader_keeps(loader, accessor->loader)) /* the entry could outlive one of the two */
        return trust;
    loader_lock(loader);
    map_put(&loader->tables, trusts, key, (void *)(uintptr_t)trust);
    loader_unlock(loader);
    return trust;
}

static Answer inherits_from(Type *type, const Type *definition, Error *err)
{
    if (!type_load(type, LOAD_INTERFACES, err))
        return ANSWER_FAILED;
    MdRows candidates = type_is_interface(definition) ? interfaces_matching(type, definition) : (MdRows){0};
    for (uint32_t i = 0; i < candidates.count; i++) {
        if (type->interfaces[md_rows_at(candidates, i)]->definition == definition)
            return ANSWER_YES;
    }
    return answer_of(type_ancestor(type, definition) != NULL);
}

/* Whether `type`, or a type that encloses it, inherits from `definition`. */
static Answer is_family(Type *type, const Type *definition, Error *err)
{
    for (uint32_t depth = 0; depth < MD_NESTING_LIMIT; depth++) {
        Answer answer = inherits_from(type, definition, err);
        Token enclosing = type_enclosing_token(type);
        if (answer != ANSWER_NO || !enclosing)
            return answer;
        type = type_from_definition(type->module, enclosing, err);
        if (!type)
            return ANSWER_FAILED;
    }
    return ANSWER_NO;
}

static bool lies_within(const Type *type, const Type *outer)
{
    uint32_t row = token_row(type->token);
    for (uint32_t depth = 0; row && row != token_row(outer->token) && depth < MD_NESTING_LIMIT; depth++)
        row = md_enclosing_type(type_metadata(type), row);
    return row == token_row(outer->token);
}

static Answer may_use_in_module(const Method *caller, const Type *declarer, uint32_t access, Error *err)
{
    if ((access != ACCESS_PRIVATE && access != ACCESS_FAMILY && access != ACCESS_FAMILY_AND_ASSEMBLY) ||
        module_is_prechecked(caller->module) || lies_within(caller->owner, declarer) ||
        token_row(declarer->token) == MODULE_TYPE_ROW)
        return ANSWER_YES;
    Answer answer =
        access == ACCESS_PRIVATE ? ANSWER_NO : is_family(caller->owner->definition, declarer->definition, err);
    if (answer != ANSWER_NO)
        return answer;
    return answer_of(trust_between(caller->module->assembly, caller->module->assembly) == TRUST_UNLIMITED);
}

/* `access` is an ACCESS_ value, of something that `declarer` declares. */
static Answer may_use(const Method *caller, const Type *declarer, uint32_t access, Error *err)
{
    if (access == ACCESS_PUBLIC)
        return ANSWER_YES;
    if (declarer->module == caller->module)
        return may_use_in_module(caller, declarer, access, err);
    Trust trust = trust_between(caller->module->assembly, type_assembly(declarer));
    bool is_friend = trust == TRUST_FRIEND;
    if (trust == TRUST_UNLIMITED || (is_friend && (access == ACCESS_ASSEMBLY || access == ACCESS_FAMILY_OR_ASSEMBLY)))
        return ANSWER_YES;
    if (access == ACCESS_FAMILY || access == ACCESS_FAMILY_OR_ASSEMBLY ||
        (access == ACCESS_FAMILY_AND_ASSEMBLY && is_friend))
        return is_family(caller->owner->definition, declarer->definition, err);
    return ANSWER_NO;
}

uint32_t access_of_type(uint32_t attributes)
{
    static const uint8_t accesses[TYPE_ATTR_VISIBILITY_MASK + 1] = {
        [TYPE_ATTR_NOT_PUBLIC] = ACCESS_ASSEMBLY,
        [TYPE_ATTR_PUBLIC] = ACCESS_PUBLIC,
        [TYPE_ATTR_NESTED_PUBLIC] = ACCESS_PUBLIC,
        [TYPE_ATTR_NESTED_PRIVATE] = ACCESS_PRIVATE,
        [TYPE_ATTR_NESTED_FAMILY] = ACCESS_FAMILY,
        [TYPE_ATTR_NESTED_ASSEMBLY] = ACCESS_ASSEMBLY,
        [TYPE_ATTR_NESTED_FAMILY_AND_ASSEMBLY] = ACCESS_FAMILY_AND_ASSEMBLY,
        [TYPE_ATTR_NESTED_FAMILY_OR_ASSEMBLY] = ACCESS_FAMILY_OR_ASSEMBLY,
    };
    return accesses[attributes & TYPE_ATTR_VISIBILITY_MASK];
}

static Answer may_see_definition(const Method *caller, const Type *type, Error *err)
{
    if (type->module == caller->module && module_is_prechecked(type->module))
        return ANSWER_YES;
    for (uint32_t depth = 0; depth < MD_NESTING_LIMIT; depth++) {
        Token token = type_enclosing_token(type);
        const Type *enclosing = token ? type_from_definition(type->module, token, err) : type;
        if (!enclosing)
            return ANSWER_FAILED;
        Answer answer = may_use(caller, enclosing, access_of_type(type->attributes), err);
        if (answer != ANSWER_YES || !token)
            return answer;
        type = enclosing;
    }
    return ANSWER_NO;
}

static Answer may_see(const Method *caller, const Type *type, Error *err);

static Answer may_see_each(const Method *caller, Type *const *types, uint32_t count, Error *err)
{
    Answer answer = ANSWER_YES;
    for (uint32_t i = 0; i < count && answer == ANSWER_YES; i++)
        answer = may_see(caller, types[i], err);
    return answer;
}

static Answer may_see(const Method *caller, const Type *type, Error *err)
{
    if (types_contain(caller->arguments, caller->argument_count, type) ||
        types_contain(caller->owner->arguments, caller->owner->argument_count, type))
        return ANSWER_YES;
    if (!type->shape)
        return type->target ? may_see(caller, type->target, err) : ANSWER_YES;
    Answer answer = may_see_definition(caller, type, err);
    return answer == ANSWER_YES ? may_see_each(caller, type->arguments, type->argument_count, err) : answer;
}

static Answer may_use_member(const Method *caller, const Type *owner, uint32_t attributes, Error *err)
{
    Answer answer = may_see(caller, owner, err);
    return answer == ANSWER_YES ? may_use(caller, owner, attributes & ACCESS_MASK, err) : answer;
}

static bool deny(Method *caller, Member member, Error *err)
{
    Arena scratch = arena_open();
    const char *who = names_method_with_parameters(&scratch, caller);
    if (member.method)
        error_set(err, ERR_METHOD_ACCESS, "Attempt by method '%s' to access method '%s' failed.", who,
                  names_method_with_parameters(&scratch, member.method));
    else if (member.field)
        error_set(err, ERR_FIELD_ACCESS, "Attempt by method '%s' to access field '%s.%s' failed.", who,
                  names_type(&scratch, member.field->owner), member.field->name);
    else
        error_set(err, ERR_TYPE_ACCESS, "Attempt by method '%s' to access type '%s' failed.", who,
                  names_type(&scratch, member.type));
    arena_close(&scratch);
    return false;
}

static bool conclude(Answer answer, Method *caller, Member member, Error *err)
{
    return answer == ANSWER_NO ? deny(caller, member, err) : answer == ANSWER_YES;
}

bool access_check_type(Method *caller, Type *type, Error *err)
{
    return caller->synthetic || conclude(may_see(caller, type, err), caller, (Member){.type = type}, err);
}

bool access_check_method(Method *caller, Method *method, Error *err)
{
    bool is_own = method->module == caller->module && method->definition == method;
    if (caller->synthetic || (is_own && (method->owner == caller->owner || module_is_prechecked(caller->module))))
        return true;
    Answer answer = may_use_member(caller, method->owner, method->attributes, err);
    if (answer == ANSWER_YES)
        answer = may_see_each(caller, method->arguments, method->argument_count, err);
    return conclude(answer, caller, (Member){.method = method}, err);
}

bool access_check_field(Method *caller, Field *field, Error *err)
{
    if (caller->synthetic || field->owner == caller->owner)
        return true;
    return conclude(may_use_member(caller, field->owner, field->attributes, err), caller, (Member){.field = field},
                    err);
}
