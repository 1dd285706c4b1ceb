#include "jit/regalloc/codegen.h"

#include "jit/regalloc/target.h"
#include "jit/stress.h"

enum { MAX_LOCALS_SIZE = 1 << 30 };

static bool starts_cleared(const IrLocal *local)
{
    return local->flags & LOCAL_ZEROED || local->shape->pointer_count;
}

static size_t place_locals(const IrFunction *function, bool cleared, size_t size)
{
    VECTOR_EACH(at, &function->locals) {
        IrLocal *local = *at;
        if (local->flags & LOCAL_INCOMING || starts_cleared(local) != cleared)
            continue;
        size_t alignment = local->shape->alignment > SPILL_SLOT_SIZE ? STACK_ALIGNMENT : SPILL_SLOT_SIZE;
        size = align_up(size + MAX(local->shape->size, 1u), alignment);
        local->frame_offset = (int32_t)-size;
    }
    return size;
}

static void list_fixed_slots(Codegen *gen)
{
    VECTOR_EACH(at, &gen->function->locals) {
        const IrLocal *local = *at;
        int32_t pinning = local->flags & LOCAL_PINNED ? SLOT_PINNED_REFERENCE - SLOT_REFERENCE : 0;
        for (uint32_t i = 0; i < local->shape->pointer_count; i++)
            VECTOR_PUSH(gen->arena, &gen->slots, local->frame_offset + local->shape->pointers[i] + pinning);
    }
    gen->fixed_slot_count = gen->slots.count;
}

/* Loading a parameter from the stack takes a register, so it must wait until the others have claimed theirs. */
static void delay_stack_parameters(IrBlock *entry)
{
    IrInst *first_delayed = NULL;
    IR_EACH_INST(entry, inst) {
        if (inst->op != IR_PARAM)
            break;
        if (!is_arrival(inst)) {
            first_delayed = first_delayed ? first_delayed : inst;
        } else if (first_delayed) {
            ir_remove(inst);
            ir_insert(entry, first_delayed, inst);
        }
    }
}

/* Leaves at least one register of the class. */
static RegisterSet withhold(IrFunction *function, RegisterSet class)
{
    RegisterSet kept = 0;
    for (uint32_t draws = 1u << jit_stress_draw(&function->stress, 6); class && draws > 0;) {
        RegisterSet drawn = class & register_bit((Location)jit_stress_draw(&function->stress, ALL_REGISTER_COUNT));
        kept |= drawn;
        draws -= drawn != 0;
    }
    return class & ~kept;
}

bool codegen_open(Codegen *gen, IrFunction *function, Error *err)
{
    size_t zeroed_size = place_locals(function, true, 0);
    size_t size = place_locals(function, false, zeroed_size);
    if (size > MAX_LOCALS_SIZE)
        return error_set(err, ERR_INVALID_PROGRAM, "The method's local variables need %zu bytes of stack.", size);
    *gen = (Codegen){
        .function = function,
        .arena = function->arena,
        .locations = ARENA_ARRAY(function->arena, Location, function->inst_count),
        .frame_size = (uint32_t)size,
        .zeroed_size = (uint32_t)zeroed_size,
        .aliases = ARENA_ARRAY(function->arena, uint32_t, function->block_count),
    };
    for (uint32_t id = 0; id < function->block_count; id++)
        gen->aliases[id] = id;
    if (function->stress) {
        for (RegisterClass class = 0; class < CLASS_COUNT; class ++)
            gen->withheld |= withhold(function, target_registers.classes[class]);
        gen->withheld |= withhold(function, target_registers.further);
    }
    list_fixed_slots(gen);
    delay_stack_parameters(function->blocks.items[0]);
    return true;
}

Location codegen_new_slot(Codegen *gen, IrType type)
{
    uint32_t size = SPILL_SLOT_SIZE << slot_size_index(type);
    gen->frame_size = (uint32_t)align_up(gen->frame_size + size, MIN(size, (uint32_t)STACK_ALIGNMENT));
    return -(Location)gen->frame_size;
}

void codegen_reserve_stack_pointer(Codegen *gen)
{
    if (!gen->stack_pointer_offset)
        gen->stack_pointer_offset = codegen_new_slot(gen, TY_I64);
}

static uint32_t final_alias(uint32_t *aliases, uint32_t id)
{
    while (aliases[id] != id) {
        aliases[id] = aliases[aliases[id]];
        id = aliases[id];
    }
    return id;
}

void codegen_skip_block(Codegen *gen, const IrBlock *block)
{
    bool is_root = block == gen->function->blocks.items[0] || block->flags & (BLOCK_HANDLER_ENTRY | BLOCK_FILTER_ENTRY);
    /* The last block of an endless loop of jumps becomes its own alias, and so stays. */
    if (!is_root)
        gen->aliases[block->id] = final_alias(gen->aliases, block->successors.items[0]->id);
}

