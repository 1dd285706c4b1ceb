/* The call instructions, down to the choice of how a known method is reached. */
#include "jit/import/importer.h"
#include "types/dispatch.h"
#include "types/known.h"
#include "types/loader.h"

#include "jit/import/known.def"

#include <string.h>

static Method *resolve_callee(Importer *im, Token token)
{
    Method *body = im->unit->body;
    Method *method = resolve_method(body, token, im->err);
    if (!method || !permit_method(im, method) || !method_signature(method, im->err)) {
        fail(im);
        return NULL;
    }
    if (method->is_open || method->signature->call_kind == CALL_KIND_VARARG) {
        fail_invalid(im, method->is_open ? "the callee is not fully instantiated"
                                         : "Vararg calling convention not supported");
        return NULL;
    }
    return method;
}

/* Leaves `reserved` arguments at the front for the caller to fill. */
static Call pop_call(Importer *im, Method *method, const Signature *signature, uint32_t reserved)
{
    Call call = {.method = method, .signature = signature, .is_tail = im->prefixes.is_tail};
    call.count = signature->parameter_count + (signature->has_this && !signature->explicit_this);
    call.arguments = ARENA_ARRAY(im->arena, Value, call.count);
    for (uint32_t i = call.count; i > reserved; i--)
        call.arguments[i - 1] = pop_lazy(im);
    /* A struct was lent to this call in vain if the call takes no arguments. */
    if (stack_depth(im) > 0) {
        Value *top = &im->stack.items[im->stack.count - 1];
        *top = value_own(im, *top);
    }
    return call;
}

bool call_retarget(Importer *im, Call *call, Method *target)
{
    if (!target || !method_signature(target, im->err)) {
        fail(im);
        return false;
    }
    call->method = target;
    call->is_virtual = false;
    return true;
}

static bool is_delegate_invoke(const Method *method)
{
    return (method->impl_attributes & IMPL_ATTR_CODE_TYPE_MASK) == IMPL_ATTR_RUNTIME &&
           method->kind == METHOD_KIND_DEFINED && !method_is_static(method) && strcmp(method->name, "Invoke") == 0;
}

static bool is_array_accessor(const Method *method)
{
    return method->kind >= METHOD_KIND_ARRAY_GET && method->kind <= METHOD_KIND_ARRAY_ADDRESS;
}

bool may_expand(const Method *method)
{
    return is_array_accessor(method) || is_delegate_invoke(method) || is_intrinsic(method);
}

bool lower_expansion(Importer *im, Call *call)
{
    if (is_array_accessor(call->method))
        lower_array_method(im, call);
    else if (is_delegate_invoke(call->method))
        lower_delegate_call(im, call);
    else
        return try_intrinsic(im, call);
    return true;
}

/* Optimized code takes the callee's work into the caller where it can. */
static bool try_absorb(Importer *im, const Call *call)
{
    Method *method = call->method;
    MethodSource source;
    if (im->frequency == 0 && !(method->impl_attributes & IMPL_ATTR_AGGRESSIVE_INLINING))
        return false;
    if (!jit_runtime->method_source(method, &source, im->err)) {
        error_clear(im->err);
        return false;
    }
    if (source.kind == SOURCE_IL)
        return try_inline(im, call, source.body);
    lower_entry_class_init(im, method);
    lower_native_call(im, call, &source, NULL);
    return true;
}

void lower_call(Importer *im, Call *call)
{
    if (im->failed || lower_expansion(im, call))
        return;
    if (call->is_virtual && method_is_virtual(call->method)) {
        lower_virtual_call(im, call);
        return;
    }
    if (call->checks_null && call->arguments[0].kind < VALUE_BOX)
        build_null_check(im, call_receiver(im, call));
    if (im->optimizing && try_absorb(im, call))
        return;
    bool ends = im->optimizing && !call->is_tail && never_returns(im, call->method);
    lower_managed_call(im, call, NULL);
    if (ends)
        block_unreachable(im);
}

