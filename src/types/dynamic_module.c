#include "types/dynamic_module.h"

#include "types/internal.h"

#include <stddef.h>

enum { FIRST_CACHE_CAPACITY = 8, SOME_RVA = 1 };

/* Where Module keeps what the rows of each table have resolved to; 0 for other tables. */
static const uint16_t cache_offsets[MD_TABLE_COUNT] = {
    [MD_TYPE_DEF] = offsetof(Module, type_defs),       [MD_TYPE_REF] = offsetof(Module, type_refs),
    [MD_TYPE_SPEC] = offsetof(Module, type_specs),     [MD_METHOD_DEF] = offsetof(Module, method_defs),
    [MD_METHOD_SPEC] = offsetof(Module, method_specs), [MD_FIELD] = offsetof(Module, fields),
    [MD_MEMBER_REF] = offsetof(Module, member_refs),   [MD_ASSEMBLY_REF] = offsetof(Module, assembly_refs),
};

typedef struct DynamicModule {
    uint32_t cache_capacities[MD_TABLE_COUNT];
    Map contents;   /* by token: a method's IlBody, a field's Bytes, or the module itself for a complete type */
    Map references; /* the AssemblyRef of each Assembly */
} DynamicModule;

static TypeResolver type_resolver;

/* An entry that a reader stores into the old array meanwhile is lost, and worked out again. Those of TypeDefs and
 * AssemblyRefs could not be, so they are stored under the lock. */
static void make_room_in_cache(Module *module, MdTable table)
{
    uint32_t *capacity = &module->dynamic->cache_capacities[table];
    if (!cache_offsets[table] || md_row_count(&module->md, table) + 1 < *capacity)
        return;
    _Atomic(void *) **cache = (_Atomic(void *) **)((char *)module + cache_offsets[table]);
    uint32_t enlarged = MAX(2 * *capacity, FIRST_CACHE_CAPACITY);
    _Atomic(void *) *entries = ARENA_ARRAY(&module->loader->tables, _Atomic(void *), enlarged);
    for (uint32_t row = 0; row < *capacity; row++)
        atomic_init(&entries[row], atomic_load(&(*cache)[row]));
    __atomic_store_n(cache, entries, __ATOMIC_RELEASE);
    *capacity = enlarged;
}

static void begin_adding(Module *module, MdRow row)
{
    loader_lock(module->loader);
    make_room_in_cache(module, md_column_table(row.values[0].column));
}

static Token end_adding(Module *module, Token token, Error *err)
{
    if (token_table(token) == MD_TYPE_DEF)
        module_add_type_name(module, token);
    loader_unlock(module->loader);
    if (!token)
        error_set(err, ERR_OUT_OF_MEMORY, "The dynamic assembly '%s' has no tokens left.", module->assembly->name.name);
    return token;
}

Token dynamic_append(Module *module, MdRow row, Error *err)
{
    begin_adding(module, row);
    return end_adding(module, md_append(&module->md, row), err);
}

Token dynamic_intern(Module *module, MdRow row, Error *err)
{
    begin_adding(module, row);
    return end_adding(module, md_intern(&module->md, row), err);
}

Token dynamic_append_member(Module *module, MdColumn list, Token owner, MdRow row, Error *err)
{
    begin_adding(module, row);
    return end_adding(module, md_append_member(&module->md, list, token_row(owner), row), err);
}

Token dynamic_intern_string(Module *module, Bytes utf16, Error *err)
{
    loader_lock(module->loader);
    return end_adding(module, md_intern_user_string(&module->md, utf16), err);
}

void dynamic_set(Module *module, Token token, MdValue value)
{
    loader_lock(module->loader);
    md_set(&module->md, token_row(token), value);
    loader_unlock(module->loader);
}

void dynamic_set_flags(Module *module, Token token, MdColumn column, uint32_t mask, uint32_t flags)
{
    loader_lock(module->loader);
    uint32_t kept = md_cell(&module->md, column, token_row(token)) & ~mask;
    md_set(&module->md, token_row(token), MD_NUMBER(column, kept | (flags & mask)));
    loader_unlock(module->loader);
}

