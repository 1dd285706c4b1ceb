/* vm/assembly_events.c: the binder's calls into AssemblyLoadContext. */
#include "vm/assembly_objects.h"

#include "types/assembly_names.def"
#include "types/cast.h"
#include "types/dynamic_module.h"
#include "vm/call.h"
#include "vm/exceptions.h"
#include "vm/objects.h"
#include "vm/statics.h"

#include "vm/assembly_objects.def"

#include <strings.h>

/* In either mode: a collection may change the reference, but not whether it is null. */
static bool has_subscribers(KnownField *event)
{
    return __atomic_load_n((Object **)statics_known_address(event), __ATOMIC_RELAXED);
}

static MAY_GC bool call_resolver(KnownMethod *resolver, uintptr_t first, const void *second, Assembly **found,
                                 Error *err)
{
    uintptr_t result;
    if (!vm_call(known_method(resolver), (uintptr_t[]){first, (uintptr_t)second}, &result, err))
        return false;
    *found = assembly_from_object((Object *)result);
    return true;
}

static MAY_GC bool raise_domain_event(KnownMethod *raiser, Assembly *requester, const char *name, Assembly **found,
                                      Error *err)
{
    Object *sender = requester ? assembly_object(requester, err) : NULL;
    if (requester && !sender)
        return false;
    String *text = string_from_utf8(thread_self(), name, err);
    return text && call_resolver(raiser, (uintptr_t)sender, text, found, err);
}

bool assembly_raise_resource_resolve(Assembly *requester, const char *name, Assembly **found, Error *err)
{
    return raise_domain_event(&METHOD_ON_RESOURCE_RESOLVE, requester, name, found, err);
}

static MAY_GC bool ask_context(KnownMethod *resolver, const BindRequest *request, Assembly **found, Error *err)
{
    LoadContext *context = request->context;
    if (!context->managed_handle && !vm_call(known_method(&METHOD_INITIALIZE_DEFAULT_CONTEXT), NULL, NULL, err))
        return false;
    Object *name = assembly_name_object(request->name, err);
    return name && call_resolver(resolver, context->managed_handle, name, found, err);
}

static MAY_GC bool run_step(ResolveStep step, const BindRequest *request, const char *display_name, Assembly **found,
                            Error *err)
{
    switch (step) {
    case RESOLVE_LOAD_METHOD:
        return ask_context(&METHOD_RESOLVE_BY_LOAD, request, found, err);
    case RESOLVE_SATELLITE:
        return ask_context(&METHOD_RESOLVE_SATELLITE, request, found, err);
    case RESOLVE_RESOLVING_EVENT: /* a context that has no object yet has no subscribers */
        return !request->context->managed_handle || ask_context(&METHOD_RESOLVE_BY_EVENT, request, found, err);
    case RESOLVE_DOMAIN_EVENT:
        return !has_subscribers(&FIELD_RESOLVE_EVENT) ||
               raise_domain_event(&METHOD_ON_ASSEMBLY_RESOLVE, request->requester, display_name, found, err);
    }
    UNREACHABLE();
}

static bool is_a(const Object *exception, KnownType *type)
{
    return cast_derives_from(type_of(exception), known_type(type));
}

bool assembly_error_is_not_found(const Error *err)
{
    return err->kind == ERR_FILE_NOT_FOUND ||
           (err->kind == ERR_MANAGED && is_a(thread_self()->pending_exception, &TYPE_FILE_NOT_FOUND));
}

static KnownMethod *wrapper_constructor(const Object *cause)
{
    if (is_a(cause, &TYPE_FILE_NOT_FOUND) || is_a(cause, &TYPE_DIRECTORY_NOT_FOUND))
        return &METHOD_FILE_NOT_FOUND_NEW;
    return is_a(cause, &TYPE_BAD_IMAGE) ? &METHOD_BAD_IMAGE_NEW : &METHOD_FILE_LOAD_NEW;
}

