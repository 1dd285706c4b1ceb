/* types/instances.c: interning the types that are built from others: instantiations, arrays, pointers and byrefs. */
#include "types/internal.h"

enum { SMALL_ARGUMENT_COUNT = 16 };

Loader *types_newest_loader(Loader *loader, Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        loader = loader_newer(loader, types[i]->loader);
    return loader;
}

void types_keep(Loader *loader, Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; loader_is_collectible(loader) && i < count; i++)
        loader_keep(loader, types[i]->loader);
}

uint64_t types_hash(const void *definition, Type *const *arguments, uint32_t count)
{
    uint64_t hash = hash_combine(0, (uintptr_t)definition);
    for (uint32_t i = 0; i < count; i++)
        hash = hash_combine(hash, (uintptr_t)arguments[i]);
    return hash;
}

bool types_are_open(Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (types[i]->is_open)
            return true;
    }
    return false;
}

bool type_can_be_argument(const Type *type)
{
    switch (type->element) {
    case ELEMENT_VOID:
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_FNPTR:
    case ELEMENT_TYPEDBYREF:
        return false;
    default:
        return true;
    }
}

typedef struct InstanceKey {
    const Type *definition;
    Type *const *arguments;
} InstanceKey;

static bool is_instance(const void *value, const void *key)
{
    const Type *type = value;
    const InstanceKey *wanted = key;
    if (type->definition != wanted->definition)
        return false;
    for (uint32_t i = 0; i < type->argument_count; i++) {
        if (type->arguments[i] != wanted->arguments[i])
            return false;
    }
    return true;
}

static uint16_t deepest_nesting(Type *const *types, uint32_t count)
{
    uint16_t nesting = 0;
    for (uint32_t i = 0; i < count; i++)
        nesting = MAX(nesting, types[i]->nesting);
    return nesting;
}

/* Whatever walks a type recurses this deep. The message names only the definition that lies at the top of `type`. */
static bool check_nesting(const Type *type, uint16_t inner_nesting, Error *err)
{
    if (LIKELY(inner_nesting < TYPE_DEPTH_LIMIT))
        return true;
    while (!type->shape && type->target)
        type = type->target;
    return type_load_error(type->definition, err,
                           "because it is nested in more than %d generic arguments and element types",
                           TYPE_DEPTH_LIMIT);
}

static Type *new_instance(Loader *loader, Type *definition, Type *const *arguments, Error *err)
{
    uint32_t count = definition->argument_count;
    for (uint32_t i = 0; i < count; i++) {
        if (!type_can_be_argument(arguments[i])) {
            type_error(definition, err,
                       "The generic type '%s' was used with an invalid instantiation in assembly '%s'.");
            return NULL;
        }
    }
    uint16_t inner_nesting = deepest_nesting(arguments, count);
    if (!check_nesting(definition, inner_nesting, err))
        return NULL;
    loader_keep(loader, definition->loader);
    types_keep(loader, arguments, count);
    Type *type = type_allocate_in(loader, definition->module);
    type->definition = definition;
    type->shape = definition->shape;
    type->element = definition->element;
    type->storage = definition->storage;
    type->is_value_type = definition->is_value_type;
    type->name = definition->name;
    type->name_space = definition->name_space;
    type->token = definition->token;
    type->attributes = definition->attributes;
    type->target = definition->target;
    if (type->target) {
        type->size = type->target->size;
        type->alignment = type->target->alignment;
    }
    type->nesting = inner_nesting + 1;
    type->argument_count = count;
    type->arguments = loader_copy(type->loader, arguments, count * sizeof(Type *));
    type->is_open = types_are_open(arguments, count);
    type->table.flags = (definition->table.flags & TABLE_CATEGORY_MASK) | TABLE_GENERIC_INSTANCE |
                        (type->is_open ? TABLE_HAS_GENERIC_PARAMETERS : 0);
    return type;
}

