/* Calls whose target depends on an object: virtual, interface and delegate calls. Optimized code makes them direct
 * when it knows the object's class, or behind a test for the targets that the profile saw most. */
#include "jit/import/lookups.h"
#include "jit/switches.h"
#include "types/dispatch.h"
#include "types/known.h"
#include "types/loader.h"

#include "jit/import/known.def"

enum { MOST_GUARDS = 3 };

static const float LEAST_GUARDED_SHARE = 0.24f;
static const float LEAST_GUARDED_FREQUENCY = 0.05f;

/* Null if the running code has to find out, which it does by throwing. */
static Method *find_target(Importer *im, Type *receiver, Method *declared)
{
    Method *target = NULL;
    if (!im->failed && type_load(receiver, LOAD_FULL, im->err) && is_known_assignable(im, receiver, declared->owner))
        target = dispatch_resolve(receiver, declared, im->err);
    if (target && (method_is_abstract(target) || !method_signature(target, im->err)))
        target = NULL;
    if (!im->failed)
        error_clear(im->err);
    return target;
}

/* `receiver` is the object, already checked for null. */
static void call_directly(Importer *im, const Call *original, Method *target, Value receiver)
{
    Call call = *original;
    call.arguments = arena_copy(im->arena, original->arguments, original->count * sizeof(Value));
    call.checks_null = false;
    if (target->owner->is_value_type && receiver.inst->type == TY_REF)
        receiver = value_scalar(build_address(im, place_in(receiver.inst, OBJECT_DATA_OFFSET)), NULL);
    call.arguments[0] = receiver;
    if (call_retarget(im, &call, target))
        lower_call(im, &call);
}

static bool may_point_into_receiver(const Type *result)
{
    return !is_void(result) && (result->is_byref_like || shape_scalar(result) == TY_BYREF);
}

/* A struct's own method needs only a copy of the value, and no box. */
static bool try_without_box(Importer *im, const Call *call)
{
    Value box = call->arguments[0];
    if (box.kind != VALUE_BOX || call->is_tail || type_nullable_argument(box.type) ||
        may_point_into_receiver(call->signature->return_type))
        return false;
    Method *target = find_target(im, box.type, call->method);
    if (!target || !target->owner->is_value_type)
        return false;
    call_directly(im, call, target, value_scalar(build_address(im, value_spill(im, *box.boxed, box.type)), NULL));
    return true;
}

/* A final method closes its own slot only. A subclass may refill one that it took over by a MethodImpl. */
static bool closes_slot(Importer *im, Method *target, Method *declared)
{
    uint32_t own;
    uint32_t called;
    bool closes = method_is_final(target) && method_slot(target, &own, im->err) &&
                  method_slot(declared, &called, im->err) && own == called;
    error_clear(im->err);
    return closes;
}

static Method *known_target(Importer *im, const Call *call)
{
    Value receiver = call->arguments[0];
    Method *declared = call->method;
    bool is_of_class = !type_is_interface(declared->owner);
    if (is_of_class && method_is_final(declared))
        return declared;
    if (!im->optimizing || !receiver.type || type_is_interface(receiver.type))
        return NULL;
    Method *target = find_target(im, receiver.type, declared);
    if (!target || receiver.is_exact || has_no_subtypes(receiver.type))
        return target;
    return is_of_class && closes_slot(im, target, declared) ? target : NULL;
}

/* A guard that the profile never saw fail may fail all through the program's next phase. So the call behind it probes
 * for itself too: the stub's one jump, which all calls share, is hard to predict. */
static void call_by_dispatch(Importer *im, const Call *call, IrInst *table)
{
    Method *method = call->method;
    uint32_t slot;
    if (type_is_interface(method->owner) || method->argument_count) {
        IrInst *cell =
            build_pointer(im, REFER(im, REFERENCE_DISPATCH_CELL, method, 0, jit_runtime->dispatch_cell(method)));
        if (im->optimizing && im->frequency > 0)
            cell = lookup_dispatch(im, table, cell);
        lower_managed_call(im, call, cell);
    } else if (method_slot(method, &slot, im->err)) {
        refer(im, REFERENCE_VIRTUAL_CALL, method, 0, (Bytes){0});
        ptrdiff_t offset = slot * (ptrdiff_t)sizeof(LowPointer);
        lower_managed_call(im, call, load_low_pointer(im, load_vtable(im, table), offset, 0));
    } else {
        fail(im);
    }
}

