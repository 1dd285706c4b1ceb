/* types/assembly_types.c: from the name of a type to the row that defines it. */
#include "types/internal.h"

#include "base/any_case.h"
#include "base/poison.h"

#include <stdio.h>

enum { MOST_SCANNED_NESTED_TYPES = IS_SANITIZED ? 2 : 64 }; /* so that fuzzing reaches the table */

/* Tokens, hashed by name with linear probing. At most half full. A module has one table of its top-level TypeDefs and
 * ExportedTypes. It gets another, of its NestedClass rows, once a search meets a type with many nested ones. */
typedef struct TypeNameTable {
    uint32_t mask;
    Token slots[];
} TypeNameTable;

typedef int (*NameCompare)(const char *, const char *);

static bool is_named(const Metadata *md, Token type, const char *name_space, const char *name, NameCompare compare)
{
    const char *actual_space;
    const char *actual_name;
    return md_type_name(md, type, &actual_space, &actual_name) && compare(actual_name, name) == 0 &&
           compare(actual_space, name_space) == 0;
}

static bool is_top_level(const Metadata *md, Token type)
{
    uint32_t row = token_row(type);
    if (token_table(type) == MD_EXPORTED_TYPE)
        return token_table(md_token(md, MD_EXPORTED_TYPE_IMPLEMENTATION, row)) != MD_EXPORTED_TYPE;
    return !type_flags_are_nested(md_cell(md, MD_TYPE_DEF_FLAGS, row));
}

/* `scope` is the hash of the namespace, or for a nested type the token of the enclosing one. */
static uint32_t first_slot(uint64_t scope, const char *name)
{
    return (uint32_t)hash_combine(hash_string(name), scope);
}

static TypeNameTable *new_empty_table(Module *module, uint32_t count)
{
    uint32_t capacity = 4;
    while (capacity < 2 * count)
        capacity *= 2;
    TypeNameTable *names = loader_allocate(module->loader, sizeof *names + capacity * sizeof(Token));
    names->mask = capacity - 1;
    return names;
}

static void add_token(TypeNameTable *names, uint32_t index, Token token)
{
    while (names->slots[index & names->mask])
        index++;
    __atomic_store_n(&names->slots[index & names->mask], token, __ATOMIC_RELEASE);
}

static void add_name(TypeNameTable *names, const Metadata *md, Token type)
{
    const char *name_space;
    const char *name;
    if (is_top_level(md, type) && md_type_name(md, type, &name_space, &name))
        add_token(names, first_slot(hash_string(name_space), name), type);
}

static TypeNameTable *new_name_table(Module *module)
{
    const Metadata *md = &module->md;
    TypeNameTable *names = new_empty_table(module, md_row_count(md, MD_TYPE_DEF) + md_row_count(md, MD_EXPORTED_TYPE));
    for (uint32_t row = 1; row <= md_row_count(md, MD_TYPE_DEF); row++)
        add_name(names, md, token_make(MD_TYPE_DEF, row));
    for (uint32_t row = 1; row <= md_row_count(md, MD_EXPORTED_TYPE); row++)
        add_name(names, md, token_make(MD_EXPORTED_TYPE, row));
    return names;
}

static const TypeNameTable *name_table(Module *module)
{
    TypeNameTable *published = atomic_load(&module->type_names);
    return LIKELY(published) ? published : PUBLISH(&module->type_names, new_name_table(module));
}

void module_add_type_name(Module *module, Token type)
{
    TypeNameTable *names = module->type_names;
    if (names && 2 * token_row(type) <= names->mask)
        add_name(names, &module->md, type);
    else
        module->type_names = new_name_table(module);
}

static TypeNameTable *new_nested_table(Module *module)
{
    const Metadata *md = &module->md;
    TypeNameTable *names = new_empty_table(module, md_row_count(md, MD_NESTED_CLASS));
    for (uint32_t row = 1; row <= md_row_count(md, MD_NESTED_CLASS); row++) {
        const char *name = md_string(md, MD_TYPE_DEF_NAME, md_cell(md, MD_NESTED_CLASS_NESTED, row));
        Token enclosing = md_token(md, MD_NESTED_CLASS_ENCLOSING, row);
        add_token(names, first_slot(enclosing, name), token_make(MD_NESTED_CLASS, row));
    }
    return names;
}

static Token lookup_among_many(Module *module, Token enclosing, const char *name_space, const char *name)
{
    const Metadata *md = &module->md;
    const TypeNameTable *names = module->nested_names;
    if (!names)
        names = PUBLISH(&module->nested_names, new_nested_table(module));
    for (uint32_t index = first_slot(enclosing, name); names->slots[index & names->mask]; index++) {
        uint32_t row = token_row(names->slots[index & names->mask]);
        Token type = md_token(md, MD_NESTED_CLASS_NESTED, row);
        if (md_token(md, MD_NESTED_CLASS_ENCLOSING, row) == enclosing && is_named(md, type, name_space, name, strcmp))
            return type;
    }
    return 0;
}

