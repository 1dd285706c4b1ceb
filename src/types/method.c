#include "metadata/attributes.h"
#include "types/internal.h"

uint32_t type_method_count(const Type *type)
{
    if (type->shape)
        return type->shape->methods.count;
    return type_is_array(type) ? array_method_count(type) : 0;
}

static void describe_definition(Method *method)
{
    const Metadata *md = &method->module->md;
    uint32_t row = md_rows_at(method->owner->shape->methods, method->index);
    method->name = md_string(md, MD_METHOD_DEF_NAME, row);
    method->token = token_make(MD_METHOD_DEF, row);
    method->attributes = (uint16_t)md_cell(md, MD_METHOD_DEF_FLAGS, row);
    method->impl_attributes = (uint16_t)md_cell(md, MD_METHOD_DEF_IMPL_FLAGS, row);
    BlobReader reader = blob_reader(method_signature_blob(method));
    if (!(blob_peek(&reader) & SIG_GENERIC))
        return;
    TypeList parameters = generic_parameters_new(method->module, method->token);
    for (uint32_t i = 0; i < parameters.count; i++)
        parameters.items[i]->declaring_method = method;
    method->arguments = parameters.items;
    method->argument_count = (uint16_t)parameters.count;
}

static void describe_like(Method *method, const Method *model)
{
    method->definition = model->definition;
    method->name = model->name;
    method->token = model->token;
    method->attributes = model->attributes;
    method->impl_attributes = model->impl_attributes;
    method->arguments = model->arguments;
    method->argument_count = model->argument_count;
}

static Method *allocate_method(Loader *loader, Type *owner, uint32_t index)
{
    Method *method = LOADER_NEW(loader, Method);
    method->owner = owner;
    method->module = owner->module;
    method->loader = loader;
    method->definition = method;
    method->index = index;
    return method;
}

static Method *new_method(Type *owner, uint32_t index)
{
    Method *method = allocate_method(owner->loader, owner, index);
    if (type_is_array(owner))
        array_method_describe(method);
    else if (owner->definition == owner)
        describe_definition(method);
    else
        describe_like(method, type_method_at(owner->definition, index));
    method->is_open = owner->is_open || method->argument_count;
    return method;
}

Method *type_method_at(Type *type, uint32_t index)
{
    ASSERT(index < type_method_count(type));
    _Atomic(Method *) *methods = type->methods;
    if (UNLIKELY(!methods)) {
        methods = LOADER_ARRAY(type->loader, _Atomic(Method *), type_method_count(type));
        methods = PUBLISH(&type->methods, methods);
    }
    Method *method = methods[index];
    if (LIKELY(method))
        return method;
    method = new_method(type, index);
    return PUBLISH(&methods[index], method);
}

const char *type_method_name(const Type *type, uint32_t index)
{
    return md_string(type_metadata(type), MD_METHOD_DEF_NAME, md_rows_at(type->shape->methods, index));
}

const uint32_t *type_method_hashes(const Type *type)
{
    uint32_t *hashes = type->shape->method_hashes;
    if (LIKELY(hashes))
        return hashes;
    hashes = LOADER_ARRAY(type->definition->loader, uint32_t, type->shape->methods.count + 1);
    for (uint32_t i = 0; i < type->shape->methods.count; i++)
        hashes[i] = name_hash(type_method_name(type, i));
    return PUBLISH(&type->shape->method_hashes, hashes);
}

SignatureView type_method_view(const Type *type, uint32_t index)
{
    uint32_t row = md_rows_at(type->shape->methods, index);
    return (SignatureView){type->module, md_blob(type_metadata(type), MD_METHOD_DEF_SIGNATURE, row), type};
}

static uint32_t blob_parameter_count(Bytes signature)
{
    BlobReader reader = blob_reader(signature);
    return blob_method_header(&reader).parameter_count;
}

static bool is_named(Type *type, uint32_t index, const char *name, int parameter_count)
{
    if (type_is_array(type)) {
        const Method *method = type_method_at(type, index);
        return strcmp(method->name, name) == 0 &&
               (parameter_count < 0 || method_parameter_count(method) == (uint32_t)parameter_count);
    }
    const char *actual = type_method_name(type, index);
    return actual[0] == name[0] && strcmp(actual, name) == 0 &&
           (parameter_count < 0 ||
            blob_parameter_count(type_method_view(type, index).blob) == (uint32_t)parameter_count);
}

