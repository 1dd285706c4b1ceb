#include "jit/regalloc/baseline.h"

#include "jit/regalloc/target.h"

typedef VECTOR(Location) SlotPool;

typedef struct Allocator {
    Codegen *gen;
    const IrInst **last_users; /* by value id; null once the value is dead */
    RegisterSet occupied;
    const IrInst *occupants[ALL_REGISTER_COUNT];
    SlotPool *free_slots;         /* the pools of the current block, one for each size */
    VECTOR(const IrInst *) dying; /* values whose slots the current instruction still reads */
    VECTOR(FrameSlot) pointers;   /* the slots that hold pointers, oldest first */
    uint32_t unchanged_pointers;  /* how many lead the list as they did at the last safepoint */
} Allocator;

static bool needs_code(const IrInst *inst, const IrInst **last_users)
{
    return last_users[inst->id] || !ir_is_removable(inst);
}

/* Until a value is defined, its location is the register that its last user would like. */
static void find_last_uses(Codegen *gen, const IrBlock *block, const IrInst **last_users)
{
    IR_EACH_INST_REVERSE(block, inst) {
        if (!inst->input_count || !needs_code(inst, last_users))
            continue;
        bool has_preferences = ir_op_info[inst->op].effects & FX_CALL;
        for (uint32_t i = 0; i < inst->input_count; i++) {
            uint32_t id = inst->inputs[i]->id;
            if (last_users[id])
                continue;
            last_users[id] = inst;
            gen->locations[id] = has_preferences ? target_preferred_input(inst, i) : LOCATION_FOLDED;
        }
        if (inst->op == IR_STACK_ALLOCATE)
            codegen_reserve_stack_pointer(gen);
    }
}

const IrInst **baseline_prepare(Codegen *gen)
{
    const IrInst **last_users = ARENA_ARRAY(gen->arena, const IrInst *, gen->function->inst_count);
    IR_EACH_BLOCK(gen->function, block) {
        if (block->first->op == IR_JUMP)
            codegen_skip_block(gen, block);
        else
            find_last_uses(gen, block, last_users);
    }
    codegen_order_blocks(gen);
    return last_users;
}

static void spill(Allocator *allocator, Location reg)
{
    Codegen *gen = allocator->gen;
    const IrInst *value = allocator->occupants[reg];
    SlotPool *pool = &allocator->free_slots[slot_size_index(value->type)];
    Location slot = pool->count ? VECTOR_POP(pool) : codegen_new_slot(gen, value->type);
    target_move(gen, slot, reg, value);
    gen->locations[value->id] = slot;
    allocator->occupied &= ~register_bit(reg);
    if (ir_is_traced(value->type))
        VECTOR_PUSH(gen->arena, &allocator->pointers, traced_slot(slot, value->type));
}

/* IL is a stack code, so the slot is nearly always among the newest. */
static void forget_pointer(Allocator *allocator, Location slot)
{
    FrameSlot *pointers = allocator->pointers.items;
    uint32_t index = allocator->pointers.count - 1;
    while (frame_slot_offset(pointers[index]) != slot)
        index--;
    pointers[index] = VECTOR_POP(&allocator->pointers);
    allocator->unchanged_pointers = MIN(allocator->unchanged_pointers, index);
}

static void release_inputs(Allocator *allocator, const IrInst *inst)
{
    for (uint32_t i = inst->input_count; i-- > 0;) {
        const IrInst *input = inst->inputs[i];
        if (allocator->last_users[input->id] != inst)
            continue;
        allocator->last_users[input->id] = NULL;
        Location location = allocator->gen->locations[input->id];
        if (location_is_register(location)) {
            allocator->occupied &= ~register_bit(location);
        } else if (location != LOCATION_FOLDED) {
            VECTOR_PUSH(allocator->gen->arena, &allocator->dying, input);
            if (ir_is_traced(input->type))
                forget_pointer(allocator, location);
        }
    }
}