void dynamic_describe(Module *module, MdRow row, Error *err)
{
    uint32_t existing = md_find(&module->md, row.values[0].column, row.values[0].number);
    if (!existing)
        dynamic_append(module, row, err);
    for (size_t i = 1; existing && i < row.count; i++)
        dynamic_set(module, existing, row.values[i]);
}

void dynamic_set_import(Module *module, Token method, const char *library, const char *name, uint32_t flags, Error *err)
{
    Token scope = dynamic_intern(module, MD_ROW(MD_TEXT(MD_MODULE_REF_NAME, library)), err);
    dynamic_describe(module,
                     MD_ROW(MD_NUMBER(MD_IMPL_MAP_MEMBER, method), MD_NUMBER(MD_IMPL_MAP_FLAGS, flags),
                            MD_TEXT(MD_IMPL_MAP_NAME, name), MD_NUMBER(MD_IMPL_MAP_SCOPE, scope)),
                     err);
    dynamic_set_flags(module, method, MD_METHOD_DEF_FLAGS, METHOD_ATTR_PINVOKE, METHOD_ATTR_PINVOKE);
}

static void set_content(Module *module, Token token, void *content)
{
    loader_lock(module->loader);
    map_put(&module->loader->tables, &module->dynamic->contents, token, content);
    loader_unlock(module->loader);
}

void dynamic_set_body(Module *module, Token method, const IlBody *body)
{
    IlBody *copy = loader_copy(module->loader, body, sizeof *body);
    copy->code.data = loader_copy(module->loader, body->code.data, body->code.size);
    if (body->clause_count)
        copy->clauses = loader_copy(module->loader, body->clauses, body->clause_count * sizeof *body->clauses);
    set_content(module, method, copy);
    dynamic_set(module, method, MD_NUMBER(MD_METHOD_DEF_RVA, SOME_RVA));
}

void dynamic_set_field_data(Module *module, Token field, Bytes data, Error *err)
{
    uint8_t *bytes = loader_allocate_process(module->loader, data.size);
    if (data.data)
        memcpy(bytes, data.data, data.size);
    set_content(module, field, loader_copy(module->loader, &(Bytes){bytes, data.size}, sizeof(Bytes)));
    dynamic_describe(module, MD_ROW(MD_NUMBER(MD_FIELD_RVA_FIELD, field), MD_NUMBER(MD_FIELD_RVA_RVA, SOME_RVA)), err);
    dynamic_set_flags(module, field, MD_FIELD_FLAGS, FIELD_ATTR_HAS_RVA, FIELD_ATTR_HAS_RVA);
}

const IlBody *dynamic_body(const Module *module, Token method)
{
    return map_get(&module->dynamic->contents, method);
}

const Bytes *dynamic_field_data(const Module *module, Token field)
{
    return map_get(&module->dynamic->contents, field);
}

Token dynamic_reference_assembly(Module *module, Assembly *target, Error *err)
{
    if (target == module->assembly)
        return token_make(MD_MODULE, 1);
    Token token = (Token)(uintptr_t)map_get(&module->dynamic->references, (uintptr_t)target);
    if (token)
        return token;
    if (loader_is_collectible(target->loader) && !loader_is_collectible(module->loader))
        return error_set(err, ERR_NOT_SUPPORTED, COLLECTIBLE_REFERENCE_MESSAGE);
    loader_keep(module->loader, target->loader);
    const AssemblyName *name = &target->name;
    uint8_t key[PUBLIC_KEY_TOKEN_SIZE];
    size_t key_size = assembly_name_key_token(name, key) ? sizeof key : 0;
    MdRow row = MD_ROW(
        MD_NUMBER(MD_ASSEMBLY_REF_MAJOR, name->version[0]), MD_NUMBER(MD_ASSEMBLY_REF_MINOR, name->version[1]),
        MD_NUMBER(MD_ASSEMBLY_REF_BUILD, name->version[2]), MD_NUMBER(MD_ASSEMBLY_REF_REVISION, name->version[3]),
        MD_BYTES(MD_ASSEMBLY_REF_PUBLIC_KEY, (Bytes){key, key_size}), MD_TEXT(MD_ASSEMBLY_REF_NAME, name->name),
        MD_TEXT(MD_ASSEMBLY_REF_CULTURE, name->culture));
    begin_adding(module, row);
    token = md_append(&module->md, row);
    if (token) {
        module->assembly_refs[token_row(token)] = target;
        map_put(&module->loader->tables, &module->dynamic->references, (uintptr_t)target, (void *)(uintptr_t)token);
    }
    return end_adding(module, token, err);
}

