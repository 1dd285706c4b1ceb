/* jit/regalloc/codegen.h: what the register allocators and a target's emitter share while one function is compiled:
 * where each value is, the frame, the order of the blocks and the tables of abi/code.h.
 * A frame holds, downwards from the frame pointer: the locals that the prolog clears, the other locals, the saved
 * stack pointer if there is one, and the spill slots. */
#pragma once

#include "base/options.h"
#include "jit/ir/ir.h"

/* A register's number, LOCATION_FOLDED, or the negative frame offset of a spill slot. */
typedef int32_t Location;

/* Bit n is register n. General registers keep their hardware numbers. */
typedef uint64_t RegisterSet;

enum {
    /* The value is kept nowhere, and each user computes it. As a result: there is none. */
    LOCATION_FOLDED = 64,
    STACK_ALIGNMENT = 16,
    SPILL_SLOT_SIZE = 8, /* the least */
    SLOT_SIZE_COUNT = 4,
};

typedef enum RegisterClass { CLASS_INTEGER, CLASS_VECTOR, CLASS_MASK, CLASS_COUNT } RegisterClass;

typedef struct Journal Journal;

typedef struct Codegen {
    IrFunction *function;
    Arena *arena;
    Location *locations;  /* by value id; right for the inputs of the instruction being emitted */
    Safepoint live;       /* the pointers that outlive that instruction, if it is a safepoint */
    Journal *journal;     /* or null */
    RegisterSet withheld; /* by --jit-stress: given to no value that does not arrive in one */

    uint32_t frame_size; /* so far; not yet aligned */
    uint32_t zeroed_size;
    int32_t stack_pointer_offset;

    uint32_t *aliases;  /* by block id: the block that a jump to it may go to instead, or itself */
    IrBlockList layout; /* the blocks that get code */

    uint32_t fixed_slot_count;
    VECTOR(FrameSlot) slots;
    VECTOR(Safepoint) safepoints;
    VECTOR(HandlerRange) ranges;
    VECTOR(Position) positions;
} Codegen;

static inline bool location_is_register(Location location)
{
    return (uint32_t)location < ALL_REGISTER_COUNT;
}

static inline RegisterSet register_bit(Location reg)
{
    return (RegisterSet)1 << reg;
}

static inline Location first_register(RegisterSet set)
{
    return __builtin_ctzll(set);
}

static inline RegisterClass register_class(IrType type)
{
    return type == TY_MASK ? CLASS_MASK : (RegisterClass)ir_is_float_or_vector(type);
}

/* Which size of spill slot a value needs: SPILL_SLOT_SIZE shifted left by this. */
static inline unsigned slot_size_index(IrType type)
{
    return (unsigned)__builtin_ctz(MAX(ir_type_size(type) / SPILL_SLOT_SIZE, 1u));
}

/* These are cheaper to compute again than to keep, so they have no location; but instruction selection may give one
 * to a vector constant. */
static inline bool is_rematerialized(const IrInst *value)
{
    return value->op == IR_CONST || value->op == IR_VECTOR_CONST || value->op == IR_LOCAL_ADDRESS ||
           value->op == IR_THREAD || value->op == IR_FRAME;
}

/* Whether the value is in a fixed register already when control reaches its instruction. */
static inline bool is_arrival(const IrInst *value)
{
    return value->op == IR_RESULT || value->op == IR_CAUGHT ||
           (value->op == IR_PARAM && value->location.place != PLACE_STACK);
}

static inline bool is_safepoint(const IrInst *inst)
{
    return ir_op_info[inst->op].effects & FX_SAFEPOINT && !(inst->op == IR_CALL && inst->call->kind == CALL_LEAF);
}

/* Where an input of an IR_RETURN goes. */
static inline IrLocation returned_location(const IrInst *inst, uint32_t index)
{
    bool is_float = ir_is_float_or_vector(inst->inputs[index]->type);
    IrLocation location = {is_float ? PLACE_FLOAT : PLACE_INTEGER, 0};
    for (uint32_t i = 0; i < index; i++)
        location.index += ir_is_float_or_vector(inst->inputs[i]->type) == is_float;
    return location;
}

/* A sample may land anywhere, and has to find the inlined method, or for a profile the line. */
static inline bool codegen_wants_position(const Codegen *gen, const IrInst *inst)
{
    const Position *last = gen->positions.count ? &gen->positions.items[gen->positions.count - 1] : NULL;
    return UNLIKELY(options.is_profiling) || inst->inline_frame != (last ? last->inline_frame : 0);
}

/* Places the locals and lists their pointer slots. Fails if they are too large. */
MUST_USE bool codegen_open(Codegen *gen, IrFunction *function, Error *err);

/* A vector's slot is aligned as the stack is. */
Location codegen_new_slot(Codegen *gen, IrType type);
void codegen_reserve_stack_pointer(Codegen *gen);

/* Sends jumps past a block that does nothing but jump, if it can be done without. */
void codegen_skip_block(Codegen *gen, const IrBlock *block);
/* Fills `layout` and makes `aliases` final. */
void codegen_order_blocks(Codegen *gen);

/* Adds a REF or BYREF in a register to `live`. */
void codegen_report_register(Codegen *gen, Location reg, IrType type);
/* Sets the slots of `live`. The first `unchanged` are as they were last time, which often lets the two share a run. */
void codegen_report_slots(Codegen *gen, const FrameSlot *slots, uint32_t count, uint32_t unchanged);

static inline FrameSlot traced_slot(Location slot, IrType type)
{
    return frame_slot(slot, type == TY_REF ? SLOT_REFERENCE : SLOT_BYREF);
}

/* Each of these is called with ascending offsets. */
void codegen_note_position(Codegen *gen, uint32_t offset, const IrInst *inst);
void codegen_note_safepoint(Codegen *gen, uint32_t offset, Safepoint live);
void codegen_note_range(Codegen *gen, uint32_t offset, const IrBlock *block);
bool codegen_starts_range(const Codegen *gen, const IrBlock *block);

/* Forgets what emission has noted, so that it can start again. */
void codegen_rewind(Codegen *gen);

/* Fills all of `code` that is the same for every target. `block_offsets` is indexed by block id. */
void codegen_describe(const Codegen *gen, const uint32_t *block_offsets, Code *code);