Type *type_instantiate(Type *definition, Type *const *arguments, uint32_t count, Error *err)
{
    definition = definition->definition;
    if (UNLIKELY(count != definition->argument_count)) {
        type_error(definition, err,
                   "The generic type '%s' was used with the wrong number of generic arguments in assembly '%s'.");
        return NULL;
    }
    InstanceKey key = {definition, arguments};
    if (is_instance(definition, &key))
        return definition;
    uint64_t hash = types_hash(definition, arguments, count);
    Loader *loader = types_newest_loader(definition->loader, arguments, count);
    Type *type = map_find(&loader->maps[LOADER_TYPE_INSTANCES], hash, is_instance, &key);
    if (LIKELY(type))
        return type;
    type = new_instance(loader, definition, arguments, err);
    return type ? loader_intern(loader, LOADER_TYPE_INSTANCES, hash, is_instance, &key, type) : NULL;
}

typedef struct WrapperKey {
    Type *target;
    ElementType element;
    uint32_t rank;
} WrapperKey;

static bool is_wrapper(const void *value, const void *key)
{
    const Type *type = value;
    const WrapperKey *wanted = key;
    return type->target == wanted->target && type->element == wanted->element && type->rank == wanted->rank;
}

static const char *wrapper_objection(const WrapperKey *key)
{
    if (key->target->element == ELEMENT_BYREF) {
        if (key->rank)
            return "Could not create array type '%s' from assembly '%s' because the element type is ByRef.";
        if (key->element == ELEMENT_PTR)
            return "Could not create a pointer to a ByRef. Type: '%s'. Assembly: '%s'.";
        return "Could not create a ByRef of a ByRef. Type: '%s'. Assembly: '%s'.";
    }
    if (key->rank && key->target->element == ELEMENT_VOID)
        return "Could not create array type '%s[]' from assembly '%s' because the element type is System.Void.";
    return NULL;
}

static Type *new_wrapper(const WrapperKey *key, Error *err)
{
    const char *objection = wrapper_objection(key);
    if (objection) {
        type_error(key->target, err, objection);
        return NULL;
    }
    if (!check_nesting(key->target, key->target->nesting, err))
        return NULL;
    Type *type = type_allocate_in(key->target->loader, key->target->module);
    type->nesting = key->target->nesting + 1;
    type->target = key->target;
    type->is_open = key->target->is_open;
    if (!key->rank) {
        type_finish_descriptor(type, key->element, key->element == ELEMENT_BYREF ? STORAGE_BYREF : STORAGE_NATIVE);
        return type;
    }
    type->element = key->element;
    type->storage = STORAGE_REFERENCE;
    type->rank = (uint8_t)key->rank;
    type->attributes = TYPE_ATTR_PUBLIC | TYPE_ATTR_SEALED | TYPE_ATTR_SERIALIZABLE;
    type->table.element_handle = type_handle(key->target);
    type->table.flags = TABLE_HAS_ELEMENTS | (type->is_open ? TABLE_HAS_GENERIC_PARAMETERS : 0) |
                        (key->element == ELEMENT_SZARRAY ? TABLE_CATEGORY_VECTOR : TABLE_CATEGORY_ARRAY);
    return type;
}

static Type *wrapper_in_slot(_Atomic(Type *) *slot, WrapperKey key, Error *err)
{
    Type *type = *slot;
    if (LIKELY(type))
        return type;
    type = new_wrapper(&key, err);
    return type ? PUBLISH(slot, type) : NULL;
}

static Type *wrapper_in_map(WrapperKey key, Error *err)
{
    uint64_t hash = hash_combine(hash_combine(0, (uintptr_t)key.target), key.rank);
    Loader *loader = key.target->loader;
    Type *type = map_find(&loader->maps[LOADER_WRAPPERS], hash, is_wrapper, &key);
    if (type)
        return type;
    type = new_wrapper(&key, err);
    return type ? loader_intern(loader, LOADER_WRAPPERS, hash, is_wrapper, &key, type) : NULL;
}

Type *type_vector_of(Type *element, Error *err)
{
    return wrapper_in_slot(&element->vector, (WrapperKey){element, ELEMENT_SZARRAY, 1}, err);
}

Type *type_byref_to(Type *target, Error *err)
{
    return wrapper_in_slot(&target->byref, (WrapperKey){target, ELEMENT_BYREF, 0}, err);
}

