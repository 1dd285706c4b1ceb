/* corelib/assembly_types.c: finding and listing the types of an assembly. */
#include "corelib/entry_points.h"
#include "types/dynamic_module.h"
#include "types/type.h"
#include "vm/call.h"
#include "vm/exceptions.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

#include "corelib/loading_known.def"

typedef Token (*TypeLookup)(Module *module, Token enclosing, const char *name_space, const char *name);

typedef struct TypeQuery {
    TypeLookup lookup;
    const char *name;
    const char *const *nested_names;
    int32_t nested_count;
} TypeQuery;

static MAY_GC Object *defined_type_object(Module *module, uint32_t row, Error *err)
{
    Type *type = type_from_definition(module, token_make(MD_TYPE_DEF, row), err);
    return type ? type_object(thread_self(), type, err) : NULL;
}

/* A name may itself hold dots, so each dot, from the last, is tried as the end of the namespace. */
static Token lookup_full_name(Arena *scratch, TypeLookup lookup, Module *module, Token enclosing, const char *full_name)
{
    char *name_space = arena_string(scratch, full_name);
    for (char *dot = strrchr(name_space, '.'); dot && dot != name_space; dot = strrchr(name_space, '.')) {
        *dot = '\0';
        Token type = lookup(module, enclosing, name_space, full_name + (dot - name_space) + 1);
        if (type)
            return type;
    }
    return lookup(module, enclosing, "", full_name);
}

/* Null without an error if there is no such type. */
static MAY_GC Object *find_type(Arena *scratch, Module *module, const TypeQuery *query, Error *err)
{
    Token type = lookup_full_name(scratch, query->lookup, module, 0, query->name);
    TypeLocation found = {module, token_row(type)};
    const char *name_space;
    const char *name;
    if (token_table(type) == MD_EXPORTED_TYPE && md_type_name(&module->md, type, &name_space, &name) &&
        !module_find_type(module, name_space, name, &found, err))
        return NULL;
    for (int32_t i = 0; i < query->nested_count && found.row; i++) {
        Token enclosing = token_make(MD_TYPE_DEF, found.row);
        found.row =
            token_row(lookup_full_name(scratch, query->lookup, found.module, enclosing, query->nested_names[i]));
    }
    if (found.module->dynamic && !dynamic_type_is_complete(found.module, token_make(MD_TYPE_DEF, found.row)))
        return NULL;
    return found.row > MODULE_TYPE_ROW ? defined_type_object(found.module, found.row, err) : NULL;
}

static void get_type(QCallAssembly target, const char *name, const char *const *nested_names, int32_t nested_count,
                     ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    TypeQuery query = {module_lookup_type, name, nested_names, nested_count};
    stack_handle_set(result, find_type(&scratch, target.assembly->module, &query, err));
    arena_close(&scratch);
}

static void get_type_any_case(QCallAssembly target, const uint16_t *name, const uint16_t *const *nested_names,
                              int32_t nested_count, ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    const char **nested = ARENA_ARRAY(&scratch, const char *, nested_count);
    for (int32_t i = 0; i < nested_count; i++)
        nested[i] = utf16_string_to_utf8(&scratch, nested_names[i]);
    const char *outer = utf16_string_to_utf8(&scratch, name);
    TypeQuery query = {module_lookup_type_any_case, outer, nested, nested_count};
    stack_handle_set(result, find_type(&scratch, target.assembly->module, &query, err));
    arena_close(&scratch);
}

/* Nested types give nothing, since CoreLib finds them through the type around them. */
static void get_forwarded_type(QCallAssembly target, Token exported, ObjectHandleOnStack result, Error *err)
{
    Module *module = target.assembly->module;
    Token home = md_token(&module->md, MD_EXPORTED_TYPE_IMPLEMENTATION, token_row(exported));
    TypeLocation found;
    if (token_table(home) == MD_ASSEMBLY_REF && module_locate_type(module, exported, &found, err))
        stack_handle_set(result, defined_type_object(found.module, found.row, err));
}

