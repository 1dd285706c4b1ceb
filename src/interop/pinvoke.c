#include "interop/pinvoke.h"

#include "interop/callbacks.h"
#include "interop/lazy_icu.h"
#include "interop/libraries.h"
#include "interop/marshal_call.h"
#include "vm/cells.h"
#include "vm/delegates.h"
#include "vm/linker.h"
#include "vm/objects.h"

#include <string.h>

typedef struct ImportTarget {
    LazyTarget lazy;
    Method *method;
} ImportTarget;

static const HostImport *host_imports;
static size_t host_import_count;

void pinvoke_set_host_imports(const HostImport *imports, size_t count)
{
    host_imports = imports;
    host_import_count = count;
}

const void *(*pinvoke_override)(const char *library, const char *name);

static MAY_GC const void *ask_host(const char *library, const char *name)
{
    Thread *self = thread_attach();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    const void *function = pinvoke_override(library, name);
    thread_switch_mode(self, former);
    return function;
}

const void *pinvoke_find_function(Method *method, Error *err)
{
    Module *module = method->module;
    const Metadata *md = &module->md;
    uint32_t import = md_find(md, MD_IMPL_MAP_MEMBER, method->token);
    const char *file = md_string(md, MD_MODULE_REF_NAME, md_cell(md, MD_IMPL_MAP_SCOPE, import));
    const char *name = md_string(md, MD_IMPL_MAP_NAME, import);
    for (size_t index = 0; module->assembly->is_corelib && index < host_import_count; index++) {
        if (strcmp(host_imports[index].name, name) == 0)
            return host_imports[index].function;
    }
    const void *offered = pinvoke_override ? ask_host(file, *name ? name : method->name) : NULL;
    if (offered)
        return offered;
    const void *substitute = module->assembly->is_corelib ? lazy_icu_substitute(name) : NULL;
    if (substitute)
        return substitute;
    void *library = library_load_import(file, module->assembly, library_search_path(module, method->token), err);
    if (!library)
        return NULL;
    lazy_icu_prepare(library, name);
    const void *function = library_symbol(library, *name ? name : method->name);
    if (!function)
        error_set(err, ERR_ENTRY_POINT_NOT_FOUND, "Unable to find an entry point named '%s' in shared library '%s'.",
                  name, file);
    return function;
}

static const void *bind_import(LazyTarget *target, Error *err)
{
    return pinvoke_find_function(((ImportTarget *)target)->method, err);
}

static MethodSource import_source(Method *method)
{
    ImportTarget *target = loader_allocate_process(method->loader, sizeof *target);
    *target = (ImportTarget){.lazy.bind = bind_import, .method = method};
    bool stays_managed =
        method_has_attribute(method, "System.Runtime.InteropServices", "SuppressGCTransitionAttribute");
    return (MethodSource){.kind = stays_managed ? SOURCE_LEAF_CALL : SOURCE_NATIVE_CALL,
                          .target = &target->lazy.function};
}

static MarshalPlan *plan_import(IlBuilder *il, Method *method, Error *err)
{
    if (!method_is_static(method)) {
        error_set(err, ERR_MARSHAL_DIRECTIVE, "'%s' is a P/Invoke, and so must be static.", method->name);
        return NULL;
    }
    CallDirectives directives = directives_of_import(method);
    return marshal_plan(il, &directives, err);
}

bool pinvoke_source(Method *method, MethodSource *source, Error *err)
{
    *source = import_source(method);
    IlBuilder il = il_open();
    MarshalPlan *plan = plan_import(&il, method, err);
    if (plan ? marshal_plan_is_trivial(plan) : !marshal_emit_failure(&il, err)) {
        il_abandon(&il);
        return plan;
    }
    if (plan) {
        Method *import = stub_for_source(method->name, marshal_native_signature(plan), NULL, *source);
        marshal_emit_call(plan, 0, (NativeCallee){.import = import});
    }
    *source = (MethodSource){.kind = SOURCE_IL, .body = il_finish_like(&il, method)};
    return true;
}

bool pinvoke_prelink(Method *method, Error *err)
{
    IlBuilder il = il_open();
    bool is_sound = method_signature(method, err) && plan_import(&il, method, err);
    il_abandon(&il);
    return is_sound && pinvoke_find_function(method, err);
}

bool pinvoke_indirect_stub(Method *caller, const Signature *signature, Method **stub, Error *err)
{
    *stub = NULL;
    if (assembly_has(caller->module->assembly, ASSEMBLY_DISABLES_MARSHALLING) || signature->has_this)
        return true;
    IlBuilder il = il_open();
    MarshalPlan *plan = marshal_plan(&il, &(CallDirectives){.signature = signature}, err);
    if (plan ? marshal_plan_is_trivial(plan) : !marshal_emit_failure(&il, err)) {
        il_abandon(&il);
        return plan;
    }
    NativeCallee callee = {.pointer = place_argument(0), .stays_managed = signature->suppresses_gc_transition};
    if (plan)
        marshal_emit_call(plan, 1, callee);
    *stub = il_finish(&il, "CallNative", il_prefixed_signature(&il, type_primitive(ELEMENT_I), signature), NULL);
    return true;
}

static Method *native_thunk(Method *invoke, Error *err)
{
    Method *thunk = method_stub(invoke, METHOD_STUB_NATIVE_THUNK);
    if (thunk)
        return thunk;
    IlBuilder il = il_open();
    CallDirectives directives = directives_of_delegate(invoke);
    MarshalPlan *plan = marshal_plan(&il, &directives, err);
    if (plan) {
        NativeCallee callee = {.pointer = place_argument(0), .field = delegate_native_function_field()};
        marshal_emit_call(plan, 1, callee);
    } else if (!marshal_emit_failure(&il, err)) {
        il_abandon(&il);
        return NULL;
    }
    thunk = il_finish(&il, "InvokeNative", il_prefixed_signature(&il, invoke->owner, invoke->signature), NULL);
    return method_publish_stub(invoke, METHOD_STUB_NATIVE_THUNK, thunk);
}

Object *pinvoke_delegate_for(const void *function, Type *type, Error *err)
{
    Object *delegate = callback_find_delegate(function);
    if (delegate || !function)
        return delegate;
    Method *invoke = delegate_invoke_method(type, err);
    Method *thunk = invoke ? native_thunk(invoke, err) : NULL;
    delegate = thunk ? object_new(thread_self(), type, err) : NULL;
    if (delegate)
        delegate_bind_native(delegate, thunk, function);
    return delegate;
}
