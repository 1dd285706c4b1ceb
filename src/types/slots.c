#include "types/slots.h"

#include "metadata/attributes.h"
#include "types/member_index.h"
#include "types/resolve.h"

enum { MOST_UNCHAINED_SLOTS = 64 };

typedef struct SlotBuilder {
    Type *definition;
    SlotTable *table;
    const SlotTable *inherited;
    const Method **overriders; /* by slot: the body that one of the definition's MethodImpls gives it */
} SlotBuilder;

static const char *method_ref_name(MethodRef ref)
{
    const Type *owner = method_ref_owner(ref);
    return md_string(type_metadata(owner), MD_METHOD_DEF_NAME, md_rows_at(owner->shape->methods, ref.index));
}

static const uint16_t *chain_names(Loader *loader, const SlotTable *table)
{
    uint16_t *chains = LOADER_ARRAY(loader, uint16_t, 2 * table->count);
    memset(chains, NO_SLOT & UINT8_MAX, table->count * sizeof *chains);
    for (uint32_t i = 0; i < table->count; i++) {
        uint16_t *last = &chains[table->slots[i].name_hash % table->count];
        chains[table->count + i] = *last;
        *last = (uint16_t)i;
    }
    return chains;
}

static uint16_t last_candidate(const SlotTable *table, uint32_t hash)
{
    return table->name_chains ? table->name_chains[hash % table->count] : (uint16_t)(table->count - 1);
}

static uint16_t earlier_candidate(const SlotTable *table, uint16_t slot)
{
    return table->name_chains ? table->name_chains[table->count + slot] : (uint16_t)(slot - 1);
}

static SignatureView view_from(Type *definition, MethodRef method)
{
    return type_method_view(type_ancestor(definition, method_ref_owner(method)), method.index);
}

static Answer slot_matches(Type *definition, const VirtualSlot *slot, const SlotQuery *query, Error *err)
{
    MethodRef candidate = slot->declaration;
    if (strcmp(method_ref_name(candidate), query->name) != 0 ||
        (query->declared_only && method_ref_owner(candidate) != definition) ||
        (query->public_only && (method_ref_attributes(candidate) & ACCESS_MASK) != ACCESS_PUBLIC))
        return ANSWER_NO;
    SignatureView view = view_from(definition, candidate);
    return signatures_match(&query->signature, &view, err);
}

/* An override changes a slot's declaration, but not its key. */
static void add_slot(IndexBuilder *builder, const MemberList *list, uint32_t slot)
{
    MethodRef declaration = ((const VirtualSlot *)list->items)[slot].declaration;
    MemberKey key = {method_ref_name(declaration), view_from(list->type, declaration)};
    member_index_add(builder, member_hash(&key));
}

static Answer find_among_many(const MemberList *list, const SlotQuery *query, uint32_t *slot, Error *err)
{
    const VirtualSlot *slots = list->items;
    MdRows candidates = member_candidates(list, &(MemberKey){query->name, query->signature});
    Answer answer = ANSWER_NO;
    for (uint32_t i = candidates.count; answer == ANSWER_NO && i-- > 0;) {
        *slot = md_rows_at(candidates, i);
        if (slots[*slot].name_hash == query->name_hash)
            answer = slot_matches(list->type, &slots[*slot], query, err);
    }
    return answer;
}

Answer slots_find(Type *definition, const VirtualSlot *slots, const SlotTable *table, const SlotQuery *query,
                  uint32_t *slot, Error *err)
{
    if (table->count > MOST_UNINDEXED_MEMBERS) {
        MemberListKind kind = table == definition->shape->slots ? LIST_SLOTS : LIST_INHERITED_SLOTS;
        return find_among_many(&(MemberList){kind, definition, slots, table->count, add_slot}, query, slot, err);
    }
    for (uint16_t i = last_candidate(table, query->name_hash); i != NO_SLOT; i = earlier_candidate(table, i)) {
        if (slots[i].name_hash != query->name_hash)
            continue;
        Answer answer = slot_matches(definition, &slots[i], query, err);
        *slot = i;
        if (answer != ANSWER_NO)
            return answer;
    }
    return ANSWER_NO;
}

static bool takes_slot(const Type *definition, uint32_t attributes)
{
    return (attributes & METHOD_ATTR_VIRTUAL) && (!(attributes & METHOD_ATTR_STATIC) || type_is_interface(definition));
}

static bool overrides_final(const Type *definition, Error *err)
{
    return type_error(definition, err,
                      "Declaration referenced in a method implementation cannot be a final method. Type: '%s'. "
                      "Assembly: '%s'.");
}

/* Outside its assembly, "protected internal" is "protected". */
static bool reduces_access(const Type *definition, uint32_t attributes, MethodRef overridden)
{
    uint32_t inherited = method_ref_attributes(overridden) & ACCESS_MASK;
    if (inherited == ACCESS_FAMILY_OR_ASSEMBLY && method_ref_owner(overridden)->module != definition->module)
        inherited = ACCESS_FAMILY;
    return (attributes & ACCESS_MASK) < inherited;
}

