/* Instruments memory accesses, pointer conversions and byref arithmetic. Working on the IR, it sees them alike whether
 * the IL had an instruction or a call of Unsafe. */
#include "jit/import/instrument.h"

const JitChecks *jit_checks;

void instrument_hook(Importer *im, const void *function, IrInst *const *arguments)
{
    ArgumentList list = {.cursor.is_native = true};
    for (; *arguments; arguments++) {
        IrInst *argument = *arguments;
        arguments_add_scalar(im, &list,
                             argument->type == TY_I32 ? build_extend(im, TY_I64, TY_I32, argument) : argument);
    }
    arguments_build_call(im, &list, IR_CALL, (IrCall){.kind = CALL_RUNTIME, .name = "check"},
                         build_pointer(im, function));
}

IlInstruction instrument_source(const Importer *im)
{
    IlInstruction instruction;
    return il_decode(im->unit->il.code, im->unit->offset, &instruction) ? instruction : (IlInstruction){0};
}

static bool is_integer(IrType type)
{
    return ir_value_type(type) == TY_I32 || type == TY_I64;
}

/* False for the frame and for the runtime's own data. */
static bool may_be_in_heap(const Importer *im, const IrInst *base)
{
    if (base->type != TY_I64)
        return true;
    return !ir_is_known(base) && base->op != IR_LOCAL_ADDRESS && base->op != IR_THREAD && base->op != IR_TYPE_OF &&
           base->op != IR_ENSURE && instrument_source(im).opcode != IL_CALLVIRT;
}

/* Whether the IL went through an address, where an access may disagree with the type of the memory. Folding may have
 * left the object itself as the base. */
static bool is_indirect(const Importer *im, const IrInst *base)
{
    IlOpcode opcode = instrument_source(im).opcode;
    if (base->type != TY_REF)
        return may_be_in_heap(im, base);
    return opcode == IL_LDIND_REF || opcode == IL_STIND_REF || opcode == IL_LDOBJ || opcode == IL_STOBJ ||
           opcode == IL_CALL;
}

/* Of an access whose base is input number `position`. */
static IrInst *accessed_address(Importer *im, const IrInst *access, unsigned position)
{
    bool is_indexed = (access->op == IR_LOAD || access->op == IR_STORE) && access->input_count > position + 1;
    return build_address(im, (Place){.base = access->inputs[position],
                                     .index = is_indexed ? access->inputs[position + 1] : NULL,
                                     .scale = access->scale,
                                     .offset = access->offset});
}

static void check_access(Importer *im, const IrInst *access, unsigned position)
{
    const IrInst *base = access->inputs[position];
    if (base->type == TY_I64 && may_be_in_heap(im, base))
        HOOK(im, use_pointer, accessed_address(im, access, position));
}

static void check_store(Importer *im, const IrInst *store)
{
    IrInst *value = store->inputs[0];
    const IrInst *base = store->inputs[1];
    check_access(im, store, 1);
    if (!may_be_in_heap(im, base) || (value->op == IR_CONST && value->integer == 0))
        return;
    bool is_through_pointer = base->type == TY_I64;
    if (store->access == TY_I64 || (is_through_pointer && is_integer(store->access)))
        HOOK(im, store_integer, accessed_address(im, store, 1), value);
    else if (store->access == TY_REF && is_indirect(im, base))
        HOOK(im, store_reference, accessed_address(im, store, 1), value, build_integer(im, TY_I64, is_through_pointer));
}

static void check_copy(Importer *im, const IrInst *copy)
{
    check_access(im, copy, 0);
    check_access(im, copy, 1);
    if (copy->shape->pointer_count == 0 && may_be_in_heap(im, copy->inputs[0]))
        HOOK(im, copy_bytes, copy->inputs[0], copy->inputs[1], build_integer(im, TY_I64, copy->shape->size));
}

static bool accesses_reference_slot(const IrInst *access)
{
    const IrShape *shape = access->local->shape;
    for (uint32_t i = 0; i < shape->pointer_count; i++) {
        if (shape->pointers[i] == frame_slot(access->offset, SLOT_REFERENCE))
            return true;
    }
    return false;
}

/* `value` goes from a place of one kind to a place of another. */
static void check_reinterpretation(Importer *im, IrInst *value, bool was_reference, bool is_reference)
{
    if (ir_is_known(value) || (value->type != TY_REF && value->type != TY_I64) || was_reference == is_reference)
        return;
    if (is_reference)
        HOOK(im, use_reference, value);
    else
        HOOK(im, load_word, value);
}