/* The tests that come before a general call. */
typedef struct Guards {
    LikelyTarget targets[RECEIVER_SAMPLES];
    uint32_t count;
    float frequency; /* of the whole call */
    float remaining; /* the share of calls that pass no guard so far */
    Join join;
} Guards;

static void guards_open(Importer *im, Guards *guards, const Call *call, JitSwitch kind)
{
    const Unit *unit = im->unit;
    *guards = (Guards){.frequency = im->frequency, .remaining = 1, .join.type = call->signature->return_type};
    if (!unit->profile || call->is_tail || im->frequency < LEAST_GUARDED_FREQUENCY || jit_is_off(kind))
        return;
    uint32_t seen = profile_likely_targets(unit->profile, unit->offset, im->request->method, guards->targets);
    while (guards->count < MIN(seen, MOST_GUARDS) && guards->targets[guards->count].share >= LEAST_GUARDED_SHARE)
        guards->count++;
}

static void guards_add(Importer *im, Guards *guards, IrInst *tested, LikelyTarget likely, const Call *call,
                       Method *target, Value receiver)
{
    float probability = MIN(likely.share / guards->remaining, 0.99f);
    IrBlock *otherwise = block_guard(im, IR_EQ, tested, build_pointer(im, likely.target), probability);
    im->frequency = guards->frequency * likely.share;
    call_directly(im, call, target, receiver);
    im->frequency = guards->frequency;
    guards->remaining -= likely.share;
    join_arrive_with_top(im, &guards->join);
    block_begin(im, otherwise);
}

static void guards_close(Importer *im, Guards *guards)
{
    if (guards->join.arrivals.count == 0)
        return;
    join_arrive_with_top(im, &guards->join);
    Value result = join_finish(im, &guards->join);
    if (!is_void(guards->join.type))
        push(im, result);
}

/* Each path would otherwise make its own box. */
static void force_arguments(Importer *im, Call *call)
{
    for (uint32_t i = 0; i < call->count; i++)
        call->arguments[i] = value_force(im, call->arguments[i]);
}

void lower_virtual_call(Importer *im, Call *call)
{
    if (try_without_box(im, call))
        return;
    Value receiver = call->arguments[0] =
        value_as(im, call->arguments[0], call->method->owner->is_value_type ? core_types.object : call->method->owner);
    Method *target = known_target(im, call);
    if (target) {
        build_null_check(im, receiver.inst);
        call_directly(im, call, target, receiver);
        return;
    }
    force_arguments(im, call);
    IrInst *table = build_header_read(im, IR_TYPE_OF, receiver.inst);
    if (im->recording)
        counters_record_target(im, table);
    Guards guards;
    guards_open(im, &guards, call, SWITCH_GUARDS);
    for (uint32_t i = 0; i < guards.count; i++) {
        Value exact = {.is_exact = true, .type = guards.targets[i].target, .inst = receiver.inst};
        target = find_target(im, exact.type, call->method);
        if (!target)
            continue;
        refer_to_type(im, REFERENCE_NAMED_TYPE, exact.type);
        guards_add(im, &guards, table, guards.targets[i], call, target, exact);
    }
    call_by_dispatch(im, call, table);
    guards_close(im, &guards);
}

static Place delegate_field(IrInst *delegate, KnownField *field)
{
    return place_unchecked(delegate, OBJECT_DATA_OFFSET + known_field(field)->offset);
}

/* Whether a delegate holding this method's cell calls it with its target as `this`. */
static bool is_closed_instance(const Method *method, uint32_t parameter_count)
{
    return method && method->kind == METHOD_KIND_DEFINED && !method_is_static(method) &&
           !method->owner->is_value_type && method_parameter_count(method) == parameter_count;
}

