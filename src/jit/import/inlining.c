/* Inlining. The callee is imported in place with the caller's argument values, so that its tests on constants and
 * types fold before its size is judged. If it proves too large, or invalid, all that it added is taken back. */
#include "jit/import/importer.h"
#include "jit/stress.h"
#include "jit/switches.h"
#include "types/assembly.h"

/* Sizes are in bytes of reachable IL. */
enum {
    ACCESSOR_SIZE = 8, /* has room for one call at most, so it needs no budget */
    TRIVIAL_SIZE = 20, /* smaller than the call */
    RARE_SIZE = 40,
    USUAL_SIZE = 100,
    HOT_SIZE = 240,
    REQUESTED_SIZE = 4000,
    DEAD_CODE_FACTOR = 4, /* how much of a body may turn out unreachable */
    THROW_HELPER_SIZE = 128,
    MOST_DEPTH = 20,
    /* In instructions of the whole function. */
    USUAL_BUDGET = 3000,
    REQUESTED_BUDGET = 16000,
};

static const float RARE_FREQUENCY = 0.05f;
static const float USUAL_FREQUENCY = 0.4f;
static const float HOT_FREQUENCY = 3;

/* Inlining then lets the delegate's method be inlined too, and the delegate and its closure stay out of the heap. */
static bool passes_known_delegate(const Call *call)
{
    for (const Value *argument = call->arguments; argument != call->arguments + call->count; argument++)
        if (argument->kind == VALUE_SCALAR && argument->inst->type == TY_REF && argument->named_method)
            return true;
    return false;
}

/* A call, however rare, would keep that variable in memory throughout the caller. */
static bool passes_own_variable(const Call *call)
{
    for (const Value *argument = call->arguments; argument != call->arguments + call->count; argument++)
        if (argument->kind == VALUE_SCALAR && argument->inst->op == IR_LOCAL_ADDRESS &&
            argument->inst->local->shape->piece_count == 1 && !argument->inst->local->shape->pointer_count)
            return true;
    return false;
}

static int32_t size_limit(const Importer *im, const Call *call)
{
    const Method *callee = call->method;
    uint32_t used = im->function->inst_count;
    if (jit_is_off(SWITCH_INLINE))
        return 0;
    if (used > REQUESTED_BUDGET)
        return ACCESSOR_SIZE;
    if (im->function->stress && used < USUAL_BUDGET && jit_stress_draw(&im->function->stress, 2))
        return jit_stress_draw(&im->function->stress, 2) ? REQUESTED_SIZE : 0;
    if ((callee->impl_attributes & IMPL_ATTR_AGGRESSIVE_INLINING) && im->frequency >= RARE_FREQUENCY)
        return REQUESTED_SIZE;
    if (callee->impl_attributes & IMPL_ATTR_AGGRESSIVE_INLINING)
        return passes_own_variable(call) ? REQUESTED_SIZE : USUAL_SIZE;
    if (used > USUAL_BUDGET || im->frequency < RARE_FREQUENCY)
        return TRIVIAL_SIZE;
    if (im->frequency < USUAL_FREQUENCY)
        return RARE_SIZE;
    return im->frequency < HOT_FREQUENCY && !passes_known_delegate(call) ? USUAL_SIZE : HOT_SIZE;
}

static bool is_candidate(const Importer *im, Method *callee)
{
    if ((callee->impl_attributes & IMPL_ATTR_NO_INLINING) ||
        (callee->attributes & METHOD_ATTR_REQUIRE_SECURITY_OBJECT) || method_is_dynamic(callee) ||
        !jit_may_optimize(callee) || im->unit->inline_depth == MOST_DEPTH)
        return false;
    for (const Unit *unit = im->unit; unit; unit = unit->caller) {
        if (unit->method == callee)
            return false;
    }
    return callee->module == im->request->method->module || jit_runtime->is_module_ready(callee->module);
}

/* Only generic code and CoreLib's tests of the hardware tend to fold. */
static bool is_small_enough(const Method *body, const IlBody *il, int32_t limit)
{
    bool may_fold = body->argument_count || body->owner->argument_count || body->module == core_types.module;
    return il->clause_count == 0 && il->code.size <= (size_t)limit * (may_fold ? DEAD_CODE_FACTOR : 1);
}

static bool read_body(Importer *im, Method *body, IlBody *il)
{
    if (method_has_body(body) && method_body(body, im->arena, il, im->err))
        return true;
    error_clear(im->err);
    return false;
}

bool never_returns(Importer *im, Method *method)
{
    IlBody il;
    MethodSource source;
    if (im->failed || method->kind != METHOD_KIND_DEFINED || !read_body(im, method, &il) ||
        il.code.size > THROW_HELPER_SIZE || il.code.size == 0 || il.code.data[il.code.size - 1] != IL_THROW)
        return false;
    IlInstruction instruction;
    for (uint32_t offset = 0; offset < il.code.size; offset = instruction.next) {
        if (!il_decode(il.code, offset, &instruction) || instruction.opcode == IL_RET || instruction.opcode == IL_JMP)
            return false;
    }
    /* Some of CoreLib's bodies only throw because the runtime replaces them. */
    bool is_real =
        jit_runtime->method_source(method, &source, im->err) && source.kind == SOURCE_IL && source.body == method;
    error_clear(im->err);
    return is_real;
}

