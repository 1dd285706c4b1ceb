/* Conversions that are decided as the program runs: by an ICustomMarshaler, or by the object's type (AsAny). */
#include "base/text.h"
#include "gc/handles.h"
#include "interop/convert/converter.h"
#include "types/assembly.h"
#include "types/cast.h"
#include "types/loader.h"
#include "types/names.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/member_objects.h"
#include "vm/objects.h"
#include "vm/unloading.h"

#include "interop/convert/known.def"

/* One MarshalAs. Its marshaler is found at the first call. */
typedef struct Request {
    Module *module;
    Bytes name;
    Bytes cookie;
    _Atomic(GcHandle) instance;
} Request;

/* There is one for each class and cookie. */
typedef struct Instance {
    Type *type;
    Bytes cookie;
    GcHandle object;
} Instance;

static bool is_same_instance(const void *value, const void *key)
{
    const Instance *first = value;
    const Instance *second = key;
    return first->type == second->type && bytes_equal(first->cookie, second->cookie);
}

static Type *resolve_marshaler(const Request *request, Arena *arena, Error *err)
{
    size_t length;
    const uint16_t *name = utf8_to_utf16(arena, (const char *)request->name.data, request->name.size, &length);
    Object *assembly = assembly_object(request->module->assembly, err);
    uintptr_t arguments[] = {(uintptr_t)name, (uintptr_t)assembly, true, false, 0};
    uintptr_t result = 0;
    if (!assembly || !vm_call(known_method(&METHOD_RESOLVE_TYPE_NAME), arguments, &result, err))
        return NULL;
    return type_from_object((Object *)result);
}

static bool is_factory(Method *method)
{
    Error ignored;
    const Signature *signature =
        method_is_static(method) && !method->argument_count ? method_signature(method, &ignored) : NULL;
    return signature && signature->parameter_count == 1 && signature->parameters[0] == core_types.string &&
           signature->return_type == known_type(&TYPE_CUSTOM_MARSHALER);
}

static Method *find_factory(Type *type)
{
    for (; type; type = type_parent(type)) {
        for (Method *method = type_find_method(type, "GetInstance", -1); method;
             method = method_next_overload(method)) {
            if (is_factory(method))
                return method;
        }
    }
    return NULL;
}

static Object *call_factory(const Instance *wanted, const char *name, Error *err)
{
    Method *factory = find_factory(wanted->type);
    if (!factory) {
        error_set(err, ERR_APPLICATION,
                  "Custom marshaler '%s' does not implement a static GetInstance method that takes a single string "
                  "parameter and returns an ICustomMarshaler.",
                  name);
        return NULL;
    }
    if (!vm_call_prepare(factory, err))
        return NULL;
    String *cookie = string_from_utf8_bytes(thread_self(), (const char *)wanted->cookie.data, wanted->cookie.size, err);
    uintptr_t object = 0;
    if (!cookie || !vm_call(factory, (uintptr_t[]){(uintptr_t)cookie}, &object, err))
        return NULL;
    if (!object)
        error_set(err, ERR_APPLICATION,
                  "A call to GetInstance() for custom marshaler '%s' returned null, which is not allowed.", name);
    return (Object *)object;
}

static GcHandle publish(Instance wanted, uint64_t hash, Object *object)
{
    Loader *loader = wanted.type->loader;
    wanted.object = loader_hold(loader, object);
    wanted.cookie.data = loader_copy(loader, wanted.cookie.data, wanted.cookie.size);
    Instance *fresh = loader_allocate_process(loader, sizeof *fresh);
    *fresh = wanted;
    const Instance *winner = loader_intern(loader, LOADER_MARSHALERS, hash, is_same_instance, &wanted, fresh);
    return winner->object;
}

static GcHandle find_instance(const Request *request, Arena *arena, Error *err)
{
    Instance wanted = {resolve_marshaler(request, arena, err), request->cookie, NULL};
    if (!wanted.type)
        return NULL;
    uint64_t hash = hash_combine(hash_bytes(wanted.cookie.data, wanted.cookie.size), (uintptr_t)wanted.type);
    const Instance *known = map_find(&wanted.type->loader->maps[LOADER_MARSHALERS], hash, is_same_instance, &wanted);
    if (known)
        return known->object;
    const char *name = names_type(arena, wanted.type);
    CastResult fits = cast_is_assignable(wanted.type, known_type(&TYPE_CUSTOM_MARSHALER), err);
    if (fits == CAST_NO && !find_factory(wanted.type))
        error_set(err, ERR_APPLICATION, "Custom marshaler '%s' does not implement the ICustomMarshaler interface.",
                  name);
    Object *object = err->kind == ERR_NONE ? call_factory(&wanted, name, err) : NULL;
    return object ? publish(wanted, hash, object) : NULL;
}