void lower_known_call(Importer *im, Method *method, Value *arguments)
{
    const Signature *signature = im->failed ? NULL : method_signature(method, im->err);
    if (!signature) {
        fail(im);
        return;
    }
    Call call = {.method = method, .signature = signature, .count = signature->parameter_count, .arguments = arguments};
    lower_managed_call(im, &call, NULL);
}

static void apply_constraint(Importer *im, Call *call, Type *type)
{
    ConstrainedKind kind;
    Method *target = dispatch_constrained(type, call->method, &kind, im->err);
    if (!target && (im->err->kind == ERR_AMBIGUOUS_IMPLEMENTATION || im->err->kind == ERR_ENTRY_POINT_NOT_FOUND)) {
        /* This call throws when it is reached, and the rest of the method works. */
        lower_throw_message(im, im->err->kind, loader_string(im->request->method->loader, im->err->message));
        error_clear(im->err);
        call->is_virtual = false;
    } else if (!target || kind == CONSTRAINED_DIRECT) {
        call->checks_null = false;
        call_retarget(im, call, target);
    } else {
        Value value = value_load(im, place_unchecked(value_as_pointer(im, call->arguments[0]), 0), type);
        call->arguments[0] = kind == CONSTRAINED_BOX ? lazy_box(im, value, type) : value;
    }
}

/* `callvirt` may name a struct's own method and pass a pointer. There is no object to dispatch on. */
static bool is_on_bare_struct(const Call *call)
{
    Value receiver = call->arguments[0];
    return call->method->owner->is_value_type && receiver.kind == VALUE_SCALAR && receiver.inst->type != TY_REF;
}

void import_call(Importer *im, IlOpcode opcode, Token token)
{
    Method *method = resolve_callee(im, token);
    if (!method)
        return;
    Call call = pop_call(im, method, method->signature, 0);
    call.is_virtual = opcode == IL_CALLVIRT;
    call.checks_null = call.is_virtual;
    if (call.is_virtual && method_is_static(method))
        fail_invalid(im, "callvirt names a static method");
    else if (im->prefixes.constrained)
        apply_constraint(im, &call, im->prefixes.constrained);
    else if (call.is_virtual && is_on_bare_struct(&call))
        call.is_virtual = false;
    counters_note_addresses(im, &call);
    lower_call(im, &call);
}

static void call_unmanaged(Importer *im, const Call *call, IrInst *target)
{
    Method *stub;
    if (!jit_runtime->marshalling_stub(im->unit->body, call->signature, &stub, im->err)) {
        fail(im);
        return;
    }
    build_check(im, IR_NE, target, build_pointer(im, NULL), ERR_NULL_REFERENCE);
    if (!stub) {
        SourceKind kind = call->signature->suppresses_gc_transition ? SOURCE_LEAF_CALL : SOURCE_NATIVE_CALL;
        lower_native_call(im, call, &(MethodSource){.kind = kind}, target);
        return;
    }
    Call outer = {.method = stub, .signature = stub->signature, .count = call->count + 1};
    outer.arguments = ARENA_ARRAY(im->arena, Value, outer.count);
    outer.arguments[0] = value_scalar(target, NULL);
    memcpy(outer.arguments + 1, call->arguments, call->count * sizeof(Value));
    lower_call(im, &outer);
}

void import_indirect_call(Importer *im, Token token)
{
    const Signature *signature = resolve_signature(im->unit->body, token, im->arena, im->err);
    if (!signature) {
        fail(im);
        return;
    }
    IrInst *target = pop_as(im, TY_I64);
    Call call = pop_call(im, NULL, signature, 0);
    if (im->failed)
        return;
    if (signature_is_unmanaged(signature)) {
        call_unmanaged(im, &call, target);
        return;
    }
    build_null_check(im, target);
    lower_managed_call(im, &call, target);
}

static void construct_string(Importer *im, Call *call)
{
    Method *factory = type_find_method(core_types.string, STRING_FACTORY_NAME, -1);
    for (; factory; factory = method_next_overload(factory)) {
        const Signature *signature = method_signature(factory, im->err);
        if (signature && signature->parameter_count == call->count - 1 &&
            memcmp(signature->parameters, call->signature->parameters, signature->parameter_count * sizeof(Type *)) ==
                0)
            break;
    }
    if (!factory) {
        fail_invalid(im, "String has no such constructor");
        return;
    }
    lower_call(im, &(Call){factory, factory->signature, call->count - 1, call->arguments + 1, false, false, false});
}