/* The oldest value is deepest in the IL stack, so it is the last to be needed. */
static Location evict_oldest(Allocator *allocator, RegisterSet class)
{
    Location oldest = first_register(class);
    for (RegisterSet rest = class; rest; rest &= rest - 1) {
        if (allocator->occupants[first_register(rest)]->id < allocator->occupants[oldest]->id)
            oldest = first_register(rest);
    }
    spill(allocator, oldest);
    return oldest;
}

static Location choose_register(Allocator *allocator, const IrInst *inst)
{
    const Location *locations = allocator->gen->locations;
    RegisterSet class = target_class(allocator->gen, inst->type, false);
    RegisterSet available = class & ~allocator->occupied;
    if (UNLIKELY(!available))
        return evict_oldest(allocator, class);
    Location wanted = locations[inst->id];
    if (wanted == LOCATION_FOLDED && inst->input_count)
        wanted = locations[inst->inputs[0]->id];
    return location_is_register(wanted) && available & register_bit(wanted) ? wanted : first_register(available);
}

static void define(Allocator *allocator, const IrInst *value, Location reg)
{
    if (!allocator->last_users[value->id])
        return;
    allocator->gen->locations[value->id] = reg;
    allocator->occupants[reg] = value;
    allocator->occupied |= register_bit(reg);
}

static void report_pointers(Allocator *allocator)
{
    Codegen *gen = allocator->gen;
    gen->live.reference_registers = 0;
    gen->live.byref_registers = 0;
    for (RegisterSet rest = allocator->occupied; rest; rest &= rest - 1) {
        IrType type = allocator->occupants[first_register(rest)]->type;
        if (ir_is_traced(type))
            codegen_report_register(gen, first_register(rest), type);
    }
    codegen_report_slots(gen, allocator->pointers.items, allocator->pointers.count, allocator->unchanged_pointers);
    allocator->unchanged_pointers = allocator->pointers.count;
}

static void emit_instruction(Allocator *allocator, const IrInst *inst)
{
    release_inputs(allocator, inst);
    if (allocator->occupied) {
        for (RegisterSet rest = allocator->occupied & target_destroyed(inst); rest; rest &= rest - 1)
            spill(allocator, first_register(rest));
    }
    Location result = inst->type == TY_VOID ? LOCATION_FOLDED : choose_register(allocator, inst);
    if (is_safepoint(inst))
        report_pointers(allocator);
    target_emit(allocator->gen, inst, result);
    if (result != LOCATION_FOLDED)
        define(allocator, inst, result);
    while (allocator->dying.count) {
        const IrInst *dead = VECTOR_POP(&allocator->dying);
        VECTOR_PUSH(allocator->gen->arena, &allocator->free_slots[slot_size_index(dead->type)],
                    allocator->gen->locations[dead->id]);
    }
}

static void emit_block(Allocator *allocator, const IrBlock *block)
{
    IR_EACH_INST(block, inst) {
        if (is_rematerialized(inst)) {
            allocator->gen->locations[inst->id] = LOCATION_FOLDED;
        } else if (is_arrival(inst)) {
            Location reg = target_preferred_result(inst);
            ASSERT(!(allocator->occupied & register_bit(reg)));
            define(allocator, inst, reg);
        } else if (needs_code(inst, allocator->last_users)) {
            emit_instruction(allocator, inst);
        }
    }
    /* Only a value that is used in another block can be left over. */
    ASSERT(!allocator->occupied && !allocator->pointers.count);
}

void baseline_emit(Codegen *gen, const IrInst **last_users)
{
    Allocator allocator = {.gen = gen, .last_users = last_users};
    SlotPool body_slots[SLOT_SIZE_COUNT] = {0};
    SlotPool filter_slots[SLOT_SIZE_COUNT] = {0};
    for (uint32_t i = 0; i < gen->layout.count; i++) {
        const IrBlock *block = gen->layout.items[i];
        allocator.free_slots = block->flags & BLOCK_IN_FILTER ? filter_slots : body_slots;
        target_begin_block(gen, i, false);
        emit_block(&allocator, block);
    }
}
