/* vm/il_c_calls.c: the part of vm/il_builder.h through which stubs call C. */
#include "vm/il_builder.h"

#include "types/loader.h"
#include "vm/exceptions.h"
#include "vm/linker.h"

#include <string.h>

Method *stub_for_source(const char *name, const Signature *signature, Type *owner, MethodSource source)
{
    Loader *loader = source.body ? source.body->loader : loader_at(source.target);
    SyntheticMethod description = {.name = name, .signature = signature, .owner = owner};
    description.loader = loader_is_collectible(loader) ? loader : NULL;
    Method *stub = method_new_synthetic(&description);
    linker_set_source(stub, source);
    return stub;
}

Method *stub_for_c_function(const char *name, SourceKind kind, const void *function, const Signature *signature)
{
    return stub_for_source(name, signature, NULL, linker_c_source(signature_loader(signature), kind, function));
}

typedef struct Wrapper {
    const void *function;
    const Signature *signature;
    Method *method;
} Wrapper;

static bool is_same_wrapper(const void *value, const void *key)
{
    const Wrapper *first = value;
    const Wrapper *second = key;
    return first->function == second->function && signature_equals(first->signature, second->signature);
}

/* Stubs that call one function share the method that wraps it, which is then compiled only once. */
void il_call_c(IlBuilder *il, SourceKind kind, const void *function, const Signature *signature)
{
    Loader *loader = signature_loader(signature);
    uint64_t hash = hash_combine(0, (uintptr_t)function);
    Wrapper wanted = {function, signature, NULL};
    const Wrapper *wrapper = map_find(&loader->maps[LOADER_C_WRAPPERS], hash, is_same_wrapper, &wanted);
    if (!wrapper) {
        wanted.method = stub_for_c_function("CallRuntime", kind, function, signature);
        wanted.signature = wanted.method->signature;
        Wrapper *fresh = loader_copy(loader, &wanted, sizeof wanted);
        wrapper = loader_intern(loader, LOADER_C_WRAPPERS, hash, is_same_wrapper, &wanted, fresh);
    }
    il_method(il, IL_CALL, wrapper->method);
}

static bool is_same_text(const void *value, const void *key)
{
    return strcmp(value, key) == 0;
}

/* The stub's loader is not known yet. Sharing the text keeps a plugin that is loaded again from adding to it. */
static const char *lasting_text(const char *text)
{
    Loader *loader = loader_global();
    uint64_t hash = hash_string(text);
    const char *kept = map_find(&loader->maps[LOADER_MESSAGES], hash, is_same_text, text);
    return kept ? kept : loader_intern(loader, LOADER_MESSAGES, hash, is_same_text, text, loader_string(loader, text));
}

void il_throw_error(IlBuilder *il, ErrorKind kind, const char *message)
{
    il_load_int(il, (int32_t)kind);
    il_load_pointer(il, lasting_text(message));
    il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)helper_throw_message,
              il_signature(il, type_primitive(ELEMENT_VOID), 2, type_primitive(ELEMENT_I4), type_primitive(ELEMENT_I)));
    il_op(il, IL_LDNULL);
    il_op(il, IL_THROW);
}
