#include "vm/assembly_objects.h"

#include "types/type.h"
#include "vm/call.h"
#include "vm/objects.h"
#include "vm/unloading.h"

#include "vm/assembly_objects.def"

/* Puts `object` in `slot` for as long as the loader lives, unless another thread's is there first. */
static Object *publish(Loader *loader, _Atomic(void *) *slot, Object *object)
{
    void *earlier = NULL;
    if (!atomic_compare_exchange_strong(slot, &earlier, object))
        return earlier;
    loader_hold(loader, object);
    return object;
}

Object *assembly_object(Assembly *assembly, Error *err)
{
    Object *object = assembly->state;
    if (object)
        return object;
    object = object_new_fixed(thread_self(), known_type(&TYPE_RUNTIME_ASSEMBLY), err);
    if (!object)
        return NULL;
    OBJECT_FIELD(Assembly *, object, &FIELD_ASSEMBLY_POINTER) = assembly;
    object_set_reference(object, &FIELD_ASSEMBLY_KEY, loader_key(assembly->loader));
    return publish(assembly->loader, &assembly->state, object);
}

Object *module_object(Module *module, Error *err)
{
    Object *object = module->state;
    if (object)
        return object;
    Object *assembly = assembly_object(module->assembly, err);
    object = assembly ? object_new_fixed(thread_self(), known_type(&TYPE_RUNTIME_MODULE), err) : NULL;
    if (!object)
        return NULL;
    object_set_reference(object, &FIELD_MODULE_ASSEMBLY, assembly);
    OBJECT_FIELD(Module *, object, &FIELD_MODULE_POINTER) = module;
    return publish(module->loader, &module->state, object);
}

Object *module_object_if_exists(const Module *module)
{
    return module->state;
}

Assembly *assembly_from_object(const Object *runtime_assembly)
{
    return runtime_assembly ? OBJECT_FIELD(Assembly *, runtime_assembly, &FIELD_ASSEMBLY_POINTER) : NULL;
}

Module *module_from_object(const Object *runtime_module)
{
    return runtime_module ? OBJECT_FIELD(Module *, runtime_module, &FIELD_MODULE_POINTER) : NULL;
}

LoadContext *load_context_pin(const Object *object, Error *err)
{
    unloading_hold_off();
    LoadContext *context = OBJECT_FIELD(LoadContext *, object, &FIELD_CONTEXT_POINTER);
    bool is_alive = context && loader_pin(context->loader);
    unloading_allow();
    if (is_alive)
        return context;
    error_set(err, ERR_INVALID_OPERATION, "AssemblyLoadContext is unloading or was already unloaded.");
    return NULL;
}

void load_context_forget(Object *object)
{
    OBJECT_FIELD(LoadContext *, object, &FIELD_CONTEXT_POINTER) = NULL;
}

static MAY_GC String *display_name_string(Thread *self, const AssemblyName *name, Error *err)
{
    Arena scratch = arena_open();
    Text text = {.arena = &scratch};
    assembly_name_format(&text, name);
    String *string = string_from_utf8(self, text_string(&text), err);
    arena_close(&scratch);
    return string;
}

Object *assembly_name_object(const AssemblyName *name, Error *err)
{
    Thread *self = thread_self();
    String *text = display_name_string(self, name, err);
    if (!text)
        return NULL;
    GcScope scope = gc_scope_open(self);
    Handle display_name = gc_root(self, text);
    Handle object = gc_root(self, object_new(self, known_type(&TYPE_ASSEMBLY_NAME), err));
    uintptr_t arguments[] = {(uintptr_t)handle_get(object), (uintptr_t)handle_get(display_name)};
    bool made = handle_get(object) && vm_call(known_method(&METHOD_NAME_FROM_TEXT), arguments, NULL, err);
    Object *result = made ? handle_get(object) : NULL;
    gc_scope_close(self, scope);
    return result;
}
