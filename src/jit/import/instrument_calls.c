/* Instruments calls. Native code and the framework are not instrumented, so what goes in and out of them is. */
#include "jit/import/instrument.h"

typedef enum Role { ROLE_NONE, ROLE_COPIES, ROLE_STORES, ROLE_PINS, ROLE_UNPINS, ROLE_GIVES_HANDLE } Role;

typedef struct KnownCall {
    const char *type;
    const char *method;
    uint8_t argument_count;
    uint8_t role;
    uint8_t destination;
    uint8_t source;
    uint8_t size;
} KnownCall;

static const KnownCall known_calls[] = {
#define ROLE(...) {__VA_ARGS__},
#include "jit/import/instrumented_calls.def"
#undef ROLE
};

static KnownCall find_known_call(const Method *callee, const IrInst *call)
{
    for (size_t row = 0; callee->module == core_types.module && row < COUNT_OF(known_calls); row++) {
        const KnownCall *known = &known_calls[row];
        if (known->argument_count == call->input_count && strcmp(known->method, callee->name) == 0 &&
            strcmp(known->type, callee->owner->name) == 0)
            return *known;
    }
    return (KnownCall){0};
}

static Method *direct_callee(const IrInst *call)
{
    return call->call->kind == CALL_MANAGED && call->call->target ? jit_runtime->cell_method(call->call->target) : NULL;
}

static bool takes_native_integer(const Method *method)
{
    const Signature *signature = method->signature;
    for (uint32_t i = 0; signature && i < signature->parameter_count; i++) {
        if (signature->parameters[i]->storage == STORAGE_NATIVE)
            return true;
    }
    return false;
}

/* A delegate that takes a pointer or a handle is likely to stand for a native function. */
static bool is_native_call(Importer *im, const Method *callee)
{
    IlInstruction source = instrument_source(im);
    Error ignored;
    error_clear(&ignored);
    if (source.opcode == IL_CALLI) {
        const Signature *signature = resolve_signature(im->unit->body, source.token, im->arena, &ignored);
        return signature && signature_is_unmanaged(signature);
    }
    if (callee || source.opcode != IL_CALLVIRT)
        return callee && (callee->attributes & METHOD_ATTR_PINVOKE);
    const Method *invoke = resolve_method(im->unit->body, source.token, &ignored);
    return invoke && invoke->owner->is_delegate && !invoke->owner->argument_count && takes_native_integer(invoke);
}

static void hook_each_argument(Importer *im, const IrInst *call, IrType type, const void *function)
{
    for (uint32_t i = 0; i < call->call->argument_count; i++) {
        IrInst *argument = call->inputs[i];
        if (argument->type == type && !ir_is_known(argument) && argument->op != IR_LOCAL_ADDRESS)
            instrument_hook(im, function, (IrInst *[]){argument, NULL});
    }
}

#define HOOK_EACH(im, call, type, name) hook_each_argument(im, call, type, (const void *)jit_checks->name)

/* A constant last argument is a GCHandleType. */
static bool may_pin(const IrInst *last_argument)
{
    enum { PINNED_HANDLE = 3 };
    return last_argument->op != IR_CONST || last_argument->integer == PINNED_HANDLE;
}

static void before_framework_call(Importer *im, const IrInst *call, const Method *callee)
{
    if (takes_native_integer(callee))
        HOOK_EACH(im, call, TY_I64, pass_to_framework);
    KnownCall known = find_known_call(callee, call);
    IrInst *const *arguments = call->inputs;
    if (known.role == ROLE_COPIES)
        HOOK(im, copy_bytes, arguments[known.destination], arguments[known.source], arguments[known.size]);
    else if (known.role == ROLE_STORES)
        HOOK(im, store_integer, arguments[0], arguments[1]);
    else if (known.role == ROLE_PINS && may_pin(arguments[known.argument_count - 1]))
        HOOK(im, before_pin, NULL);
}

void instrument_before_call(Importer *im, const IrInst *call)
{
    const Method *callee = direct_callee(call);
    if (is_native_call(im, callee)) {
        HOOK(im, before_native_call, NULL);
        HOOK_EACH(im, call, TY_I64, pass_to_native);
        HOOK_EACH(im, call, TY_I32, pass_to_native);
        HOOK_EACH(im, call, TY_BYREF, make_pointer);
        HOOK_EACH(im, call, TY_REF, lend_object);
    } else if (callee && !jit_checks->is_checked(callee)) {
        before_framework_call(im, call, callee);
    }
}

void instrument_after_call(Importer *im, const IrInst *call, IrInst *result)
{
    const Method *callee = direct_callee(call);
    if (is_native_call(im, callee)) {
        HOOK_EACH(im, call, TY_I64, passed_to_native);
        HOOK_EACH(im, call, TY_I32, passed_to_native);
        HOOK(im, after_native_call, NULL);
        return;
    }
    Role role = callee ? find_known_call(callee, call).role : ROLE_NONE;
    if (role == ROLE_GIVES_HANDLE)
        HOOK(im, load_handle, build_address(im, place_in(call->inputs[0], OBJECT_DATA_OFFSET)), result);
    else if (result && callee && !jit_checks->is_checked(callee) && callee->signature &&
             callee->signature->return_type->storage == STORAGE_NATIVE)
        HOOK(im, receive_from_framework, result);
    if (role == ROLE_UNPINS)
        HOOK(im, after_unpin, NULL);
    else if (call->call->kind == CALL_MANAGED)
        HOOK(im, after_call, NULL);
}