static void construct_struct(Importer *im, Call *call)
{
    Type *type = call->method->owner;
    IrLocal *local = ir_new_local(im->function, require_shape(im, type), 0);
    lower_default(im, place_of_local(local), type);
    call->arguments[0] = value_scalar(build_address(im, place_of_local(local)), NULL);
    lower_call(im, call);
    push(im, value_of_temporary(im, local, type));
}

static void construct_object(Importer *im, Call *call)
{
    Type *type = call->method->owner;
    if (type_is_abstract(type) && !im->failed) {
        error_set(im->err, ERR_INVALID_OPERATION, "Instances of abstract classes cannot be created.");
        fail(im);
    }
    /* A class constructor that fails must not leave an object to be finalized. */
    lower_entry_class_init(im, call->method);
    Value object = call->arguments[0] = lower_new_object(im, type);
    if (type->is_delegate && init_delegate(im, call))
        object = call->arguments[0];
    else
        lower_call(im, call);
    push(im, object);
}

void import_new_object(Importer *im, Token token)
{
    Method *method = resolve_callee(im, token);
    if (!method)
        return;
    if (!method->signature->has_this || !is_void(method->signature->return_type)) {
        fail_invalid(im, "newobj names a method that is not a constructor");
        return;
    }
    Call call = pop_call(im, method, method->signature, 1);
    call.is_tail = false;
    counters_note_addresses(im, &call);
    if (method->kind == METHOD_KIND_ARRAY_CONSTRUCTOR)
        lower_new_ranked_array(im, &(Call){.method = method, .count = call.count - 1, .arguments = call.arguments + 1});
    else if (method->owner == core_types.string)
        construct_string(im, &call);
    else if (method->owner->is_value_type)
        construct_struct(im, &call);
    else
        construct_object(im, &call);
}

static IrInst *direct_pointer(Importer *im, Method *method)
{
    if (!method_is_static(method) || method->kind != METHOD_KIND_DEFINED ||
        !method_has_attribute(method, NATIVE_CALLBACK_ATTRIBUTE))
        return build_pointer(im, refer_to_cell(im, method));
    const void *entry = jit_runtime->native_entry(method, im->err);
    if (!entry)
        fail(im);
    return build_pointer(im, refer(im, REFERENCE_NATIVE_ENTRY, method, 0, (Bytes){entry, 1}));
}

void import_function_pointer(Importer *im, Token token, bool is_virtual)
{
    Method *method = resolve_callee(im, token);
    ConstrainedKind kind;
    if (method && im->prefixes.constrained)
        method = dispatch_constrained(im->prefixes.constrained, method, &kind, im->err);
    if (!method || !method_signature(method, im->err)) {
        fail(im);
        return;
    }
    IrInst *receiver = is_virtual ? pop_as(im, TY_REF) : NULL;
    if (receiver)
        build_null_check(im, receiver);
    IrInst *pointer =
        receiver && method_is_virtual(method)
            ? lower_helper_call(im, HELPER_VIRTUAL_TARGET, TY_I64, receiver, build_method_pointer(im, method))
            : direct_pointer(im, method);
    push(im, (Value){.inst = pointer, .named_method = method});
}

void import_jump(Importer *im, Token token)
{
    Unit *unit = im->unit;
    Method *method = resolve_callee(im, token);
    if (!method)
        return;
    for (uint32_t i = 0; i < unit->argument_count; i++)
        push(im, value_own(im, value_load(im, variable_place(im, i), unit->variables[i].type)));
    Call call = pop_call(im, method, method->signature, 0);
    call.is_tail = true;
    if (!im->failed)
        lower_managed_call(im, &call, NULL);
    if (im->block)
        fail_invalid(im, "jmp needs the same signature, an empty stack and no enclosing try block");
}