static Object *marshaler_for(Request *request, Error *err)
{
    if (!request->instance) {
        Arena arena = arena_open();
        GcHandle instance = find_instance(request, &arena, err);
        arena_close(&arena);
        if (!instance)
            return NULL;
        request->instance = instance;
    }
    return gc_handle_get(request->instance);
}

static bool complete_custom(Conversion *conversion, Error *err)
{
    const ValueDirectives *directives = &conversion->directives;
    if (directives->role == ROLE_FIELD)
        return conversion_refuse(err, "Custom marshalers cannot be used on fields of structures.");
    if (!type_is_reference(conversion->managed))
        return conversion_refuse(err, "Custom marshalers are only allowed on classes, strings, arrays, and boxed value "
                                      "types.");
    Request *request = loader_allocate_process(directives->module->loader, sizeof *request);
    *request = (Request){directives->module, directives->marshaler, directives->cookie, NULL};
    conversion->data = request;
    return true;
}

enum { LOCAL_MARSHALER };

static void call_marshaler(Site *site, KnownMethod *method)
{
    il_load(site->il, site_local(site, LOCAL_MARSHALER, core_types.object));
    place_address(site->il, site->managed);
    site_native_address(site);
    site_call(site, method);
}

/* Releasing comes after this, or finds nothing to release. */
static void custom_fetch(Site *site)
{
    il_load_pointer(site->il, site->conversion->data);
    il_call_c(site->il, SOURCE_RUNTIME_CALL, (const void *)marshaler_for,
              il_signature(site->il, core_types.object, 1, type_primitive(ELEMENT_I)));
    il_store(site->il, site_local(site, LOCAL_MARSHALER, core_types.object));
}

static void custom_to_native(Site *site)
{
    custom_fetch(site);
    call_marshaler(site, &METHOD_CUSTOM_TO_NATIVE);
}

static void custom_to_managed(Site *site)
{
    custom_fetch(site);
    call_marshaler(site, &METHOD_CUSTOM_TO_MANAGED);
}

static void custom_release_native(Site *site)
{
    call_marshaler(site, &METHOD_CUSTOM_RELEASE_NATIVE);
}

static void custom_release_managed(Site *site)
{
    custom_fetch(site);
    call_marshaler(site, &METHOD_CUSTOM_RELEASE_MANAGED);
}

const Converter convert_custom = {.complete = complete_custom,
                                  .to_native = custom_to_native,
                                  .release_native = custom_release_native,
                                  .expect = custom_fetch,
                                  .to_managed = custom_to_managed,
                                  .release_managed = custom_release_managed};

/* AsAny is CoreLib's work. */

enum { ANY_IN = 0x10000000, ANY_OUT = 0x20000000, ANY_ANSI = 0x10000 };
enum { LOCAL_ANY, LOCAL_ARRAY_STATE };

static bool complete_any(Conversion *conversion, Error *err)
{
    return conversion_is_plain_argument(conversion) ||
           conversion_refuse(err, "AsAny cannot be used on return types, ByRef parameters, ArrayWithOffset, or "
                                  "parameters passed from unmanaged to managed.");
}

static void address_of_any(Site *site)
{
    il_address(site->il, site_local(site, LOCAL_ANY, known_type(&TYPE_ANY)));
}

static void any_allocate_native(Site *site)
{
    const ValueDirectives *directives = &site->conversion->directives;
    address_of_any(site);
    il_address(site->il, site_local(site, LOCAL_ARRAY_STATE, known_type(&TYPE_ANY_ARRAY_STATE)));
    il_op(site->il, IL_CONV_U);
    site_call(site, &METHOD_ANY_NEW);
    site_begin_native(site);
    address_of_any(site);
    site_load_managed(site);
    il_load_int(site->il, (directives->is_in ? ANY_IN : 0) | (directives->is_out ? ANY_OUT : 0) |
                              (directives->is_unicode ? 0 : ANY_ANSI));
    site_call(site, &METHOD_ANY_TO_NATIVE);
    site_store_native(site);
}

static void any_to_managed(Site *site)
{
    address_of_any(site);
    site_load_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_ANY_TO_MANAGED);
}

static void any_release(Site *site)
{
    address_of_any(site);
    site_load_native(site);
    site_call(site, &METHOD_ANY_RELEASE);
}

const Converter convert_any = {.complete = complete_any,
                               .allocate_native = any_allocate_native,
                               .release_native = any_release,
                               .to_managed = any_to_managed};
