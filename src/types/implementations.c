/* types/implementations.c: which method implements an interface method (ECMA-335 II.12.2, and its addendum on default
 * and static virtual methods). Classes come before interfaces, derived classes before their bases, and within one
 * class an exact interface before a variant one. Matching is done on definitions, so that two methods whose
 * signatures only coincide in one instantiation stay apart. */
#include "base/vector.h"
#include "types/cast.h"
#include "types/interface_search.h"
#include "types/member_index.h"
#include "types/names.h"
#include "types/resolve.h"
#include "types/slots.h"

/* Whether a call through `wanted` may use the implementation of `offered`. */
static Answer serves(Type *offered, Type *wanted, bool by_variance, Error *err)
{
    if (offered == wanted)
        return ANSWER_YES;
    if (!by_variance || offered->definition != wanted->definition)
        return ANSWER_NO;
    return (Answer)cast_is_assignable(offered, wanted, err);
}

static const char *declaration_name(const Metadata *md, Token token)
{
    return md_string(md, token_table(token) == MD_MEMBER_REF ? MD_MEMBER_REF_NAME : MD_METHOD_DEF_NAME,
                     token_row(token));
}

static uint64_t declaration_hash(const Type *owner, const Method *declared)
{
    return hash_combine(type_identity_hash(owner), declared->index);
}

static void add_declaration(IndexBuilder *builder, const MemberList *list, uint32_t position)
{
    const Type *definition = list->type;
    uint32_t row = md_rows_at(*(const MdRows *)list->items, position);
    Token token = md_token(type_metadata(definition), MD_METHOD_IMPL_DECLARATION, row);
    GenericContext context = type_context(definition);
    Error ignored;
    error_clear(&ignored);
    const Method *declaration = resolve_method_in(definition->module, token, &context, &ignored);
    member_index_add(builder, declaration ? declaration_hash(declaration->owner, declaration) : NO_HASH);
}

/* Finds the MethodImpl by which `definition` implements `declared` for `interface`, one of its own interfaces. */
static Answer find_explicit(Type *definition, const Type *interface, const Method *declared, Method **body, Error *err)
{
    const Metadata *md = type_metadata(definition);
    GenericContext context = type_context(definition);
    MdRows rows = md_find_all(md, MD_METHOD_IMPL_CLASS, definition->token);
    MemberList list = {LIST_METHOD_IMPLS, definition, &rows, rows.count, add_declaration};
    MdRows candidates = member_candidates_by_identity(&list, declaration_hash(interface, declared));
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t row = md_rows_at(rows, md_rows_at(candidates, i));
        Token token = md_token(md, MD_METHOD_IMPL_DECLARATION, row);
        if (strcmp(declaration_name(md, token), declared->name) != 0)
            continue;
        const Method *declaration = resolve_method_in(definition->module, token, &context, err);
        if (!declaration)
            return ANSWER_FAILED;
        if (declaration->definition != declared->definition || declaration->owner != interface)
            continue;
        *body = resolve_method_in(definition->module, md_token(md, MD_METHOD_IMPL_BODY, row), &context, err);
        if (!*body)
            return ANSWER_FAILED;
        if (!type_ancestor(definition, (*body)->definition->owner) ||
            method_is_static(*body) != method_is_static(declared) ||
            method_parameter_count(*body) != method_parameter_count(declared)) {
            type_load_error(definition, err, "because its implementation of '%s' does not fit", declared->name);
            return ANSWER_FAILED;
        }
        return ANSWER_YES;
    }
    return ANSWER_NO;
}

static Answer find_by_name(Type *definition, const Type *interface, const Method *declared, bool declared_only,
                           Method **body, Error *err)
{
    const SlotTable *table = slots_of(definition, err);
    if (!table)
        return ANSWER_FAILED;
    SlotQuery query = {declared->name, name_hash(declared->name), type_method_view(interface, declared->index), true,
                       declared_only};
    uint32_t slot;
    Answer answer = slots_find(definition, table->slots, table, &query, &slot, err);
    if (answer == ANSWER_YES) {
        MethodRef found = table->slots[slot].declaration;
        *body = type_method_at(method_ref_owner(found), found.index);
    }
    return answer;
}

/* What one class does about the interface at `position` in its definition's map. An inherited interface is matched
 * by name again only if the class lists it, and then only against the class's own methods. */
static Answer find_in_definition(Type *definition, uint32_t position, const Method *declared, Method **body, Error *err)
{
    const Type *interface = definition->interfaces[position];
    Answer answer = find_explicit(definition, interface, declared, body, err);
    if (answer != ANSWER_NO || method_is_static(declared))
        return answer;
    bool is_inherited = position < interfaces_inherited_count(definition);
    if (is_inherited) {
        const TypeList *listed = hierarchy_declared_interfaces(definition, err);
        if (!listed)
            return ANSWER_FAILED;
        if (!interfaces_declared_include(definition, listed, interface))
            return ANSWER_NO;
    }
    return find_by_name(definition, interface, declared, is_inherited, body, err);
}