/* One scan costs less than hashing every name, which pays only for the types that MemberRefs search. */
static Method *find_from(Type *type, uint32_t start, const char *name, int parameter_count)
{
    uint32_t count = type_method_count(type);
    for (uint32_t i = start; i < count; i++) {
        if (is_named(type, i, name, parameter_count))
            return type_method_at(type, i);
    }
    return NULL;
}

Method *type_find_method(Type *type, const char *name, int parameter_count)
{
    return find_from(type, 0, name, parameter_count);
}

Method *method_next_overload(const Method *method)
{
    return method->synthetic ? NULL : find_from(method->owner, method->index + 1, method->name, -1);
}

Method *method_on(Type *owner, const Method *method)
{
    ASSERT(owner->shape == method->owner->shape && !method->synthetic);
    return type_method_at(owner, method->index);
}

typedef struct InstanceKey {
    const Method *generic;
    Type *const *arguments;
} InstanceKey;

static bool is_instance(const void *value, const void *key)
{
    const Method *method = value;
    const InstanceKey *wanted = key;
    return method->owner == wanted->generic->owner && method->index == wanted->generic->index &&
           memcmp(method->arguments, wanted->arguments, method->argument_count * sizeof(Type *)) == 0;
}

static Method *new_instance(Loader *loader, const InstanceKey *key, uint64_t hash, Error *err)
{
    const Method *generic = key->generic;
    for (uint32_t i = 0; i < generic->argument_count; i++) {
        if (!type_can_be_argument(key->arguments[i])) {
            module_bad_image(generic->module, err, "the method '%s' was given a type that cannot be a generic argument",
                             generic->name);
            return NULL;
        }
    }
    loader_keep(loader, generic->loader);
    types_keep(loader, key->arguments, generic->argument_count);
    Method *fresh = allocate_method(loader, generic->owner, generic->index);
    describe_like(fresh, generic);
    fresh->arguments = loader_copy(fresh->loader, key->arguments, generic->argument_count * sizeof(Type *));
    fresh->is_open = fresh->owner->is_open || types_are_open(fresh->arguments, fresh->argument_count);
    return loader_intern(loader, LOADER_METHOD_INSTANCES, hash, is_instance, key, fresh);
}

Method *method_instantiate(Method *method, Type *const *arguments, uint32_t count, Error *err)
{
    if (UNLIKELY(count != method->argument_count)) {
        module_bad_image(method->module, err, "the method '%s' takes %u generic arguments, not %u", method->name,
                         method->argument_count, count);
        return NULL;
    }
    if (!count)
        return method;
    Method *generic = method_on(method->owner, method);
    InstanceKey key = {generic, arguments};
    if (is_instance(generic, &key))
        return generic;
    uint64_t hash = types_hash(generic, arguments, count);
    Loader *loader = types_newest_loader(generic->loader, arguments, count);
    Method *instance = map_find(&loader->maps[LOADER_METHOD_INSTANCES], hash, is_instance, &key);
    return LIKELY(instance) ? instance : new_instance(loader, &key, hash, err);
}

Bytes method_signature_blob(const Method *method)
{
    return method->token ? md_blob(&method->module->md, MD_METHOD_DEF_SIGNATURE, token_row(method->token)) : (Bytes){0};
}

/* Callers count arguments by the signature, and dispatch goes by the attributes. */
static bool agrees_on_this(const Method *method, const Signature *signature, Error *err)
{
    bool has_this = signature->has_this && (!signature->explicit_this || signature->parameter_count > 0);
    return has_this != method_is_static(method) ||
           error_set(err, ERR_BAD_IMAGE, "The method '%s' is %s, but its signature has %s 'this'.", method->name,
                     has_this ? "static" : "not static", has_this ? "a" : "no");
}

