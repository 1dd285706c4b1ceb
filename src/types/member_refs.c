/* types/member_refs.c: finding the method or field that a MemberRef row names (ECMA-335 II.22.25).
 * The search runs once for each row, on the parent's definition. If the parent depends on generic arguments, the
 * row remembers the definition's member, and each use only moves it to the exact parent. */
#include "types/member_index.h"
#include "types/names.h"
#include "types/resolve.h"

/* The low bits of an entry in Module.member_refs. */
enum { ENTRY_IS_FIELD = 1, ENTRY_USES_GENERICS = 2, ENTRY_TAGS = 3 };

static bool missing_member(const MemberKey *reference, const Type *parent, bool is_field, Error *err)
{
    Arena scratch = arena_open();
    Text owner = {.arena = &scratch};
    names_add_type(&owner, parent->definition,
                   NAME_FORMAT_NAMESPACE | (parent->shape ? NAME_FORMAT_FULL_ARGUMENTS : 0));
    if (is_field) {
        error_set(err, ERR_MISSING_FIELD, "Field not found: '%s.%s'.", text_string(&owner), reference->name);
    } else {
        Text text = {.arena = &scratch};
        blob_text_add_method(&text, &reference->signature.module->md, reference->signature.blob, text_string(&owner),
                             reference->name);
        error_set(err, ERR_MISSING_METHOD, "Method not found: '%s'.", text_string(&text));
    }
    arena_close(&scratch);
    return false;
}

static MemberKey field_key(const Type *definition, uint32_t index)
{
    const Metadata *md = type_metadata(definition);
    uint32_t row = md_rows_at(definition->shape->fields, index);
    return (MemberKey){md_string(md, MD_FIELD_NAME, row),
                       {definition->module, md_blob(md, MD_FIELD_SIGNATURE, row), definition}};
}

static void add_field(IndexBuilder *builder, const MemberList *list, uint32_t index)
{
    MemberKey key = field_key(list->type, index);
    member_index_add(builder, member_hash(&key));
}