static bool place_method(SlotBuilder *builder, MethodRef method, uint32_t attributes, Error *err)
{
    SlotTable *table = builder->table;
    SlotQuery query = {.name = method_ref_name(method)};
    query.name_hash = name_hash(query.name);
    uint32_t slot = 0;
    Answer overrides = ANSWER_NO;
    if (!(attributes & METHOD_ATTR_NEW_SLOT)) {
        query.signature = type_method_view(builder->definition, method.index);
        overrides = slots_find(builder->definition, table->slots, builder->inherited, &query, &slot, err);
    }
    if (overrides == ANSWER_FAILED)
        return false;
    if (overrides == ANSWER_NO)
        slot = table->count++;
    else if (method_ref_attributes(table->slots[slot].declaration) & METHOD_ATTR_FINAL)
        return overrides_final(builder->definition, err);
    else if (reduces_access(builder->definition, attributes, table->slots[slot].declaration))
        return type_load_error(builder->definition, err, "because the derived method '%s' cannot reduce access",
                               query.name);
    table->slots[slot] = (VirtualSlot){method, method, query.name_hash, slot};
    table->method_slots[method.index] = (uint16_t)slot;
    return true;
}

static uint32_t own_slot(const SlotBuilder *builder, const Method *method)
{
    const SlotTable *table =
        method->definition->owner == builder->definition ? builder->table : method->owner->shape->slots;
    return table->method_slots ? table->method_slots[method->index] : NO_SLOT;
}

static void fill_slot(SlotTable *table, uint32_t slot, const Method *body, uint32_t body_slot)
{
    table->slots[slot].implementation = (MethodRef){low_pointer(body->definition->owner), body->index};
    table->slots[slot].source = body_slot;
}

/* An override with a covariant return also takes over every slot that the overridden method had taken over. */
static void override_slot(SlotBuilder *builder, uint32_t slot, const Method *body, uint32_t body_slot)
{
    SlotTable *table = builder->table;
    uint32_t displaced = table->slots[slot].source;
    fill_slot(table, slot, body, body_slot);
    if (displaced == slot ||
        !method_has_attribute(body, CORE_NAME_COMPILER_SERVICES, CORE_NAME_PRESERVE_BASE_OVERRIDES))
        return;
    for (uint32_t i = 0; i < builder->inherited->count; i++) {
        if (table->slots[i].source == displaced)
            fill_slot(table, i, body, body_slot);
    }
}

/* The TypeDef or TypeRef that has the declaration of a MethodImpl. */
static Token declaration_owner(const Type *definition, Token declaration)
{
    const Metadata *md = type_metadata(definition);
    Token parent = token_table(declaration) == MD_MEMBER_REF
                       ? md_token(md, MD_MEMBER_REF_PARENT, token_row(declaration))
                       : token_make(MD_TYPE_DEF, md_member_owner(md, MD_TYPE_DEF_METHODS, token_row(declaration)));
    if (token_table(parent) == MD_TYPE_SPEC) {
        BlobReader reader = blob_reader(md_blob(md, MD_TYPE_SPEC_SIGNATURE, token_row(parent)));
        if (blob_u8(&reader) == ELEMENT_GENERICINST)
            blob_u8(&reader);
        parent = blob_type_token(&reader);
    }
    return parent;
}

/* Most MethodImpls are for interfaces. This tells them apart without instantiating or searching the interface. */
static Answer targets_class(const Type *definition, Token declaration, Error *err)
{
    const Type *owner = resolve_type_in(definition->module, declaration_owner(definition, declaration), NULL, err);
    return owner ? answer_of(!type_is_interface(owner)) : ANSWER_FAILED;
}

static bool is_inherited_virtual(Type *definition, const Method *method)
{
    return method_is_virtual(method) && !method_is_static(method) &&
           type_ancestor(definition, method->definition->owner);
}

static bool apply_method_impl(SlotBuilder *builder, uint32_t row, Error *err)
{
    Type *definition = builder->definition;
    const Metadata *md = type_metadata(definition);
    Token body_token = md_token(md, MD_METHOD_IMPL_BODY, row);
    if (token_table(body_token) == MD_METHOD_DEF &&
        (md_cell(md, MD_METHOD_DEF_FLAGS, token_row(body_token)) & METHOD_ATTR_STATIC))
        return true;
    Token declaration_token = md_token(md, MD_METHOD_IMPL_DECLARATION, row);
    Answer is_relevant = targets_class(definition, declaration_token, err);
    if (is_relevant != ANSWER_YES)
        return is_relevant == ANSWER_NO;
    GenericContext context = type_context(definition);
    Method *declaration = resolve_method_in(definition->module, declaration_token, &context, err);
    Method *body = declaration ? resolve_method_in(definition->module, body_token, &context, err) : NULL;
    if (!body && err->kind == ERR_MISSING_METHOD &&
        resolve_type_in(definition->module, declaration_owner(definition, declaration_token), NULL, err) == definition)
        return type_load_error(definition, err, "because it overrides a method of its own that it does not have");
    if (!body)
        return false;
    if (!is_inherited_virtual(definition, declaration) || !is_inherited_virtual(definition, body))
        return type_load_error(definition, err, "because the override of '%s' does not join two of its virtual methods",
                               declaration->name);
    if (method_parameter_count(body) != method_parameter_count(declaration) ||
        body->argument_count != declaration->argument_count)
        return type_error(definition, err,
                          "Signature of the body and declaration in a method implementation do not match. Type: '%s'. "
                          "Assembly: '%s'.");
    if (declaration->attributes & METHOD_ATTR_FINAL)
        return overrides_final(definition, err);
    uint32_t slot = own_slot(builder, declaration);
    if (builder->overriders[slot] && builder->overriders[slot] != body)
        return type_load_error(definition, err, "because it overrides '%s' more than once", declaration->name);
    builder->overriders[slot] = body;
    override_slot(builder, slot, body, own_slot(builder, body));
    return true;
}