static void check_before(Importer *im, const IrInst *inst)
{
    switch (inst->op) {
    case IR_LOAD:
    case IR_ZERO:
        check_access(im, inst, 0);
        break;
    case IR_STORE:
    case IR_EXCHANGE:
    case IR_FETCH_ADD:
    case IR_COMPARE_EXCHANGE:
        check_store(im, inst);
        break;
    case IR_COPY:
        check_copy(im, inst);
        break;
    case IR_STORE_LOCAL:
        if (inst->local->flags & LOCAL_PINNED && ir_is_traced(inst->inputs[0]->type) && !ir_is_known(inst->inputs[0]))
            HOOK(im, before_pin, NULL);
        check_reinterpretation(im, inst->inputs[0], inst->access == TY_REF, accesses_reference_slot(inst));
        break;
    case IR_CALL:
    case IR_TAIL_CALL:
        instrument_before_call(im, inst);
        break;
    default:
        break;
    }
}

static bool may_load_handle(Importer *im)
{
    IlInstruction source = instrument_source(im);
    if (source.opcode != IL_LDFLD)
        return false;
    Error ignored;
    error_clear(&ignored);
    const Field *field = resolve_field(im->unit->body, source.token, &ignored);
    return field && (field->storage == STORAGE_NATIVE ||
                     (type_load(field->owner, LOAD_FULL, &ignored) && type_has_finalizer(field->owner)));
}

static void check_loaded(Importer *im, IrInst *load)
{
    const IrInst *base = load->inputs[0];
    if (!may_be_in_heap(im, base))
        return;
    if ((load->access == TY_I64 || load->access == TY_I32) && base->type != TY_I64 && may_load_handle(im))
        HOOK(im, load_handle, accessed_address(im, load, 0), load);
    if (load->access == TY_I64 && instrument_source(im).opcode != IL_CALLVIRT)
        HOOK(im, load_word, load);
    else if (load->access == TY_REF && is_indirect(im, base))
        HOOK(im, use_reference, load);
}

static void check_retyped(Importer *im, IrInst *retyped)
{
    IrType from = retyped->inputs[0]->type;
    if (instrument_source(im).opcode == IL_SUB) /* only the distance between two byrefs is kept */
        return;
    if (from == TY_BYREF && retyped->type == TY_I64)
        HOOK(im, make_pointer, retyped);
    else if (from != TY_BYREF)
        check_reinterpretation(im, retyped, from == TY_REF, retyped->type == TY_REF);
}

static void check_byref_arithmetic(Importer *im, IrInst *result)
{
    IlOpcode opcode = instrument_source(im).opcode;
    bool is_programs_own = opcode == IL_CALL || opcode == IL_ADD || opcode == IL_SUB;
    if (result->type != TY_BYREF || !is_programs_own)
        return;
    IrInst *from = result->inputs[0];
    if (from->type == TY_REF)
        from = build_address(im, place_in(from, OBJECT_DATA_OFFSET));
    HOOK(im, move_byref, from, result);
}

static void check_after(Importer *im, IrInst *inst)
{
    switch (inst->op) {
    case IR_LOAD:
        check_loaded(im, inst);
        break;
    case IR_LOAD_LOCAL:
        check_reinterpretation(im, inst, accesses_reference_slot(inst), inst->access == TY_REF);
        break;
    case IR_STORE_LOCAL:
        if (inst->local->flags & LOCAL_PINNED)
            HOOK(im, after_unpin, NULL);
        break;
    case IR_RETYPE:
        check_retyped(im, inst);
        break;
    case IR_ADD:
    case IR_SUB:
    case IR_ADDRESS:
        check_byref_arithmetic(im, inst);
        break;
    default:
        break;
    }
}

/* Returns what followed it. */
static IrInst *put_back(Importer *im, IrInst *inst)
{
    IrInst *next = inst->next;
    ir_insert(im->block, NULL, inst);
    return next;
}

static void instrument_block(Importer *im, IrBlock *block)
{
    IrInst *next = block->first;
    block->first = NULL;
    block->last = NULL;
    im->block = block;
    while (next) {
        IrInst *inst = next;
        im->unit->offset = inst->il_offset;
        check_before(im, inst);
        next = put_back(im, inst);
        IrInst *result = next && next->op == IR_RESULT ? next : NULL;
        while (next && next->op == IR_RESULT)
            next = put_back(im, next);
        if (inst->op == IR_CALL)
            instrument_after_call(im, inst, result);
        else
            check_after(im, inst);
    }
}

bool instrument_method(const JitRequest *request, IrFunction *function, Error *err)
{
    Unit unit = {.method = request->method, .body = request->method};
    Importer im = {.arena = function->arena, .request = request, .function = function, .err = err, .unit = &unit};
    if (!method_body(unit.body, im.arena, &unit.il, err))
        return false;
    IR_EACH_BLOCK(function, block)
        instrument_block(&im, block);
    shorten_lifetimes(function);
    return !im.failed;
}
