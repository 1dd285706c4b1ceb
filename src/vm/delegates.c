#include "vm/delegates.h"

#include "vm/cells.h"
#include "vm/dispatch.h"
#include "vm/il_builder.h"
#include "vm/objects.h"

#include "vm/linker_known.def"

enum { NATIVE_FUNCTION_COUNT = -1 };

Method *delegate_invoke_method(Type *type, Error *err)
{
    Method *invoke = type_find_method(type, "Invoke", -1);
    if (!invoke) {
        error_set(err, ERR_MISSING_METHOD, "The delegate type '%s' has no Invoke method.", type->name);
        return NULL;
    }
    return method_prepare_call(invoke, err) ? invoke : NULL;
}

/* Thunks, which take the delegate and then the arguments of Invoke */

static Method *finish_thunk(IlBuilder *il, const char *name, Method *invoke)
{
    return il_finish(il, name, il_prefixed_signature(il, invoke->owner, invoke->signature), NULL);
}

static Method *forward_without_delegate(IlBuilder *il, Method *invoke)
{
    Signature callee = *invoke->signature;
    callee.has_this = false;
    il_load_arguments(il, 1, callee.parameter_count);
    il_load_argument(il, 0);
    il_field(il, IL_LDFLD, known_field(&FIELD_DELEGATE_AUXILIARY));
    il_op(il, IL_TAIL);
    il_calli(il, &callee);
    il_op(il, IL_RET);
    return finish_thunk(il, "InvokeOpen", invoke);
}

static Method *open_thunk(Method *invoke)
{
    IlBuilder il = il_open();
    return forward_without_delegate(&il, invoke);
}

/* A dispatch cell expects its caller to have ruled out null. */
static Method *virtual_thunk(Method *invoke)
{
    IlBuilder il = il_open();
    IlLabel has_receiver = il_new_label(&il);
    il_load_argument(&il, 1);
    il_branch(&il, IL_BRTRUE, has_receiver);
    il_op(&il, IL_LDNULL);
    il_op(&il, IL_THROW);
    il_mark(&il, has_receiver);
    return forward_without_delegate(&il, invoke);
}

/* The list has at least two delegates, and the result is the last one's. */
static Method *multicast_thunk(Method *invoke, Type *list_type)
{
    const Signature *signature = invoke->signature;
    bool has_result = signature->return_type->storage != STORAGE_VOID;
    IlBuilder il = il_open();
    IlLocal list = il_new_local(&il, list_type);
    IlLocal index = il_new_local(&il, type_primitive(ELEMENT_I4));
    IlLocal result = has_result ? il_new_local(&il, signature->return_type) : index;
    IlLabel next = il_new_label(&il);
    il_load_argument(&il, 0);
    il_field(&il, IL_LDFLD, known_field(&FIELD_MULTICAST_LIST));
    il_store(&il, list);

    il_mark(&il, next);
    il_load(&il, list);
    il_load(&il, index);
    il_op(&il, IL_LDELEM_REF);
    il_load_arguments(&il, 1, signature->parameter_count);
    il_method(&il, IL_CALLVIRT, invoke);
    if (has_result)
        il_store(&il, result);

    il_load(&il, index);
    il_load_int(&il, 1);
    il_op(&il, IL_ADD);
    il_store(&il, index);
    il_load(&il, index);
    il_load_argument(&il, 0);
    il_field(&il, IL_LDFLD, known_field(&FIELD_MULTICAST_COUNT));
    il_op(&il, IL_CONV_I4);
    il_branch(&il, IL_BLT, next);
    if (has_result)
        il_load(&il, result);
    il_op(&il, IL_RET);
    return finish_thunk(&il, "InvokeMulticast", invoke);
}

Cell *delegate_multicast_thunk(Type *type, Error *err)
{
    Method *invoke = delegate_invoke_method(type, err);
    if (!invoke)
        return NULL;
    Method *thunk = method_stub(invoke, METHOD_STUB_MULTICAST_THUNK);
    if (thunk)
        return method_cell(thunk);
    Type *list_type = type_vector_of(core_types.object, err);
    if (!list_type)
        return NULL;
    return method_cell(method_publish_stub(invoke, METHOD_STUB_MULTICAST_THUNK, multicast_thunk(invoke, list_type)));
}

static Cell *forwarding_thunk(Type *type, bool dispatches, Error *err)
{
    Method *invoke = delegate_invoke_method(type, err);
    if (!invoke)
        return NULL;
    MethodStub kind = dispatches ? METHOD_STUB_VIRTUAL_THUNK : METHOD_STUB_OPEN_THUNK;
    Method *thunk = method_stub(invoke, kind);
    if (!thunk)
        thunk = method_publish_stub(invoke, kind, dispatches ? virtual_thunk(invoke) : open_thunk(invoke));
    return method_cell(thunk);
}

Cell *delegate_open_thunk(Type *type, Error *err)
{
    return forwarding_thunk(type, false, err);
}