/* Whether the interface at `position` in the map of `type`'s definition serves for `wanted`, given `type`'s arguments.
 */
static Answer position_serves(const Type *type, uint32_t position, Type *wanted, bool by_variance, Error *err)
{
    Type *open = type->definition->interfaces[position];
    if (open->definition != wanted->definition)
        return ANSWER_NO;
    GenericContext context = type_context(type);
    Type *offered = type_substitute(open, &context, err);
    return offered ? serves(offered, wanted, by_variance, err) : ANSWER_FAILED;
}

/* What to look for among a type's interfaces. By variance, any instantiation may serve. */
static const Type *sought_interface(const Method *declared, bool by_variance)
{
    return by_variance ? declared->owner->definition : declared->owner;
}

/* The search within one class or interface. The result is on `type` or one of its bases. */
static Answer find_in_type(Type *type, const Method *declared, bool by_variance, Method **found, Error *err)
{
    Type *definition = type->definition;
    if (!type_load(definition, LOAD_INTERFACES, err) || !type_load(type, LOAD_BASES, err))
        return ANSWER_FAILED;
    MdRows candidates = interfaces_open_matching(type, sought_interface(declared, by_variance));
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t position = md_rows_at(candidates, i);
        Answer answer = position_serves(type, position, declared->owner, by_variance, err);
        if (answer == ANSWER_YES)
            answer = type_is_interface(type)
                         ? find_explicit(definition, definition->interfaces[position], declared, found, err)
                         : find_in_definition(definition, position, declared, found, err);
        if (answer == ANSWER_YES)
            *found = method_on(type_ancestor(type, (*found)->definition->owner), *found);
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

Answer implementations_in_classes(Type *type, Method *declared, Method **found, Error *err)
{
    Answer answer = ANSWER_NO;
    for (; type && answer == ANSWER_NO; type = type_parent(type)) {
        answer = find_in_type(type, declared, false, found, err);
        if (answer == ANSWER_NO && type_has_variance(declared->owner))
            answer = find_in_type(type, declared, true, found, err);
    }
    return answer;
}

typedef struct DefaultSearch {
    Arena *arena;
    Method *declared;
    bool by_variance;
    VECTOR(Method *) candidates; /* none of whose owners requires another's */
} DefaultSearch;

static Answer find_default_in(Type *interface, const DefaultSearch *search, Method **found, Error *err)
{
    Method *declared = search->declared;
    if (interface->definition != declared->owner->definition)
        return find_in_type(interface, declared, search->by_variance, found, err);
    *found = method_on(interface, declared);
    return method_is_abstract(declared) ? ANSWER_NO : serves(interface, declared->owner, search->by_variance, err);
}

static bool consider_interface(DefaultSearch *search, Type *interface, Error *err)
{
    Method *found;
    Answer answer = find_default_in(interface, search, &found, err);
    if (answer != ANSWER_YES)
        return answer == ANSWER_NO;
    if (!type_load(interface, LOAD_INTERFACES, err))
        return false;
    VECTOR_EACH(candidate, &search->candidates) {
        if (interfaces_include((*candidate)->owner, interface))
            return true;
    }
    uint32_t kept = 0;
    bool is_placed = false;
    VECTOR_EACH(candidate, &search->candidates) {
        if (!interfaces_include(interface, (*candidate)->owner)) {
            search->candidates.items[kept++] = *candidate;
        } else if (!is_placed) {
            search->candidates.items[kept++] = found;
            is_placed = true;
        }
    }
    search->candidates.count = kept;
    if (!is_placed)
        VECTOR_PUSH(search->arena, &search->candidates, found);
    return true;
}

static bool collect_defaults(DefaultSearch *search, Type *type, Error *err)
{
    if (type_is_interface(type) && !consider_interface(search, type, err))
        return false;
    for (; type; type = type_parent(type)) {
        MdRows suppliers = interfaces_supplying(type, sought_interface(search->declared, search->by_variance));
        for (uint32_t i = 0; i < suppliers.count; i++) {
            uint32_t position = interfaces_inherited_count(type) + md_rows_at(suppliers, i);
            if (!consider_interface(search, type->interfaces[position], err))
                return false;
        }
    }
    return true;
}

static Answer choose_default(DefaultSearch *search, Type *type, Method **found, Error *err)
{
    if (!type_load(type, LOAD_INTERFACES, err) || !collect_defaults(search, type, err))
        return ANSWER_FAILED;
    if (search->candidates.count > 1) {
        error_set(err, ERR_AMBIGUOUS_IMPLEMENTATION,
                  "Could not call method '%s' on interface '%s' with type '%s' from assembly '%s' because there are "
                  "multiple incompatible interface methods overriding this method.",
                  names_method_with_parameters(search->arena, search->declared),
                  names_type(search->arena, search->declared->owner), names_type(search->arena, type),
                  assembly_display_name(search->arena, type_assembly(type)));
        return ANSWER_FAILED;
    }
    /* Among variant matches there is no ambiguity: the first wins. */
    search->by_variance = !search->candidates.count && type_has_variance(search->declared->owner);
    if (search->by_variance && !collect_defaults(search, type, err))
        return ANSWER_FAILED;
    if (search->candidates.count)
        *found = search->candidates.items[0];
    return answer_of(search->candidates.count);
}

/* An abstract class may leave an interface method out altogether, for a subclass to supply by name. */
static Answer find_late_implementation(Type *type, const Method *declared, Method **found, Error *err)
{
    if (!type->shape || type_is_interface(type) || method_is_static(declared))
        return ANSWER_NO;
    Type *definition = type->definition;
    MdRows candidates = interfaces_open_matching(type, sought_interface(declared, type_has_variance(declared->owner)));
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t position = md_rows_at(candidates, i);
        if (position >= interfaces_inherited_count(definition))
            break;
        Answer answer = position_serves(type, position, declared->owner, true, err);
        if (answer == ANSWER_YES)
            answer = find_by_name(definition, definition->interfaces[position], declared, false, found, err);
        if (answer == ANSWER_YES)
            *found = method_on(type_ancestor(type, (*found)->owner), *found);
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

Answer implementations_in_interfaces(Type *type, Method *declared, Method **found, Error *err)
{
    Arena scratch = arena_open();
    DefaultSearch search = {.arena = &scratch, .declared = declared};
    Answer answer = choose_default(&search, type, found, err);
    arena_close(&scratch);
    return answer == ANSWER_NO ? find_late_implementation(type, declared, found, err) : answer;
}

static bool lacks_implementation(const Type *definition, const char *method_name, Error *err)
{
    Arena scratch = arena_open();
    Text name = {.arena = &scratch};
    names_add_type(&name, definition, NAME_FORMAT_NAMESPACE | NAME_FORMAT_FULL_ARGUMENTS);
    error_set(err, ERR_TYPE_LOAD, "Method '%s' in type '%s' from assembly '%s' does not have an implementation.",
              method_name, text_string(&name), assembly_display_name(&scratch, type_assembly(definition)));
    error_set_subject(err, text_string(&name));
    arena_close(&scratch);
    return false;
}

static bool validate_interface(Type *definition, Type *interface, Error *err)
{
    for (uint32_t i = 0; i < type_method_count(interface); i++) {
        if (!(method_ref_attributes((MethodRef){low_pointer(interface->definition), i}) & METHOD_ATTR_ABSTRACT))
            continue;
        Method *declared = type_method_at(interface, i);
        if (declared->attributes & METHOD_ATTR_FINAL) /* it only makes another interface's method abstract again */
            continue;
        Method *found;
        Answer answer = implementations_in_classes(definition, declared, &found, err);
        if (answer == ANSWER_NO)
            answer = implementations_in_interfaces(definition, declared, &found, err);
        if (answer == ANSWER_NO)
            return lacks_implementation(definition, declared->name, err);
        if (answer == ANSWER_FAILED && err->kind != ERR_AMBIGUOUS_IMPLEMENTATION)
            return false;
        error_clear(err); /* an ambiguity shows only when the method is called */
    }
    return true;
}

/* An interface of the class's own module cannot have changed since that module was checked. */
static bool validate_interfaces(Type *definition, Error *err)
{
    const Type *concrete_base = type_parent(definition);
    while (concrete_base && type_is_abstract(concrete_base))
        concrete_base = type_parent(concrete_base);
    for (uint32_t i = concrete_base ? concrete_base->interface_count : 0; i < definition->interface_count; i++) {
        Type *interface = definition->interfaces[i];
        bool may_differ = interface->module != definition->module || !module_is_prechecked(definition->module);
        if (may_differ && !validate_interface(definition, interface, err))
            return false;
    }
    return true;
}

bool implementations_validate(Type *definition, Error *err)
{
    if (definition->shape->is_validated || type_is_abstract(definition) || type_is_enum(definition))
        return true;
    const SlotTable *table = slots_of(definition, err);
    if (!table || !type_load(definition, LOAD_INTERFACES, err))
        return false;
    for (uint32_t i = 0; i < table->count; i++) {
        MethodRef method = table->slots[i].implementation;
        if (method_ref_attributes(method) & METHOD_ATTR_ABSTRACT)
            return lacks_implementation(definition, type_method_at(method_ref_owner(method), method.index)->name, err);
    }
    if (!validate_interfaces(definition, err))
        return false;
    definition->shape->is_validated = true;
    return true;
}