static Answer find_field(const MemberKey *reference, Type *definition, Member *member, Error *err)
{
    MemberList fields = {LIST_FIELDS, definition, NULL, type_field_count(definition), add_field};
    MdRows candidates = member_candidates(&fields, reference);
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t index = md_rows_at(candidates, i);
        uint32_t row = md_rows_at(definition->shape->fields, index);
        if (strcmp(md_string(type_metadata(definition), MD_FIELD_NAME, row), reference->name) != 0)
            continue;
        MemberKey candidate = field_key(definition, index);
        Answer answer = signatures_match(&reference->signature, &candidate.signature, err);
        if (answer == ANSWER_YES)
            member->field = type_field_at(definition, index);
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

/* A generic base is indexed with the arguments that its derived class gives it, since a reference spells those out. */
static void add_method(IndexBuilder *builder, const MemberList *list, uint32_t index)
{
    MemberKey key = {type_method_name(list->type, index), type_method_view(list->type, index)};
    member_index_add(builder, member_hash(&key));
}

static Answer find_declared_method(const MemberKey *reference, Type *type, Member *member, Error *err)
{
    uint32_t hash = name_hash(reference->name);
    const uint32_t *hashes = type_method_hashes(type);
    MemberList methods = {LIST_METHODS, type, NULL, type->shape->methods.count, add_method};
    MdRows candidates = member_candidates(&methods, reference);
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t index = md_rows_at(candidates, i);
        if (hashes[index] != hash || strcmp(type_method_name(type, index), reference->name) != 0)
            continue;
        SignatureView candidate = type_method_view(type, index);
        Answer answer = signatures_match(&reference->signature, &candidate, err);
        if (answer == ANSWER_YES)
            member->method = type_method_at(type->definition, index);
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

static Answer find_array_method(const MemberKey *reference, Type *array, Member *member)
{
    BlobReader reader = blob_reader(reference->signature.blob);
    member->method = type_find_method(array, reference->name, (int)blob_method_header(&reader).parameter_count);
    return answer_of(member->method != NULL);
}

static Answer find_method(const MemberKey *reference, Type *definition, Member *member, Error *err)
{
    if (type_is_descriptor(definition))
        return ANSWER_NO;
    Answer answer = type_is_array(definition) ? find_array_method(reference, definition, member)
                                              : find_declared_method(reference, definition, member, err);
    if (answer != ANSWER_NO || strcmp(reference->name, ".ctor") == 0)
        return answer;
    if (!type_load(definition, LOAD_BASES, err))
        return ANSWER_FAILED;
    Type *base = type_is_interface(definition) ? core_types.object : type_parent(definition);
    for (; base && answer == ANSWER_NO; base = type_parent(base))
        answer = find_declared_method(reference, base, member, err);
    return answer;
}

static bool search(Module *module, uint32_t row, Type *parent, Member *member, Error *err)
{
    /* The signature is seen from the parent's definition. */
    MemberKey reference = {md_string(&module->md, MD_MEMBER_REF_NAME, row),
                           {module, md_blob(&module->md, MD_MEMBER_REF_SIGNATURE, row), parent->definition}};
    bool is_field = reference.signature.blob.size && reference.signature.blob.data[0] == SIG_FIELD;
    Answer answer = is_field ? find_field(&reference, parent->definition, member, err)
                             : find_method(&reference, parent->definition, member, err);
    return answer == ANSWER_NO ? missing_member(&reference, parent, is_field, err) : answer == ANSWER_YES;
}

static bool move_to_parent(Type *parent, Member *member, Error *err)
{
    if (member->field) {
        member->field = field_on(parent, member->field);
        return true;
    }
    const Type *declarer = member->method->owner;
    if (!declarer->argument_count)
        return true;
    if (parent->definition != declarer && !type_load(parent, LOAD_BASES, err))
        return false;
    member->method = method_on(type_ancestor(parent, declarer), member->method);
    return true;
}

static Member entry_member(uintptr_t entry)
{
    void *pointer = (void *)(entry & ~(uintptr_t)ENTRY_TAGS);
    return entry & ENTRY_IS_FIELD ? (Member){.field = pointer} : (Member){.method = pointer};
}

static void remember(Module *module, uint32_t row, const Member *member, uintptr_t tags)
{
    uintptr_t entry = member->field ? (uintptr_t)member->field | ENTRY_IS_FIELD : (uintptr_t)member->method;
    module->member_refs[row] = (void *)(entry | tags);
}

/* Whether every instantiation of a TypeSpec has the same definition, which is not so for T or T[]. */
static bool has_fixed_definition(const Module *module, Token type_spec)
{
    BlobReader reader = blob_reader(md_blob(&module->md, MD_TYPE_SPEC_SIGNATURE, token_row(type_spec)));
    return blob_peek(&reader) == ELEMENT_GENERICINST;
}

bool member_ref_resolve(Module *module, uint32_t row, const GenericContext *generics, Member *member,
                        bool *uses_generics, Error *err)
{
    uintptr_t entry = (uintptr_t)module->member_refs[row];
    *member = entry_member(entry);
    if (LIKELY(entry && !(entry & ENTRY_USES_GENERICS)))
        return true;
    Token parent_token = md_token(&module->md, MD_MEMBER_REF_PARENT, row);
    if (token_table(parent_token) == MD_METHOD_DEF) { /* the call site of a vararg method */
        member->method = resolve_method_in(module, parent_token, NULL, err);
        return member->method != NULL;
    }
    if (token_table(parent_token) == MD_MODULE_REF)
        parent_token = token_make(MD_TYPE_DEF, MODULE_TYPE_ROW);
    Type *parent = resolve_type_in(module, parent_token, generics, err);
    if (!parent || (!entry && !search(module, row, parent, member, err)))
        return false;
    bool is_fixed = token_table(parent_token) != MD_TYPE_SPEC || module->type_specs[token_row(parent_token)];
    *uses_generics |= !is_fixed;
    if (!entry && !is_fixed && has_fixed_definition(module, parent_token))
        remember(module, row, member, ENTRY_USES_GENERICS);
    if (!move_to_parent(parent, member, err))
        return false;
    if (is_fixed)
        remember(module, row, member, 0);
    return true;
}