/* The runtime calls these itself, with no type arguments and no room for a result. */
static bool suits_constructor(const Method *method, const Signature *signature, Error *err)
{
    bool is_for_class = method_is_class_constructor(method);
    if (!method->token || !(is_for_class || method_is_constructor(method)))
        return true;
    bool is_plain = signature->return_type->element == ELEMENT_VOID && !signature->generic_count &&
                    !method->argument_count && method_is_static(method) == is_for_class &&
                    !(is_for_class && signature->parameter_count);
    return is_plain ||
           error_set(err, ERR_BAD_IMAGE, "The method '%s' of '%s' has a signature that no %s may have.", method->name,
                     method->owner->definition->name, is_for_class ? "class constructor" : "constructor");
}

const Signature *method_signature_slow(Method *method, Error *err)
{
    Arena scratch = arena_open();
    SignatureScope scope = {.module = method->module, .generics = method_context(method)};
    const Signature *signature = method->token ? signature_decode(&scope, method_signature_blob(method), &scratch, err)
                                               : array_method_signature(method, &scratch, err);
    if (signature && !(agrees_on_this(method, signature, err) && suits_constructor(method, signature, err)))
        signature = NULL;
    if (signature) {
        signature = signature_copy(method->loader, signature);
        signature = PUBLISH(&method->signature, signature);
    }
    arena_close(&scratch);
    return signature;
}

uint32_t method_parameter_count(const Method *method)
{
    const Signature *signature = method->signature;
    if (signature)
        return signature->parameter_count;
    return method->token ? blob_parameter_count(method_signature_blob(method)) : array_method_parameter_count(method);
}

Type *method_this_type(const Method *method, Error *err)
{
    return method->owner->is_value_type ? type_byref_to(method->owner, err) : method->owner;
}

bool method_is_static(const Method *method)
{
    return method->attributes & METHOD_ATTR_STATIC;
}

bool method_is_virtual(const Method *method)
{
    return method->attributes & METHOD_ATTR_VIRTUAL;
}

bool method_is_abstract(const Method *method)
{
    return method->attributes & METHOD_ATTR_ABSTRACT;
}

bool method_is_final(const Method *method)
{
    return !method_is_virtual(method) || (method->attributes & METHOD_ATTR_FINAL) || type_is_sealed(method->owner);
}

bool method_is_constructor(const Method *method)
{
    return (method->attributes & METHOD_ATTR_RT_SPECIAL_NAME) && strcmp(method->name, ".ctor") == 0;
}

bool method_is_class_constructor(const Method *method)
{
    return (method->attributes & METHOD_ATTR_RT_SPECIAL_NAME) && strcmp(method->name, ".cctor") == 0;
}

bool method_is_generic_definition(const Method *method)
{
    return method->argument_count && method->arguments == method->definition->arguments;
}

bool method_has_attribute(const Method *method, const char *name_space, const char *name)
{
    return method->token && md_find_attribute(&method->module->md, method->token, name_space, name, NULL);
}

bool method_has_body(const Method *method)
{
    if (method->synthetic)
        return synthetic_has_body(method);
    return method->token && (method->impl_attributes & IMPL_ATTR_CODE_TYPE_MASK) == IMPL_ATTR_IL &&
           md_cell(&method->module->md, MD_METHOD_DEF_RVA, token_row(method->token));
}

bool method_body(Method *method, Arena *arena, IlBody *body, Error *err)
{
    if (!method->synthetic)
        return module_method_body(method->module, token_row(method->token), arena, body, err);
    const SyntheticBody *synthetic = synthetic_body(method, err);
    if (synthetic)
        *body = *synthetic->il;
    return synthetic != NULL;
}

bool method_locals(Method *method, const IlBody *body, Arena *arena, LocalList *locals, Error *err)
{
    *locals = (LocalList){0};
    if (method->synthetic) {
        const SyntheticBody *synthetic = synthetic_body(method, err);
        if (synthetic)
            *locals = synthetic->locals;
        return synthetic != NULL;
    }
    if (token_is_nil(body->locals_token))
        return true;
    if (token_table(body->locals_token) != MD_STAND_ALONE_SIG)
        return module_bad_image(method->module, err, "the locals of '%s' are not a signature", method->name);
    SignatureScope scope = {.module = method->module, .generics = method_context(method)};
    Bytes blob = md_blob(&method->module->md, MD_STAND_ALONE_SIG_SIGNATURE, token_row(body->locals_token));
    return signature_decode_locals(&scope, blob, arena, locals, err);
}