/* Callers of Assembly.Load expect one of three exceptions, which names the assembly and has its cause's HResult. */
static MAY_GC void throw_wrapped(Thread *self, Handle cause, const char *display_name, Error *err)
{
    Method *constructor = known_method(wrapper_constructor(handle_get(cause)));
    uint32_t status = OBJECT_FIELD(uint32_t, handle_get(cause), &FIELD_EXCEPTION_STATUS);
    Handle name = gc_root(self, string_from_utf8(self, display_name, err));
    Handle wrapper = gc_root(self, handle_get(name) ? object_new(self, constructor->owner, err) : NULL);
    uintptr_t arguments[] = {(uintptr_t)handle_get(wrapper), (uintptr_t)handle_get(name), status};
    if (!handle_get(wrapper) || !vm_call(constructor, arguments, NULL, err))
        return;
    object_set_reference(handle_get(wrapper), &FIELD_EXCEPTION_INNER, handle_get(cause));
    exception_set_pending(self, handle_get(wrapper), err);
}

static MAY_GC void wrap_resolver_exception(Thread *self, const char *display_name, Error *err)
{
    GcScope scope = gc_scope_open(self);
    Handle cause = gc_root(self, exception_from_error(self, err));
    if (is_a(handle_get(cause), &TYPE_OUT_OF_MEMORY))
        exception_set_pending(self, handle_get(cause), err);
    else
        throw_wrapped(self, cause, display_name, err);
    gc_scope_close(self, scope);
}

static bool accept_answer(ResolveStep step, const BindRequest *request, Assembly *answer, Error *err)
{
    if (answer->is_dynamic && step != RESOLVE_DOMAIN_EVENT)
        return error_set(err, ERR_INVALID_OPERATION,
                         "Dynamically emitted assemblies are unsupported for AssemblyLoadContext resolution.");
    return binder_keep_answer(request, answer, err);
}

static MAY_GC bool try_step(ResolveStep step, const BindRequest *request, const char *display_name, Assembly **found,
                            Error *err)
{
    *found = NULL;
    if (run_step(step, request, display_name, found, err) && (!*found || accept_answer(step, request, *found, err)))
        return true;
    wrap_resolver_exception(thread_self(), display_name, err);
    return false;
}

/* After a step has thrown FileNotFoundException, only the domain's event is still asked. */
static MAY_GC bool try_last_resort(const BindRequest *request, const char *display_name, Assembly **found, Error *err)
{
    Thread *self = thread_self();
    GcScope scope = gc_scope_open(self);
    Handle failure = gc_root(self, exception_from_error(self, err));
    bool succeeded = try_step(RESOLVE_DOMAIN_EVENT, request, display_name, found, err) &&
                     (*found || exception_set_pending(self, handle_get(failure), err));
    gc_scope_close(self, scope);
    return succeeded;
}

static MAY_GC bool resolve(ResolveStep step, const BindRequest *request, Assembly **found, Error *err)
{
    /* A resolver that failed would need these very resources to say why. */
    if (strcasecmp(request->name->name, CORELIB_NAME ".resources") == 0)
        return true;
    Thread *self = thread_self();
    Arena scratch = arena_open();
    Text display_name = {.arena = &scratch};
    assembly_name_format(&display_name, request->name);
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    bool succeeded = try_step(step, request, text_string(&display_name), found, err);
    if (!succeeded && step != RESOLVE_DOMAIN_EVENT && assembly_error_is_not_found(err))
        succeeded = try_last_resort(request, text_string(&display_name), found, err);
    thread_switch_mode(self, former);
    arena_close(&scratch);
    return succeeded;
}

static MAY_GC void announce_load(Assembly *assembly)
{
    if (!has_subscribers(&FIELD_LOAD_EVENT))
        return;
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Error err;
    error_clear(&err);
    uintptr_t object = (uintptr_t)assembly_object(assembly, &err);
    if (!object || !vm_call(known_method(&METHOD_ON_ASSEMBLY_LOAD), &object, NULL, &err))
        exception_discard(self, &err); /* the assembly is loaded whatever a subscriber thinks of it */
    thread_switch_mode(self, former);
}

/* What a handler returns does not matter: it is there to create the type. */
static MAY_GC bool raise_type_resolve(Assembly *assembly, const char *name, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Assembly *found;
    bool succeeded = raise_domain_event(&METHOD_ON_TYPE_RESOLVE, assembly, name, &found, err);
    thread_switch_mode(self, former);
    return succeeded;
}

void assembly_objects_start(void)
{
    static const BinderCallbacks callbacks = {.resolve = resolve, .loaded = announce_load};
    binder_set_callbacks(&callbacks);
    dynamic_set_type_resolver(raise_type_resolve);
}