static bool is_visible(const Metadata *md, uint32_t row)
{
    for (int depth = 0; depth < MD_NESTING_LIMIT; depth++) {
        uint32_t visibility = md_cell(md, MD_TYPE_DEF_FLAGS, row) & TYPE_ATTR_VISIBILITY_MASK;
        if (visibility != TYPE_ATTR_NESTED_PUBLIC)
            return visibility == TYPE_ATTR_PUBLIC;
        row = md_enclosing_type(md, row);
    }
    return false;
}

static void get_exported_types(QCallAssembly target, ObjectHandleOnStack result, Error *err)
{
    Module *module = target.assembly->module;
    uint32_t last_row = md_row_count(&module->md, MD_TYPE_DEF);
    uint32_t count = 0;
    for (uint32_t row = MODULE_TYPE_ROW + 1; row <= last_row; row++)
        count += is_visible(&module->md, row);
    stack_handle_set(result, array_new_of(thread_self(), known_type(&TYPE_TYPE), count, err));
    uint32_t index = 0;
    for (uint32_t row = MODULE_TYPE_ROW + 1; row <= last_row && stack_handle_get(result); row++) {
        if (!is_visible(&module->md, row))
            continue;
        Object *type = defined_type_object(module, row, err);
        if (!type)
            return;
        array_set_reference((Array *)stack_handle_get(result), index++, type);
    }
}

/* Throws ReflectionTypeLoadException with the first `count` of `failures`. */
static MAY_GC void throw_failures(Thread *self, Handle types, Handle failures, uint32_t count, Error *err)
{
    Array *exact = array_new_of(self, known_type(&TYPE_EXCEPTION), count, err);
    if (!exact)
        return;
    for (uint32_t i = 0; i < count; i++)
        array_set_reference(exact, i, array_get_reference((Array *)handle_get(failures), i));
    GcScope scope = gc_scope_open(self);
    Handle causes = gc_root(self, exact);
    Handle exception = gc_root(self, object_new(self, known_type(&TYPE_TYPES_FAILED), err));
    uintptr_t arguments[] = {(uintptr_t)handle_get(exception), (uintptr_t)handle_get(types),
                             (uintptr_t)handle_get(causes), 0};
    if (handle_get(exception) && vm_call(known_method(&METHOD_TYPES_FAILED_NEW), arguments, NULL, err))
        exception_set_pending(self, handle_get(exception), err);
    gc_scope_close(self, scope);
}

/* Each type goes to the front of `types`, or its exception into `failures`. Returns how many failed. */
static MAY_GC uint32_t load_each_type(Thread *self, Module *module, Handle types, Handle failures, Error *err)
{
    uint32_t failure_count = 0;
    for (uint32_t i = 0; i < ((Array *)handle_get(types))->length; i++) {
        Object *type = defined_type_object(module, MODULE_TYPE_ROW + 1 + i, err);
        if (type) {
            array_set_reference((Array *)handle_get(types), i - failure_count, type);
        } else {
            Object *exception = exception_from_error(self, err);
            array_set_reference((Array *)handle_get(failures), failure_count++, exception);
        }
    }
    return failure_count;
}

static void get_defined_types(QCallModule target, ObjectHandleOnStack result, Error *err)
{
    Thread *self = thread_self();
    uint32_t count = md_row_count(&target.module->md, MD_TYPE_DEF) - MODULE_TYPE_ROW;
    stack_handle_set(result, array_new_of(self, known_type(&TYPE_RUNTIME_TYPE), count, err));
    Array *room = stack_handle_get(result) ? array_new_of(self, known_type(&TYPE_EXCEPTION), count, err) : NULL;
    if (!room)
        return;
    GcScope scope = gc_scope_open(self);
    Handle failures = gc_root(self, room);
    uint32_t failure_count = load_each_type(self, target.module, result.slot, failures, err);
    if (failure_count > 0)
        throw_failures(self, result.slot, failures, failure_count, err);
    gc_scope_close(self, scope);
}

#include "corelib/assembly_types.def"