void codegen_order_blocks(Codegen *gen)
{
    gen->layout.capacity = gen->function->blocks.count;
    gen->layout.items = ARENA_ARRAY(gen->arena, IrBlock *, gen->layout.capacity);
    IR_EACH_BLOCK(gen->function, block) {
        gen->aliases[block->id] = final_alias(gen->aliases, block->id);
        if (gen->aliases[block->id] == block->id)
            gen->layout.items[gen->layout.count++] = block;
    }
}

void codegen_report_register(Codegen *gen, Location reg, IrType type)
{
    if (type == TY_REF)
        gen->live.reference_registers |= (RegisterMask)register_bit(reg);
    else
        gen->live.byref_registers |= (RegisterMask)register_bit(reg);
}

void codegen_report_slots(Codegen *gen, const FrameSlot *slots, uint32_t count, uint32_t unchanged)
{
    if (count > unchanged && gen->live.first_slot + unchanged != gen->slots.count) {
        gen->live.first_slot = gen->slots.count;
        unchanged = 0;
    }
    for (uint32_t i = unchanged; i < count; i++)
        VECTOR_PUSH(gen->arena, &gen->slots, slots[i]);
    gen->live.slot_count = count;
}

void codegen_note_position(Codegen *gen, uint32_t offset, const IrInst *inst)
{
    Position position = {offset, inst->il_offset, inst->inline_frame};
    if (gen->positions.count) {
        const Position *last = &gen->positions.items[gen->positions.count - 1];
        if (last->il_offset == position.il_offset && last->inline_frame == position.inline_frame)
            return;
        if (last->offset == offset)
            gen->positions.count--;
    }
    VECTOR_PUSH(gen->arena, &gen->positions, position);
}

void codegen_note_safepoint(Codegen *gen, uint32_t offset, Safepoint live)
{
    live.offset = offset;
    if (live.slot_count || live.reference_registers || live.byref_registers)
        VECTOR_PUSH(gen->arena, &gen->safepoints, live);
}

bool codegen_starts_range(const Codegen *gen, const IrBlock *block)
{
    HandlerRange last = {.handler = NO_HANDLER};
    if (gen->ranges.count)
        last = gen->ranges.items[gen->ranges.count - 1];
    return last.handler != block->handler || last.in_filter != ((block->flags & BLOCK_IN_FILTER) != 0);
}

void codegen_note_range(Codegen *gen, uint32_t offset, const IrBlock *block)
{
    if (gen->ranges.count && gen->ranges.items[gen->ranges.count - 1].offset == offset)
        gen->ranges.count--;
    if (codegen_starts_range(gen, block))
        VECTOR_PUSH(gen->arena, &gen->ranges, (HandlerRange){offset, block->handler, block->flags & BLOCK_IN_FILTER});
}

void codegen_rewind(Codegen *gen)
{
    gen->live = (Safepoint){0};
    gen->slots.count = gen->fixed_slot_count;
    gen->safepoints.count = 0;
    gen->ranges.count = 0;
    gen->positions.count = 0;
}

static const Handler *describe_handlers(const Codegen *gen, const uint32_t *block_offsets)
{
    Handler *handlers = ARENA_ARRAY(gen->arena, Handler, gen->function->handlers.count);
    Handler *next = handlers;
    VECTOR_EACH(handler, &gen->function->handlers) {
        *next++ = (Handler){
            .kind = (uint8_t)handler->kind,
            .outer = handler->outer,
            .entry = handler->entry ? block_offsets[handler->entry->id] : 0,
            .filter_entry = handler->entry && handler->filter_entry ? block_offsets[handler->filter_entry->id] : 0,
            .catch_type = handler->catch_type,
        };
    }
    return handlers;
}

void codegen_describe(const Codegen *gen, const uint32_t *block_offsets, Code *code)
{
    const IrFunction *function = gen->function;
    code->tier = (uint8_t)function->tier;
    code->frame_size = (uint32_t)align_up(gen->frame_size, STACK_ALIGNMENT);
    code->stack_pointer_offset = gen->stack_pointer_offset;
    code->fixed_slot_count = gen->fixed_slot_count;
    code->slot_count = gen->slots.count;
    code->slots = gen->slots.items;
    code->safepoint_count = gen->safepoints.count;
    code->safepoints = gen->safepoints.items;
    code->handler_count = function->handlers.count;
    code->handlers = describe_handlers(gen, block_offsets);
    code->range_count = gen->ranges.count;
    code->ranges = gen->ranges.items;
    code->inline_frame_count = function->inline_frames.count;
    code->inline_frames = function->inline_frames.items;
    code->position_count = gen->positions.count;
    code->positions = gen->positions.items;
}