void dynamic_complete_type(Module *module, Token type)
{
    loader_lock(module->loader);
    if (token_row(type) == MODULE_TYPE_ROW)
        module->type_defs[MODULE_TYPE_ROW] = NULL;
    map_put(&module->loader->tables, &module->dynamic->contents, type, module);
    loader_unlock(module->loader);
}

bool dynamic_type_is_complete(const Module *module, Token type)
{
    return map_get(&module->dynamic->contents, type) != NULL;
}

bool dynamic_require_type(Module *module, Token type, Error *err)
{
    if (token_row(type) == MODULE_TYPE_ROW || dynamic_type_is_complete(module, type))
        return true;
    const char *name_space;
    const char *name;
    md_type_name(&module->md, type, &name_space, &name);
    Arena scratch = arena_open();
    const char *full_name = arena_format(&scratch, "%s%s%s", name_space, *name_space ? "." : "", name);
    const struct PendingStep *suspended = load_swap_pending(NULL);
    bool was_asked = type_resolver(module->assembly, full_name, err);
    load_swap_pending(suspended);
    arena_close(&scratch);
    return was_asked &&
           (dynamic_type_is_complete(module, type) || module_lacks_type(module, name_space, name, "", err));
}

Type *dynamic_publish_type(Module *module, Token token, Type *type)
{
    loader_lock(module->loader);
    Type *winner = PUBLISH(&module->type_defs[token_row(token)], type);
    loader_unlock(module->loader);
    return winner;
}

void dynamic_set_type_resolver(TypeResolver resolver)
{
    type_resolver = resolver;
}

static uint16_t version_part(const AssemblyName *name, int index)
{
    return name->version[index] == VERSION_UNSPECIFIED ? 0 : name->version[index];
}

void dynamic_module_start(Module *module, const DynamicIdentity *identity)
{
    const AssemblyName *name = identity->name;
    Metadata *md = &module->md;
    module->dynamic = LOADER_NEW(module->loader, DynamicModule);
    loader_lock(module->loader);
    md_start_growing(md, module->image.name, &module->loader->tables);
    for (MdTable table = 0; table < MD_TABLE_COUNT; table++)
        make_room_in_cache(module, table);
    md_append(md, MD_ROW(MD_TEXT(MD_MODULE_NAME, "RefEmit_InMemoryManifestModule"),
                         MD_BYTES(MD_MODULE_MVID, (Bytes){identity->mvid, MVID_SIZE})));
    md_append(md, MD_ROW(MD_NUMBER(MD_ASSEMBLY_HASH_ALGORITHM, identity->hash_algorithm),
                         MD_NUMBER(MD_ASSEMBLY_MAJOR, version_part(name, 0)),
                         MD_NUMBER(MD_ASSEMBLY_MINOR, version_part(name, 1)),
                         MD_NUMBER(MD_ASSEMBLY_BUILD, version_part(name, 2)),
                         MD_NUMBER(MD_ASSEMBLY_REVISION, version_part(name, 3)),
                         MD_NUMBER(MD_ASSEMBLY_FLAGS, name->flags), MD_BYTES(MD_ASSEMBLY_PUBLIC_KEY, name->key),
                         MD_TEXT(MD_ASSEMBLY_NAME, name->name), MD_TEXT(MD_ASSEMBLY_CULTURE, name->culture)));
    module_add_type_name(module, md_append(md, MD_ROW(MD_TEXT(MD_TYPE_DEF_NAME, "<Module>"))));
    loader_unlock(module->loader);
}