void lower_delegate_call(Importer *im, Call *call)
{
    force_arguments(im, call);
    IrInst *delegate = value_as_scalar(im, call->arguments[0], TY_REF);
    Method *known = call->arguments[0].inst == delegate ? call->arguments[0].named_method : NULL;
    Place cell_field = delegate_field(delegate, &FIELD_DELEGATE_CELL);
    cell_field.flags |= IR_INVARIANT; /* a delegate never changes once it can be called */
    IrInst *cell = build_load(im, cell_field, TY_I64);
    call->arguments[0] = value_scalar(build_load(im, delegate_field(delegate, &FIELD_DELEGATE_TARGET), TY_REF), NULL);
    if (known && !call->is_tail && is_closed_instance(known, call->signature->parameter_count)) {
        call_directly(im, call, known, call->arguments[0]);
        return;
    }
    if (im->recording)
        counters_record_target(im, cell);
    Guards guards;
    guards_open(im, &guards, call, SWITCH_DELEGATES);
    for (uint32_t i = 0; i < guards.count; i++) {
        Method *target = jit_runtime->cell_method(guards.targets[i].target);
        /* Another delegate's Invoke would be expanded here again, with this very profile. */
        if (!is_closed_instance(target, call->signature->parameter_count) || may_expand(target))
            continue;
        refer_to_cell(im, target);
        guards_add(im, &guards, cell, guards.targets[i], call, target, call->arguments[0]);
    }
    lower_managed_call(im, call, cell);
    guards_close(im, &guards);
}

/* Only where it may run often: an open delegate needs its type's thunk to be made. */
static bool init_static_delegate(Importer *im, const Call *constructor, uint32_t parameter_count)
{
    Value function = constructor->arguments[2];
    Method *method = function.named_method;
    if (!im->optimizing || im->frequency == 0 || im->failed || loader_is_collectible(method->loader) ||
        function.inst->op != IR_POINTER || function.inst->integer != (intptr_t)jit_runtime->method_cell(method))
        return false;
    IrInst *delegate = constructor->arguments[0].inst;
    IrInst *target = delegate;
    IrInst *cell = function.inst;
    if (method_parameter_count(method) == parameter_count) {
        Type *type = constructor->method->owner;
        Cell *thunk = jit_runtime->open_thunk(type, im->err);
        error_clear(im->err);
        if (!thunk)
            return false;
        cell = build_pointer(im, REFER(im, REFERENCE_OPEN_THUNK, type, 0, thunk));
        build_store(im, delegate_field(delegate, &FIELD_DELEGATE_AUXILIARY), TY_I64, function.inst);
    } else {
        target = value_as_scalar(im, constructor->arguments[1], TY_REF);
    }
    build_store(im, delegate_field(delegate, &FIELD_DELEGATE_TARGET), TY_REF, target);
    build_store(im, delegate_field(delegate, &FIELD_DELEGATE_CELL), TY_I64, cell);
    return true;
}

bool init_delegate(Importer *im, const Call *constructor)
{
    const Method *invoke = type_find_method(constructor->method->owner, "Invoke", -1);
    if (!invoke || constructor->count != 3)
        return false;
    Value function = constructor->arguments[2];
    if (function.kind != VALUE_SCALAR || function.inst->type != TY_I64 || !function.named_method)
        return false;
    if (function.named_method->kind == METHOD_KIND_DEFINED && method_is_static(function.named_method))
        return init_static_delegate(im, constructor, method_parameter_count(invoke));
    if (!is_closed_instance(function.named_method, method_parameter_count(invoke)))
        return false;
    if (function.named_method->loader != function.named_method->owner->loader) /* the target does not keep it alive */
        return false;
    IrInst *delegate = constructor->arguments[0].inst;
    IrInst *target = value_as_scalar(im, constructor->arguments[1], TY_REF);
    build_check(im, IR_NE, target, build_integer(im, TY_REF, 0), ERR_ARGUMENT);
    build_store(im, delegate_field(delegate, &FIELD_DELEGATE_TARGET), TY_REF, target);
    build_store(im, delegate_field(delegate, &FIELD_DELEGATE_CELL), TY_I64, function.inst);
    /* After `ldvirtftn` the method is only the one that was named. */
    if (im->optimizing && function.inst->op == IR_POINTER && !may_expand(function.named_method) &&
        !jit_is_off(SWITCH_DELEGATES))
        constructor->arguments[0].named_method = function.named_method;
    return true;
}
