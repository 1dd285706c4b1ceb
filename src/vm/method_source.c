/* What each method does: the half of vm/linker.h that the compiler consults. */
#include "vm/method_source.h"

#include "types/names.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/delegates.h"
#include "vm/il_builder.h"
#include "vm/optimizer_queue.h"

#include <errno.h>

#include "vm/linker_known.def"

const LinkerCallbacks *linker_callbacks;
static _Thread_local bool leaves_modules_alone;

MethodSource linker_c_source(Loader *loader, SourceKind kind, const void *function)
{
    const void **target = loader_allocate_process(loader, sizeof *target);
    *target = function;
    return (MethodSource){.kind = kind, .target = target};
}

void linker_set_source(Method *stub, MethodSource source)
{
    MethodSource *kept = loader_allocate_process(stub->loader, sizeof *kept);
    *kept = source;
    LowPointer none = 0;
    atomic_compare_exchange_strong(&method_state(stub)->source, &none, low_pointer(kept));
}

static const MethodSource *kept_source(Method *method)
{
    MethodState *state = atomic_load_explicit(&method->state, memory_order_acquire);
    return state ? low_pointer_target(atomic_load_explicit(&state->source, memory_order_acquire)) : NULL;
}

static bool use_stand_in(Method *body, MethodSource *source)
{
    *source = (MethodSource){.kind = SOURCE_IL, .body = body};
    return body;
}

/* The failure waits for a call, since callers that never reach it must still compile. */
static Method *throwing_body(Method *method, ErrorKind kind, const char *subject, const char *complaint)
{
    IlBuilder il = il_open();
    il_throw_error(&il, kind, arena_format(&il.arena, "'%s' %s", subject, complaint));
    il.impl_attributes = IMPL_ATTR_NO_INLINING;
    return il_finish_like(&il, method);
}

/* Entry points */

/* libm's functions are pure, but for those that give a second result through a pointer. */
static SourceKind entry_point_kind(const Method *method)
{
    if (method->owner != known_type(&TYPE_MATH) && method->owner != known_type(&TYPE_SINGLE_MATH))
        return SOURCE_RUNTIME_CALL;
    const Signature *signature = method->signature;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i]->element == ELEMENT_PTR)
            return SOURCE_LEAF_CALL;
    }
    return SOURCE_PURE_CALL;
}

static bool entry_point_source(Method *method, const char *name, MethodSource *source)
{
    const void *function = linker_callbacks->find_entry_point(name);
    if (!function)
        return use_stand_in(throwing_body(method, ERR_NOT_IMPLEMENTED, name, "is not implemented in claret."), source);
    *source = linker_c_source(method->loader, entry_point_kind(method), function);
    return true;
}

/* The entry point's name, or null for a P/Invoke into a real library. */
static const char *qcall_name(const Method *method)
{
    const Metadata *md = &method->module->md;
    uint32_t import = md_find(md, MD_IMPL_MAP_MEMBER, method->token);
    const char *library = md_string(md, MD_MODULE_REF_NAME, md_cell(md, MD_IMPL_MAP_SCOPE, import));
    return strcmp(library, "QCall") == 0 ? md_string(md, MD_IMPL_MAP_NAME, import) : NULL;
}

/* Synchronized methods */

static void load_lock_object(IlBuilder *il, Method *method)
{
    if (method_is_static(method))
        il_load_type_object(il, method->owner);
    else
        il_load_argument(il, 0);
}

