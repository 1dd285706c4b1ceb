/* .NET's memory model on a processor that reorders plain accesses. Emulation on x86-64 cannot show a mistake here, so
 * each case has its argument, and tests/jit/arm64 checks the instructions.
 *
 *  - A volatile read acquires and a volatile write releases. .NET lets a later read pass a volatile write, so the
 *    weaker ldapr will do. Those instructions take only general registers; other accesses get a fence instead.
 *  - Storing a reference publishes its object: whoever loads the reference must find the header, and the fields as
 *    they were before the store. So such a store releases, and a block that holds references is fenced first. Null
 *    publishes nothing, and no other thread may use a frame. The reader needs nothing: its loads from the object take
 *    their address from the reference, and the processor keeps that order.
 *  - The concurrent marker is such a reader. A card is marked by a plain store, which may be seen before the
 *    reference is; but cards are read and cleaned only in a pause, and stopping a thread orders all its stores.
 *  - An interlocked operation is a full fence. The single instructions of CPU_ATOMICS are, when they both acquire and
 *    release. An exclusive pair is not, since a later load may pass its store, so a fence follows it. A comparison
 *    that fails stores nothing, and then only acquires, as in CoreCLR.
 *  - What generated code loads lazily (a cell's code, a dispatch entry, a literal, a block of statics) is published by
 *    a releasing store in C, and reached by a dependent address. The flag of a class's initialisation is the exception,
 *    since the statics do not depend on it: slow_paths.c acquires it. Code that omits the test was compiled after the
 *    initialisation, and os/code_memory.h has fenced every thread since.
 *  - calls.c argues the changes between managed and native mode. */
#include "jit/arm64/emitter.h"

#include "os/cpu.h"

static bool is_in_frame(const IrInst *base)
{
    return base->op == IR_LOCAL_ADDRESS || (base->op == IR_PARAM && base->location.place == PLACE_RETURN_BUFFER);
}

bool store_needs_order(const IrInst *store)
{
    const IrInst *value = store->inputs[0];
    if (store->flags & IR_VOLATILE)
        return true;
    return store->op == IR_STORE && store->access == TY_REF && !(value->op == IR_CONST && !value->integer) &&
           !is_in_frame(store->inputs[1]);
}

bool block_needs_order(const IrInst *copy_or_zero)
{
    return copy_or_zero->flags & IR_VOLATILE ||
           (copy_or_zero->op == IR_COPY && copy_or_zero->shape->pointer_count && !is_in_frame(copy_or_zero->inputs[0]));
}

static void put_atomic(Emitter *emitter, Arm64Insn insn, unsigned size, Register reg, Register address, Register other)
{
    arm64_put(&emitter->code, insn, field_atomic_size(size) | field_registers(reg, address, other));
}

void emit_load_acquire(Emitter *emitter, Register reg, unsigned size, Register address)
{
    put_atomic(emitter, cpu_has(CPU_RCPC) ? A64_LDAPR : A64_LDAR, size, reg, address, X0);
}

void emit_store_release(Emitter *emitter, Register address, unsigned size, Register reg)
{
    put_atomic(emitter, A64_STLR, size, reg, address, X0);
}

void emit_ordered_load(Emitter *emitter, const IrInst *inst, Register result)
{
    Memory memory = emit_access(emitter, inst, 0);
    if (ir_is_float_or_vector(inst->access)) {
        emit_load_from(emitter, result, inst->access, memory);
        arm64_put(&emitter->code, A64_DMB_LOADS, 0);
        return;
    }
    emit_load_acquire(emitter, result, ir_type_size(inst->access), emit_address_of(emitter, memory, FIRST_SCRATCH));
    if (inst->access == TY_I8 || inst->access == TY_I16)
        emit_extension(emitter, result, inst->type, inst->access, result);
}

void emit_ordered_store(Emitter *emitter, const IrInst *inst, MAYBE_UNUSED Register result)
{
    Memory memory = emit_access(emitter, inst, 0);
    if (ir_is_float_or_vector(inst->access)) {
        arm64_put(&emitter->code, A64_DMB, 0);
        emit_store(emitter, memory, inst->access, inst->inputs[0]);
        return;
    }
    Register address = emit_address_of(emitter, memory, FIRST_SCRATCH);
    emit_store_release(emitter, address, ir_type_size(inst->access),
                       emit_in_register_or_zero(emitter, inst->inputs[0], SECOND_SCRATCH));
}

static Register atomic_address(Emitter *emitter, const IrInst *inst)
{
    if (inst->flags & IR_MAY_MISALIGN)
        emit_position(emitter, inst);
    return emit_address_of(emitter, emit_pointee(emitter, inst->inputs[1], inst->offset, FIRST_SCRATCH), FIRST_SCRATCH);
}

static void store_or_retry(Emitter *emitter, Register address, unsigned size, Register value, uint32_t loop)
{
    put_atomic(emitter, A64_STLXR, size, value, address, LR);
    arm64_jump_back(&emitter->code, jump_opposite(jump_if_zero(LR, 4)), loop);
}

void emit_exchange(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    unsigned size = ir_type_size(inst->access);
    Register address = atomic_address(emitter, inst);
    Register value = emit_in_register(emitter, inst->inputs[0], SECOND_SCRATCH);
    if (cpu_has(CPU_ATOMICS)) {
        put_atomic(emitter, inst->op == IR_EXCHANGE ? A64_SWPAL : A64_LDADDAL, size, THIRD_SCRATCH, address, value);
    } else {
        uint32_t loop = arm64_offset(code);
        put_atomic(emitter, A64_LDAXR, size, THIRD_SCRATCH, address, X0);
        if (inst->op == IR_FETCH_ADD)
            arm64_op(code, A64_ADD, size, CELL_REGISTER, THIRD_SCRATCH, value);
        store_or_retry(emitter, address, size, inst->op == IR_FETCH_ADD ? CELL_REGISTER : value, loop);
        arm64_put(code, A64_DMB, 0);
    }
    emit_extension(emitter, result, inst->type, inst->access, THIRD_SCRATCH);
}

void emit_compare_exchange(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    unsigned size = ir_type_size(inst->access);
    Register address = atomic_address(emitter, inst);
    Register value = emit_in_register(emitter, inst->inputs[0], SECOND_SCRATCH);
    if (cpu_has(CPU_ATOMICS)) {
        emit_into(emitter, THIRD_SCRATCH, inst->inputs[2]);
        put_atomic(emitter, A64_CASAL, size, value, address, THIRD_SCRATCH);
    } else {
        Register expected = emit_in_register(emitter, inst->inputs[2], CELL_REGISTER);
        uint32_t narrowing = field_extension((Extension)__builtin_ctz(size), 0);
        uint32_t loop = arm64_offset(code);
        put_atomic(emitter, A64_LDAXR, size, THIRD_SCRATCH, address, X0);
        arm64_put(code, A64_SUBS_EXTENDED,
                  field_width(size) | field_registers(ZR, THIRD_SCRATCH, expected) | narrowing);
        uint32_t differs = arm64_skip(code, jump_if(CC_NOT_EQUAL));
        store_or_retry(emitter, address, size, value, loop);
        arm64_land(code, differs);
        arm64_put(code, A64_DMB, 0);
    }
    emit_extension(emitter, result, inst->type, inst->access, THIRD_SCRATCH);
}

/* Volatile.WriteBarrier orders earlier reads too, which no weaker fence does. */
void emit_fence(Emitter *emitter, MAYBE_UNUSED const IrInst *inst, MAYBE_UNUSED Register result)
{
    arm64_put(&emitter->code, A64_DMB, 0);
}
