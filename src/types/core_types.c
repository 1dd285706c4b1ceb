/* types/core_types.c: start-up, and the types of CoreLib that the loader treats specially. */
#include "types/dispatch.h"
#include "types/internal.h"
#include "types/resolve.h"

CoreTypes core_types;
SpecialTypes special_types;

static const struct {
    const char *name;
    uint8_t element;
    uint8_t storage;
    uint8_t size;
} primitive_rows[] = {
#define PRIMITIVE(element, name, storage, size) {name, ELEMENT_##element, STORAGE_##storage, size},
#include "types/core_types.def"
};

static const char *const array_interface_names[] = {
#define ARRAY_INTERFACE(name) name,
#include "types/core_types.def"
};

static Token primitive_tokens[COUNT_OF(primitive_rows)];
static Type *primitives[ELEMENT_OBJECT + 1];
static Type *array_interfaces[COUNT_OF(array_interface_names)];

Type *type_primitive(unsigned element)
{
    return element < COUNT_OF(primitives) ? primitives[element] : NULL;
}

void core_types_classify(Type *definition)
{
    for (size_t i = 0; i < COUNT_OF(primitive_rows); i++) {
        if (primitive_tokens[i] != definition->token)
            continue;
        definition->element = primitive_rows[i].element;
        definition->storage = primitive_rows[i].storage;
        definition->size = primitive_rows[i].size;
        definition->alignment = MIN(primitive_rows[i].size, POINTER_SIZE);
        definition->table.flags |= TABLE_CATEGORY_PRIMITIVE;
    }
}

bool core_types_is_array_interface(const Type *definition)
{
    return types_contain(array_interfaces, COUNT_OF(array_interfaces), definition);
}

Type *resolve_core_type(const char *full_name)
{
    Arena scratch = arena_open();
    char *rest = arena_string(&scratch, full_name);
    char *name = strsep(&rest, "+");
    const char *name_space = "";
    char *dot = strrchr(name, '.');
    if (dot) {
        *dot = '\0';
        name_space = name;
        name = dot + 1;
    }
    Token token = module_lookup_type(core_types.module, 0, name_space, name);
    while (token && rest)
        token = module_lookup_type(core_types.module, token, "", strsep(&rest, "+"));
    arena_close(&scratch);
    Error ignored;
    return token ? type_from_definition(core_types.module, token, &ignored) : NULL;
}

static bool bind(Type **slot, const char *name, Error *err)
{
    *slot = resolve_core_type(name);
    return *slot || error_set(err, ERR_TYPE_LOAD, "The core library has no type '%s'.", name);
}

static const struct {
    Type **slot;
    const char *name;
    bool needs_loading;
} bindings[] = {
#define CORE_TYPE(member, name) {&core_types.member, name, true},
#define SPECIAL_TYPE(member, name) {&special_types.member, name, false},
#include "types/core_types.def"
};

static bool name_core_types(Error *err)
{
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (!bind(bindings[i].slot, bindings[i].name, err))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(array_interfaces); i++) {
        if (!bind(&array_interfaces[i], array_interface_names[i], err))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(primitive_rows); i++) {
        primitive_tokens[i] = module_lookup_type(core_types.module, 0, CORE_NAME_SYSTEM, primitive_rows[i].name);
        primitives[primitive_rows[i].element] = type_from_definition(core_types.module, primitive_tokens[i], err);
        if (!primitives[primitive_rows[i].element])
            return false;
    }
    primitives[ELEMENT_STRING] = core_types.string;
    primitives[ELEMENT_OBJECT] = core_types.object;
    core_types.nullable->table.flags |= TABLE_CATEGORY_NULLABLE;
    return true;
}

bool types_start(Module *corelib, Error *err)
{
    core_types.module = corelib;
    if (!name_core_types(err))
        return false;
    Method *finalize = type_find_method(core_types.object, CORE_NAME_FINALIZE, 0);
    if (!finalize)
        return type_load_error(core_types.object, err, "because it has no finalizer");
    if (!method_slot(finalize, &special_types.finalize_slot, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (bindings[i].needs_loading && !type_load(*bindings[i].slot, LOAD_FULL, err))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (primitives[i] && !type_load(primitives[i], LOAD_FULL, err))
            return false;
    }
    return true;
}
