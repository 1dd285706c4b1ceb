#include "embed/exports.h"

#include "embed/last_error.h"
#include "gc/handles.h"
#include "interop/callback_frame.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/exceptions.h"

#include "embed/embed_known.def"

typedef struct Export {
    NativeEntry entry;
    const void *thunk;
    uint32_t result_size; /* if the caller passes memory for the result; else 0 */
} Export;

/* By method, under the global loader's lock. */
static Map exports;

/* The stub */

static bool is_plain(const Type *type)
{
    if (type->storage == STORAGE_STRUCT)
        return !type_holds_pointers(type) && !type->has_auto_layout && type->alignment <= sizeof(void *);
    return type->storage != STORAGE_REFERENCE && type->storage != STORAGE_BYREF;
}

static bool check_type(Method *method, Type *type, bool is_result, Error *err)
{
    Type *value = type->storage == STORAGE_BYREF && !is_result ? type->target : type;
    if (type_is_reference(type))
        return true;
    if (!type_load(value, LOAD_LAYOUT, err))
        return false;
    if (is_plain(value))
        return true;
    Arena scratch = arena_open();
    error_set(err, ERR_MARSHAL_DIRECTIVE, "'%s' cannot be called from C, which has no form for its %s of type '%s'.",
              names_method(&scratch, method), is_result ? "result" : "parameter", names_type(&scratch, type));
    arena_close(&scratch);
    return false;
}

static bool check_method(Method *method, const Signature *signature, Error *err)
{
    if (signature->has_this && method->owner->is_value_type)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "'%s' is an instance method of a struct.", method->name);
    if (method_is_constructor(method) && type_is_abstract(method->owner))
        return error_set(err, ERR_MEMBER_ACCESS, "'%s' is abstract, and has no instances.", method->owner->name);
    for (uint32_t index = 0; index < signature->parameter_count; index++) {
        if (!check_type(method, signature->parameters[index], false, err))
            return false;
    }
    return check_type(method, signature->return_type, true, err);
}

static Type *native_type(Type *type)
{
    return type_is_reference(type) || type->storage == STORAGE_BYREF ? type_primitive(ELEMENT_I) : type;
}

static Object *read_handle(GcHandle handle)
{
    return handle ? gc_handle_get(handle) : NULL;
}

static GcHandle make_handle(Object *object)
{
    return object ? gc_handle_new(GC_HANDLE_STRONG, object) : NULL;
}

static void load_argument(CallbackFrame *frame, Type *type, bool is_this)
{
    IlBuilder *il = frame->il;
    callback_frame_load_next(frame, native_type(type));
    if (type == core_types.string && !is_this) {
        il_method(il, IL_CALL, known_method(&METHOD_STRING_FROM_UTF8));
    } else if (type_is_reference(type)) {
        il_call_c(il, SOURCE_LEAF_CALL, (const void *)read_handle,
                  il_signature(il, core_types.object, 1, type_primitive(ELEMENT_I)));
        il_type(il, IL_CASTCLASS, type);
    }
}

static void store_result(CallbackFrame *frame, Type *type)
{
    IlBuilder *il = frame->il;
    if (type == core_types.string)
        il_method(il, IL_CALL, known_method(&METHOD_STRING_TO_UTF8));
    else if (type_is_reference(type))
        il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)make_handle,
                  il_signature(il, type_primitive(ELEMENT_I), 1, core_types.object));
    callback_frame_store_result(frame);
}

static Cell *make_stub(Method *method, const Signature *signature)
{
    bool constructs = method_is_constructor(method);
    Type *result = constructs ? method->owner : signature->return_type;
    IlBuilder il = il_open();
    CallbackFrame frame = callback_frame_open(&il, native_type(result));
    if (signature->has_this && !constructs)
        load_argument(&frame, method->owner, true);
    for (uint32_t index = 0; index < signature->parameter_count; index++)
        load_argument(&frame, signature->parameters[index], false);
    il_method(&il, constructs ? IL_NEWOBJ : signature->has_this ? IL_CALLVIRT : IL_CALL, method);
    store_result(&frame, result);
    il_op(&il, IL_RET);
    Signature *own = il_signature(&il, type_primitive(ELEMENT_VOID), 1, type_primitive(ELEMENT_I));
    return method_cell(il_finish(&il, "EnterFromHost", own, NULL));
}

/* Entering */

static void report_exception(const NativeEntry *entry, NativeCall *call, Object *exception)
{
    callback_frame_return_zero(call, ((const Export *)entry)->result_size);
    Thread *self = thread_self();
    Error err;
    exception_set_pending(self, exception, &err);
    last_error_set_exception(self, &err);
}

static void forget(void *data)
{
    Export *export = data;
    loader_lock(loader_global());
    map_remove(&exports, hash_combine(0, (uintptr_t) export->entry.callee), export);
    loader_unlock(loader_global());
}

static bool is_for_method(const void *export, const void *method)
{
    return ((const Export *)export)->entry.callee == method;
}

/* Returns the method's export, which is `fresh` if it had none. */
static const Export *find_or_add(Method *method, Export *fresh)
{
    Loader *global = loader_global();
    loader_lock(global);
    Export *export = map_find(&exports, hash_combine(0, (uintptr_t)method), is_for_method, method);
    if (!export && fresh)
        map_add(&global->tables, &exports, hash_combine(0, (uintptr_t)method), fresh);
    loader_unlock(global);
    if (!export && fresh)
        loader_on_free(method->loader, forget, fresh);
    return export ? export : fresh;
}

const void *export_method(Method *method, Error *err)
{
    const Export *known = find_or_add(method, NULL);
    if (known)
        return known->thunk;
    const Signature *signature = method_signature(method, err);
    if (!signature || !check_method(method, signature, err))
        return NULL;
    Export *export = loader_allocate_process(method->loader, sizeof *export);
    *export = (Export){
        .entry = {{native_entry_receive},
                  .stub = make_stub(method, signature),
                  .callee = method,
                  .caught = report_exception},
        .result_size = callback_frame_result_size(native_type(signature->return_type)),
    };
    export->thunk = callback_frame_thunk(&export->entry, err);
    return export->thunk ? find_or_add(method, export)->thunk : NULL;
}