typedef struct Checkpoint {
    IrBlock *block;
    IrInst *last;
    Error *err;
    uint32_t block_count;
    uint32_t local_count;
    uint32_t inline_frame_count;
    uint32_t stack_count;
    uint32_t reference_count;
    bool is_spoiled;
} Checkpoint;

static Checkpoint checkpoint(const Importer *im)
{
    const IrFunction *function = im->function;
    const References *references = function->references;
    return (Checkpoint){.block = im->block,
                        .last = im->block->last,
                        .err = im->err,
                        .block_count = function->blocks.count,
                        .local_count = function->locals.count,
                        .inline_frame_count = function->inline_frames.count,
                        .stack_count = im->stack.count,
                        .reference_count = references ? references->noted.count : 0,
                        .is_spoiled = references && references->is_spoiled};
}

static void roll_back(Importer *im, const Checkpoint *saved)
{
    IrBlock *block = im->block = saved->block;
    while (block->last != saved->last)
        ir_remove(block->last);
    block->successors = (IrBlockList){0};
    block->probability = -1;
    im->function->blocks.count = saved->block_count;
    im->function->locals.count = saved->local_count;
    im->function->inline_frames.count = saved->inline_frame_count;
    im->stack.count = saved->stack_count;
    if (im->function->references) {
        im->function->references->noted.count = saved->reference_count;
        im->function->references->is_spoiled = saved->is_spoiled;
    }
    im->failed = false;
    im->err = saved->err;
    error_clear(im->err);
}

static void bind_argument(Importer *im, uint32_t number, Value value)
{
    Variable *variable = &im->unit->variables[number];
    VariableUse use = im->unit->scan.variables[number];
    if (use.stores || use.has_address_taken) {
        variable_start(im, number, value);
        return;
    }
    variable->is_substituted = true;
    variable->known = value.kind >= VALUE_TYPE_OBJECT ? value : value_own(im, value_as(im, value, variable->type));
}

/* The code may run many times in one frame, so each entry starts the locals afresh. */
static void clear_locals(Importer *im)
{
    const Unit *unit = im->unit;
    for (uint32_t i = unit->argument_count; i < unit->variable_count; i++) {
        IrLocal *local = unit_variable(im, i)->local;
        if (unit->scan.variables[i].has_address_taken && has_loose_padding(im, unit->variables[i].type))
            build_zero_block(im, place_of_local(local), local->shape);
        else if (unit->il.init_locals || local->shape->piece_count)
            build_zero(im, place_of_local(local), local->shape);
    }
}

/* A variable that stays in the frame would pin its object, or keep it alive, until the caller returns. */
static void release_variables(Importer *im)
{
    const Unit *unit = im->unit;
    for (uint32_t i = 0; i < unit->variable_count; i++) {
        const Variable *variable = &unit->variables[i];
        bool lingers = unit->scan.variables[i].has_address_taken && type_is_reference(variable->type);
        if (variable->local && (variable->is_pinned || lingers))
            build_zero(im, place_of_local(variable->local), variable->local->shape);
    }
}

static Value import_callee(Importer *im, Unit *unit, const Call *call)
{
    if (!unit_open(im, unit) || !unit->scan.has_return || unit->scan.has_localloc || unit->scan.has_tail_call ||
        unit->argument_count != call->count) {
        fail(im);
        return (Value){0};
    }
    unit->returns.type = unit->signature->return_type;
    for (uint32_t i = 0; i < call->count; i++)
        bind_argument(im, i, call->arguments[i]);
    clear_locals(im);
    lower_entry_class_init(im, unit->method);
    flow_import_from(im, 0);
    if (im->failed || unit->returns.arrivals.count == 0) {
        fail(im);
        return (Value){0};
    }
    Value result = join_finish(im, &unit->returns);
    release_variables(im);
    return result;
}

bool try_inline(Importer *im, const Call *call, Method *body)
{
    Unit *caller = im->unit;
    int32_t limit = size_limit(im, call);
    IlBody il;
    if (im->failed || !is_candidate(im, call->method) || !read_body(im, body, &il) ||
        !is_small_enough(body, &il, limit))
        return false;

    Checkpoint saved = checkpoint(im);
    Prefixes prefixes = im->prefixes;
    Unit unit = {.caller = caller,
                 .method = call->method,
                 .body = body,
                 .inline_frame = saved.inline_frame_count,
                 .inline_depth = caller->inline_depth + 1,
                 .entry = saved.block,
                 .before_entry = saved.last,
                 .bytes_left = limit,
                 .frequency = im->frequency};
    VECTOR_PUSH(im->arena, &im->function->inline_frames,
                (InlineFrame){call->method, caller->inline_frame, caller->offset});
    im->prefixes = (Prefixes){0};
    Value result = import_callee(im, &unit, call);
    im->unit = caller;
    im->prefixes = prefixes;
    im->frequency = unit.frequency;
    if (im->failed && !im->must_restart) {
        roll_back(im, &saved);
        return false;
    }
    if (im->failed)
        im->block = saved.block;
    else if (!is_void(unit.returns.type))
        push(im, result);
    return true;
}