static bool check_overriders(const SlotBuilder *builder, Error *err)
{
    for (uint32_t slot = 0; slot < builder->inherited->count; slot++) {
        const Method *body = builder->overriders[slot];
        const Method *next = body ? builder->overriders[own_slot(builder, body)] : NULL;
        if (next && next != body)
            return type_load_error(builder->definition, err, "because '%s' both overrides and is overridden in it",
                                   body->name);
    }
    return true;
}

/* A slot that a MethodImpl filled follows later overrides of the method that filled it. */
static void follow_sources(SlotTable *table)
{
    for (uint32_t i = 0; i < table->count; i++) {
        VirtualSlot *slot = &table->slots[i];
        uint32_t source = slot->source;
        for (uint32_t steps = 0; table->slots[source].source != source && steps < table->count; steps++)
            source = table->slots[source].source;
        if (source != i && table->slots[source].source == source) { /* else methods override each other in a ring */
            slot->implementation = table->slots[source].implementation;
            slot->source = source;
        }
    }
}

static bool fill_table(SlotBuilder *builder, Arena *scratch, Error *err)
{
    Type *definition = builder->definition;
    for (uint32_t i = 0; i < definition->shape->methods.count; i++) {
        MethodRef method = {low_pointer(definition), i};
        uint32_t attributes = method_ref_attributes(method);
        builder->table->method_slots[i] = NO_SLOT;
        if (takes_slot(definition, attributes) && !place_method(builder, method, attributes, err))
            return false;
    }
    if (type_is_interface(definition))
        return true;
    MdRows rows = md_find_all(type_metadata(definition), MD_METHOD_IMPL_CLASS, definition->token);
    builder->overriders = ARENA_ARRAY(scratch, const Method *, rows.count ? builder->table->count : 0);
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!apply_method_impl(builder, md_rows_at(rows, i), err))
            return false;
    }
    follow_sources(builder->table);
    return !rows.count || check_overriders(builder, err);
}

static uint32_t count_virtual_methods(const Type *definition)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < definition->shape->methods.count; i++)
        count += takes_slot(definition, method_ref_attributes((MethodRef){low_pointer(definition), i}));
    return count;
}

static SlotTable *build_table(Type *definition, const SlotTable *inherited, Error *err)
{
    Loader *loader = definition->loader;
    SlotTable *table = LOADER_NEW(loader, SlotTable);
    table->count = inherited->count;
    table->slots = inherited->slots;
    table->name_chains = inherited->name_chains;
    uint32_t own_count = count_virtual_methods(definition);
    if (!own_count)
        return table;
    if (inherited->count + own_count >= NO_SLOT) {
        type_load_error(definition, err, "because it has too many virtual methods");
        return NULL;
    }
    Arena scratch = arena_open();
    table->slots = ARENA_ARRAY(&scratch, VirtualSlot, inherited->count + own_count);
    if (inherited->count)
        memcpy(table->slots, inherited->slots, inherited->count * sizeof(VirtualSlot));
    table->method_slots = LOADER_ARRAY(loader, uint16_t, definition->shape->methods.count);
    SlotBuilder builder = {definition, table, inherited, NULL};
    bool filled = fill_table(&builder, &scratch, err);
    if (filled)
        table->slots = loader_copy(loader, table->slots, table->count * sizeof(VirtualSlot));
    if (filled && table->count > MAX(inherited->count, (uint32_t)MOST_UNCHAINED_SLOTS))
        table->name_chains = chain_names(loader, table);
    arena_close(&scratch);
    return filled ? table : NULL;
}

const SlotTable *slots_of(Type *type, Error *err)
{
    static const SlotTable empty;
    if (!type->shape)
        return type_is_array(type) ? slots_of(core_types.array, err) : &empty;
    SlotTable *table = type->shape->slots;
    if (LIKELY(table))
        return table;
    Type *definition = type->definition;
    if (!type_load(definition, LOAD_BASES, err))
        return NULL;
    const SlotTable *inherited = type_parent(definition) ? slots_of(type_parent(definition), err) : &empty;
    table = inherited ? build_table(definition, inherited, err) : NULL;
    return table ? PUBLISH(&type->shape->slots, table) : NULL;
}
