/* types/synthetic.c: methods whose IL is made at run time: the runtime's stubs, and DynamicMethods. */
#include "types/internal.h"

typedef struct Synthetic {
    _Atomic(const SyntheticBody *) body;
    BodyProvider provide_body;
    void *data;
    bool is_dynamic;
} Synthetic;

static Type *owner_of(const SyntheticMethod *description)
{
    if (description->owner)
        return description->owner;
    Error ignored;
    Module *module = description->module ? description->module : core_types.module;
    Type *global = type_from_definition(module, token_make(MD_TYPE_DEF, MODULE_TYPE_ROW), &ignored);
    return global ? global : core_types.object;
}

Method *method_new_synthetic(const SyntheticMethod *description)
{
    Type *owner = owner_of(description);
    Loader *loader = description->loader;
    if (!loader)
        loader = loader_newer(owner->loader, signature_loader(description->signature));
    loader_keep(loader, owner->loader);
    signature_keep(loader, description->signature);
    Method *method = LOADER_NEW(loader, Method);
    method->owner = owner;
    method->module = description->module ? description->module : owner->module;
    method->loader = loader;
    method->name = loader_string(loader, description->name);
    method->definition = method;
    method->index = NO_INDEX;
    method->kind = METHOD_KIND_SYNTHETIC;
    method->attributes = ACCESS_PUBLIC | (description->signature->has_this ? 0 : METHOD_ATTR_STATIC);
    method->impl_attributes = description->impl_attributes;
    method->signature = signature_copy(loader, description->signature);
    method->synthetic = LOADER_NEW(loader, Synthetic);
    method->synthetic->body = description->body;
    method->synthetic->provide_body = description->provide_body;
    method->synthetic->data = description->data;
    method->synthetic->is_dynamic = description->is_dynamic;
    return method;
}

const SyntheticBody *synthetic_body(Method *method, Error *err)
{
    const SyntheticBody *body = method->synthetic->body;
    if (body)
        return body;
    if (!method->synthetic->provide_body) {
        error_set(err, ERR_INVALID_PROGRAM, "The method '%s' has no body.", method->name);
        return NULL;
    }
    body = method->synthetic->provide_body(method, err);
    return body ? PUBLISH(&method->synthetic->body, body) : NULL;
}

void *method_synthetic_data(const Method *method)
{
    return method->synthetic ? method->synthetic->data : NULL;
}

bool method_is_dynamic(const Method *method)
{
    return method->synthetic && method->synthetic->is_dynamic;
}

const TokenScope *method_token_scope(const Method *method)
{
    const SyntheticBody *body = method->synthetic ? method->synthetic->body : NULL;
    return body ? body->scope : NULL;
}

bool synthetic_has_body(const Method *method)
{
    return method->synthetic->body || method->synthetic->provide_body;
}