Method *delegate_runtime_body(Method *method, Error *err)
{
    const Signature *signature = method_signature(method, err);
    if (!signature)
        return NULL;
    IlBuilder il = il_open();
    if (method_is_constructor(method) && signature->parameter_count == 2) {
        il_load_arguments(&il, 0, 3);
        il_method(&il, IL_CALL, known_method(&METHOD_DELEGATE_CONSTRUCT));
        il_op(&il, IL_RET);
    } else { /* BeginInvoke and EndInvoke */
        il_throw_error(&il, ERR_PLATFORM_NOT_SUPPORTED, "");
    }
    return il_finish_like(&il, method);
}

/* Binding */

static void fill(Object *delegate, const Object *target, Cell *function, const void *auxiliary, intptr_t count)
{
    object_set_reference(delegate, &FIELD_DELEGATE_TARGET, target);
    OBJECT_FIELD(Cell *, delegate, &FIELD_DELEGATE_FUNCTION) = function;
    OBJECT_FIELD(const void *, delegate, &FIELD_DELEGATE_AUXILIARY) = auxiliary;
    OBJECT_FIELD(intptr_t, delegate, &FIELD_MULTICAST_COUNT) = count;
    /* CoreLib may later replace the key with the MethodInfo, which holds it too. */
    const Lifetime *callee = lifetime_at(auxiliary ? auxiliary : function);
    if (callee)
        object_set_reference(delegate, &FIELD_DELEGATE_KEY, callee->key);
}

static bool needs_dispatch(const Method *method)
{
    return !method_is_static(method) && !method_is_final(method) && !method->owner->is_value_type;
}

bool delegate_bind_closed(Handle delegate, Handle target, Method *method, Error *err)
{
    if (!method_prepare_call(method, err))
        return false;
    bool dispatches = needs_dispatch(method) && handle_get(target);
    Cell *function = dispatches ? dispatch_target(target, method, err) : method_object_cell(method);
    if (function)
        fill(handle_get(delegate), handle_get(target), function, NULL, 0);
    return function;
}

bool delegate_bind_open(Handle delegate, Method *method, Error *err)
{
    bool dispatches = needs_dispatch(method);
    Cell *thunk = forwarding_thunk(type_of(handle_get(delegate)), dispatches, err);
    if (!thunk || !method_prepare_call(method, err))
        return false;
    Cell *callee = dispatches ? method_dispatch_cell(method) : method_cell(method);
    Object *object = handle_get(delegate);
    fill(object, object, thunk, callee, dispatches ? (intptr_t)method : 0);
    return true;
}

void delegate_bind_native(Object *delegate, Method *thunk, const void *function)
{
    fill(delegate, delegate, method_cell(thunk), function, NATIVE_FUNCTION_COUNT);
}

bool delegate_construct(Handle delegate, Handle target, Cell *function, Error *err)
{
    Method *method = cell_method(function);
    if (!method)
        return error_set(err, ERR_ARGUMENT, "A delegate's constructor needs a pointer to a managed method.");
    Method *invoke = delegate_invoke_method(type_of(handle_get(delegate)), err);
    if (!invoke || !method_prepare_call(method, err))
        return false;
    bool has_this = !method_is_static(method);
    if (method->signature->parameter_count + has_this == invoke->signature->parameter_count)
        return delegate_bind_open(delegate, method, err);
    if (has_this && !handle_get(target))
        return error_set(err, ERR_ARGUMENT, "Delegate to an instance method cannot have null 'this'.");
    fill(handle_get(delegate), handle_get(target), method_object_cell(method), NULL, 0);
    return true;
}

/* Inspecting */

Field *delegate_native_function_field(void)
{
    return known_field(&FIELD_DELEGATE_AUXILIARY);
}

const void *delegate_native_function(const Object *delegate)
{
    if (OBJECT_FIELD(intptr_t, delegate, &FIELD_MULTICAST_COUNT) != NATIVE_FUNCTION_COUNT)
        return NULL;
    return OBJECT_FIELD(const void *, delegate, &FIELD_DELEGATE_AUXILIARY);
}

Method *delegate_method(const Object *delegate, Error *err)
{
    intptr_t count = OBJECT_FIELD(intptr_t, delegate, &FIELD_MULTICAST_COUNT);
    if (count == NATIVE_FUNCTION_COUNT || object_get_reference(delegate, &FIELD_MULTICAST_LIST))
        return delegate_invoke_method(type_of(delegate), err);
    if (count)
        return (Method *)count;
    const Cell *open = OBJECT_FIELD(const Cell *, delegate, &FIELD_DELEGATE_AUXILIARY);
    Method *method = cell_method(open ? open : OBJECT_FIELD(const Cell *, delegate, &FIELD_DELEGATE_FUNCTION));
    if (!method)
        error_set(err, ERR_INVALID_OPERATION, "The delegate is bound to no method.");
    return method;
}