Type *type_pointer_to(Type *target, Error *err)
{
    return wrapper_in_map((WrapperKey){target, ELEMENT_PTR, 0}, err);
}

Type *type_array_of(Type *element, uint32_t rank, Error *err)
{
    if (rank < 1 || rank > RANK_LIMIT) {
        type_error(element, err, "An array of '%s' from assembly '%s' has too many dimensions, or none.");
        return NULL;
    }
    return wrapper_in_map((WrapperKey){element, ELEMENT_ARRAY, rank}, err);
}

static bool is_function_pointer(const void *value, const void *key)
{
    return signature_equals(((const Type *)value)->signature, key);
}

Type *type_function_pointer(const Signature *signature)
{
    /* All the unmanaged conventions make one type. */
    Signature key = *signature;
    key.suppresses_gc_transition = false;
    if (signature_is_unmanaged(signature))
        key.call_kind = CALL_KIND_UNMANAGED;
    uint64_t hash = types_hash(key.return_type, key.parameters, key.parameter_count);
    Loader *loader = signature_loader(&key);
    Type *type = map_find(&loader->maps[LOADER_FUNCTION_POINTERS], hash, is_function_pointer, &key);
    if (type)
        return type;
    signature_keep(loader, &key);
    type = type_allocate_in(loader, core_types.module);
    type->signature = signature_copy(type->loader, &key);
    type->nesting = MAX(key.return_type->nesting, deepest_nesting(key.parameters, key.parameter_count)) + 1;
    type->is_open = key.return_type->is_open || types_are_open(key.parameters, key.parameter_count);
    type_finish_descriptor(type, ELEMENT_FNPTR, STORAGE_NATIVE);
    return loader_intern(loader, LOADER_FUNCTION_POINTERS, hash, is_function_pointer, &key, type);
}

static Type **substitute_all(Type *const *types, uint32_t count, const GenericContext *context, Type **results,
                             Error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        results[i] = type_substitute(types[i], context, err);
        if (!results[i])
            return NULL;
    }
    return results;
}

static Type *substitute_instance(Type *type, const GenericContext *context, Error *err)
{
    Arena scratch = arena_open();
    Type *few[SMALL_ARGUMENT_COUNT];
    uint32_t count = type->argument_count;
    Type **arguments = count <= COUNT_OF(few) ? few : ARENA_ARRAY(&scratch, Type *, count);
    Type *result = NULL;
    if (substitute_all(type->arguments, count, context, arguments, err))
        result = type_instantiate(type->definition, arguments, count, err);
    arena_close(&scratch);
    return result;
}

static Type *substitute_function_pointer(const Type *type, const GenericContext *context, Error *err)
{
    Arena scratch = arena_open();
    Signature signature = *type->signature;
    Type **parameters = ARENA_ARRAY(&scratch, Type *, signature.parameter_count + 1);
    signature.parameters = substitute_all(signature.parameters, signature.parameter_count, context, parameters, err);
    signature.return_type = signature.parameters ? type_substitute(signature.return_type, context, err) : NULL;
    Type *result = signature.return_type ? type_function_pointer(&signature) : NULL;
    arena_close(&scratch);
    return result;
}

static Type *substitute_wrapper(const Type *type, const GenericContext *context, Error *err)
{
    Type *target = type_substitute(type->target, context, err);
    if (!target)
        return NULL;
    if (type->element == ELEMENT_SZARRAY)
        return type_vector_of(target, err);
    if (type->element == ELEMENT_BYREF)
        return type_byref_to(target, err);
    return wrapper_in_map((WrapperKey){target, type->element, type->rank}, err);
}

Type *type_substitute(Type *type, const GenericContext *context, Error *err)
{
    if (!type->is_open)
        return type;
    uint32_t index = type->parameter_index;
    switch (type->element) {
    case ELEMENT_VAR:
        return index < context->type_argument_count ? context->type_arguments[index] : type;
    case ELEMENT_MVAR:
        return index < context->method_argument_count ? context->method_arguments[index] : type;
    case ELEMENT_FNPTR:
        return substitute_function_pointer(type, context, err);
    default:
        return type->shape ? substitute_instance(type, context, err) : substitute_wrapper(type, context, err);
    }
}