/* The method's own IL runs as a stub, which this body calls under the lock. */
static Method *synchronized_body(Method *method)
{
    Signature signature = *method->signature;
    signature.generic_count = 0;
    /* Stack walks know it by its attribute, and show it in place of the wrapper. */
    Method *unlocked = method_new_synthetic(&(SyntheticMethod){.name = method->name,
                                                               .signature = &signature,
                                                               .owner = method->owner,
                                                               .loader = method->loader,
                                                               .impl_attributes = IMPL_ATTR_SYNCHRONIZED,
                                                               .data = method});
    linker_set_source(unlocked, (MethodSource){.body = method});
    bool has_result = signature.return_type->storage != STORAGE_VOID;

    IlBuilder il = il_open();
    IlLocal taken = il_new_local(&il, type_primitive(ELEMENT_BOOLEAN));
    IlLocal result = has_result ? il_new_local(&il, signature.return_type) : taken;
    IlLabel released = il_new_label(&il);
    IlTry block = il_try(&il);
    load_lock_object(&il, method);
    il_address(&il, taken);
    il_method(&il, IL_CALL, known_method(&METHOD_MONITOR_ENTER));
    il_load_arguments(&il, 0, signature.parameter_count + signature.has_this);
    il_method(&il, IL_CALL, unlocked);
    if (has_result)
        il_store(&il, result);
    il_finally(&il, &block);
    il_load(&il, taken);
    il_branch(&il, IL_BRFALSE, released);
    load_lock_object(&il, method);
    il_method(&il, IL_CALL, known_method(&METHOD_MONITOR_EXIT));
    il_mark(&il, released);
    il_end_try(&il, &block);
    if (has_result)
        il_load(&il, result);
    il_op(&il, IL_RET);
    return il_finish_like(&il, method);
}

/* Choosing */

static bool is_corelib_method(const Method *method)
{
    return method->module == core_types.module;
}

static bool bodiless_source(Arena *arena, Method *method, MethodSource *source, Error *err)
{
    if (method->attributes & METHOD_ATTR_PINVOKE) {
        const char *name = is_corelib_method(method) ? qcall_name(method) : NULL;
        return name ? entry_point_source(method, name, source) : linker_callbacks->pinvoke_source(method, source, err);
    }
    const char *name = arena_format(arena, "%s::%s", names_type(arena, method->owner->definition), method->name);
    if (method->impl_attributes & IMPL_ATTR_INTERNAL_CALL && is_corelib_method(method))
        return entry_point_source(method, name, source);
    if (method_is_abstract(method))
        return use_stand_in(throwing_body(method, ERR_BAD_IMAGE, name, "is abstract, so it cannot be called."), source);
    if (!type_load(method->owner, LOAD_BASES, err))
        return false;
    if (method->owner->is_delegate)
        return use_stand_in(delegate_runtime_body(method, err), source);
    return use_stand_in(throwing_body(method, ERR_TYPE_LOAD, name, "has no implementation."), source);
}

/* Leaves the method as its own body unless it is a special one. */
static bool choose_source(Method *method, MethodSource *source, Error *err)
{
    bool has_body = method_has_body(method);
    Method *replacement = NULL;
    if ((!has_body || is_corelib_method(method)) && !linker_callbacks->replace_body(method, &replacement, err))
        return false;
    if (replacement)
        return use_stand_in(replacement, source);
    if (has_body && !(method->impl_attributes & IMPL_ATTR_SYNCHRONIZED))
        return true;
    if (!method_prepare_call(method, err))
        return false;
    if (has_body)
        return use_stand_in(synchronized_body(method), source);
    Arena arena = arena_open();
    bool found = bodiless_source(&arena, method, source, err);
    arena_close(&arena);
    return found;
}

void linker_leave_modules_alone(void)
{
    leaves_modules_alone = true;
}

bool linker_module_is_ready(Module *module)
{
    return class_init_module_is_done(module) || leaves_modules_alone;
}

bool linker_activate_module(Module *module, Error *err)
{
    if (LIKELY(linker_module_is_ready(module)))
        return true;
    if (optimizer_queue_is_own_thread())
        return error_set(err, ERR_INVALID_OPERATION, "the initializer of %s has yet to run", module->md.name);
    return class_init_module(module, err);
}

bool linker_method_source(Method *method, MethodSource *source, Error *err)
{
    if (!kept_source(method)) {
        *source = (MethodSource){.kind = SOURCE_IL, .body = method};
        if (method->kind != METHOD_KIND_DEFINED)
            return true;
        if (!linker_activate_module(method->module, err) || !choose_source(method, source, err))
            return false;
        if (source->body == method)
            return true;
        linker_set_source(method, *source);
    }
    *source = *kept_source(method);
    return true;
}

uintptr_t helper_bind_native(uintptr_t slot, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    LazyTarget *target = (LazyTarget *)slot;
    int saved_errno = errno;
    const void *function = target->bind(target, err);
    errno = saved_errno;
    if (function)
        __atomic_store_n(&target->function, function, __ATOMIC_RELEASE);
    return (uintptr_t)function;
}