static Token lookup_nested(Module *module, Token enclosing, const char *name_space, const char *name,
                           NameCompare compare)
{
    const Metadata *md = &module->md;
    bool is_exported = token_table(enclosing) == MD_EXPORTED_TYPE;
    MdRows rows = md_find_all(md, is_exported ? MD_EXPORTED_TYPE_IMPLEMENTATION : MD_NESTED_CLASS_ENCLOSING, enclosing);
    /* The table is of exact names, and a dynamic module could outgrow it. */
    if (rows.count > MOST_SCANNED_NESTED_TYPES && !is_exported && compare == strcmp && !module->dynamic)
        return lookup_among_many(module, enclosing, name_space, name);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        Token type = is_exported ? token_make(MD_EXPORTED_TYPE, row) : md_token(md, MD_NESTED_CLASS_NESTED, row);
        if (is_named(md, type, name_space, name, compare))
            return type;
    }
    return 0;
}

Token module_lookup_type(Module *module, Token enclosing, const char *name_space, const char *name)
{
    if (enclosing)
        return lookup_nested(module, enclosing, name_space, name, strcmp);
    const TypeNameTable *names = name_table(module);
    for (uint32_t index = first_slot(hash_string(name_space), name);; index++) {
        Token type = names->slots[index & names->mask];
        if (!type || is_named(&module->md, type, name_space, name, strcmp))
            return type;
    }
}

Token module_lookup_type_any_case(Module *module, Token enclosing, const char *name_space, const char *name)
{
    Token exact = module_lookup_type(module, enclosing, name_space, name);
    if (exact)
        return exact;
    if (enclosing)
        return lookup_nested(module, enclosing, name_space, name, any_case_compare);
    const TypeNameTable *names = name_table(module);
    for (uint32_t index = 0; index <= names->mask; index++) {
        if (is_named(&module->md, names->slots[index], name_space, name, any_case_compare))
            return names->slots[index];
    }
    return 0;
}

uint32_t module_find_nested_type(Module *module, uint32_t enclosing_row, const char *name_space, const char *name)
{
    return token_row(module_lookup_type(module, token_make(MD_TYPE_DEF, enclosing_row), name_space, name));
}

bool module_lacks_type(const Module *module, const char *name_space, const char *name, const char *reason, Error *err)
{
    Arena scratch = arena_open();
    const char *full_name = arena_format(&scratch, "%s%s%s", name_space, *name_space ? "." : "", name);
    error_set(err, ERR_TYPE_LOAD, "Could not load type '%s' from assembly '%s'%s.", full_name,
              assembly_display_name(&scratch, module->assembly), reason);
    error_set_subject(err, full_name);
    arena_close(&scratch);
    return false;
}

/* The module that a TypeRef's scope or an ExportedType's implementation leads to. */
static MAY_GC Module *module_of_scope(Module *module, Token scope, Error *err)
{
    if (token_is_nil(scope) || token_table(scope) == MD_MODULE)
        return module;
    if (token_table(scope) != MD_ASSEMBLY_REF) {
        module_bad_image(module, err, "it has a type in another file, and .NET has no assemblies of several files");
        return NULL;
    }
    Assembly *assembly = module_bind_reference(module, token_row(scope), err);
    return assembly ? assembly->module : NULL;
}

bool module_find_type(Module *module, const char *name_space, const char *name, TypeLocation *found, Error *err)
{
    for (int links = 0; links < FORWARDING_LIMIT; links++) {
        Token type = module_lookup_type(module, 0, name_space, name);
        if (token_table(type) != MD_EXPORTED_TYPE) {
            *found = (TypeLocation){module, token_row(type)};
            return true;
        }
        module = module_of_scope(module, md_token(&module->md, MD_EXPORTED_TYPE_IMPLEMENTATION, token_row(type)), err);
        if (!module)
            return false;
    }
    char reason[80];
    snprintf(reason, sizeof reason, " because it is forwarded in a cycle, or among more than %d assemblies",
             FORWARDING_LIMIT);
    return module_lacks_type(module, name_space, name, reason, err);
}

static MAY_GC bool locate(Module *module, Token token, unsigned depth, TypeLocation *found, Error *err)
{
    const char *name_space;
    const char *name;
    if (!md_type_name(&module->md, token, &name_space, &name))
        return module_bad_image(module, err, "token 0x%08X names no type", token);
    if (depth > MD_NESTING_LIMIT)
        return module_bad_image(module, err, "type %s is nested in itself", name);
    MdTable table = token_table(token);
    if (table == MD_TYPE_DEF) {
        *found = (TypeLocation){module, token_row(token)};
        return true;
    }
    MdColumn scope_column = table == MD_TYPE_REF ? MD_TYPE_REF_SCOPE : MD_EXPORTED_TYPE_IMPLEMENTATION;
    Token scope = md_token(&module->md, scope_column, token_row(token));
    if (token_table(scope) == table && !token_is_nil(scope)) {
        if (!locate(module, scope, depth + 1, found, err))
            return false;
        found->row = module_find_nested_type(found->module, found->row, name_space, name);
    } else {
        Module *home = module_of_scope(module, scope, err);
        if (!home || !module_find_type(home, name_space, name, found, err))
            return false;
    }
    return found->row || module_lacks_type(found->module, name_space, name, "", err);
}

bool module_locate_type(Module *module, Token token, TypeLocation *found, Error *err)
{
    return locate(module, token, 0, found, err);
}
