/* jit/arm64/emitter.h: turns allocated IR into arm64 code, for both tiers. Private to this folder.
 * The scratch registers are never allocated. Forming an address destroys at most FIRST_SCRATCH, THIRD_SCRATCH and LR,
 * so a sequence can hold a value in SECOND_SCRATCH meanwhile. Loading an input destroys only LR and the register that
 * it goes to, and keeps the flags. A result may share its register
 * with an input, so it is written only once the inputs have been read.
 * The code is laid out as: prolog, blocks, slow paths, veneers, and if there are vector constants a udf and those. */
#pragma once

#include "jit/arm64/assembler.h"
#include "jit/regalloc/slow_paths.h"
#include "jit/regalloc/target.h"

#define THREAD_REGISTER X28
#define FIRST_SCRATCH X16
#define SECOND_SCRATCH X17
#define THIRD_SCRATCH X14
#define CELL_REGISTER X15 /* a fourth scratch register, outside calls */
#define HELPER_REGISTER X15
#define FLOAT_SCRATCH V24 /* and so are all up to V31 */
#define SECOND_FLOAT_SCRATCH V25
#define THIRD_FLOAT_SCRATCH V26
#define GOVERNING_SCRATCH P7 /* most instructions can be governed only by p0 to p7 */
#define PREDICATE_SCRATCH P8 /* and so are all up to P15 */

#define THREAD_FIELD(field) arm64_memory(THREAD_REGISTER, offsetof(Mutator, field))

enum { STACK_PAGE_SIZE = 4096, VECTOR_SIZE = 16 };

typedef struct PoolVector {
    const uint8_t *bytes;
    Label label;
} PoolVector;

typedef struct Emitter {
    Codegen gen;
    Assembler code; /* a block's label is its id */
    const IrBlock *block;
    const IrBlock *next_block;
    bool is_frame_final;          /* the frame's size was known before the prolog */
    uint32_t frame_allocation;    /* if not, the index of the instruction to patch */
    uint32_t prolog_size;         /* as in Code */
    uint32_t stack_depth;         /* how far the stack pointer is below the frame pointer; 0 if that is not known */
    uint32_t last_return_address; /* as an offset */
    Label veneers[HELPER_COUNT];  /* each jumps through its helper's slot; 0 until needed */
    RegisterSet used_predicates;  /* the allocatable ones that the code so far has written */
    uint32_t governing_constant;  /* what GOVERNING_SCRATCH is known to hold, or 0 */
    SlowPaths slow_paths;
    VECTOR(PoolVector) vectors;
} Emitter;

static inline Location location_of(const Emitter *emitter, const IrInst *value)
{
    return emitter->gen.locations[value->id];
}

static inline unsigned size_of(const IrInst *value)
{
    return ir_type_size(value->type);
}

/* Whether selection has left the instruction to its user. */
static inline bool is_folded(const Emitter *emitter, const IrInst *value, IrOp op)
{
    return value->op == op && location_of(emitter, value) == LOCATION_FOLDED;
}

/* Of an integer constant. */
static inline int64_t constant_of(const IrInst *value)
{
    return value->type == TY_I32 ? (int32_t)value->integer : value->integer;
}

static inline void emit_position(Emitter *emitter, const IrInst *inst)
{
    codegen_note_position(&emitter->gen, arm64_offset(&emitter->code), inst);
}

/* operands.c. A function that takes a `scratch` register uses it if the value is not in a register. */
Register emit_in_register(Emitter *emitter, const IrInst *value, Register scratch);
Register emit_in_register_or_zero(Emitter *emitter, const IrInst *value, Register scratch); /* may give ZR */
/* The nth input, with the nth scratch register of its class. */
Register emit_input(Emitter *emitter, const IrInst *inst, unsigned index);
void emit_into(Emitter *emitter, Register reg, const IrInst *value);
void emit_move(Emitter *emitter, IrType type, Register to, Register from);
void emit_extension(Emitter *emitter, Register to, IrType type, IrType access, Register from);
void emit_load_from(Emitter *emitter, Register reg, IrType access, Memory from);
void emit_store_to(Emitter *emitter, Memory to, IrType access, Register reg);
void emit_store(Emitter *emitter, Memory to, IrType access, const IrInst *value); /* may destroy SECOND_SCRATCH */
Memory frame_memory(const Emitter *emitter, int64_t offset);
Memory emit_pointee(Emitter *emitter, const IrInst *base, int64_t offset, Register scratch);
/* The memory that an instruction names. If the access may fault, this notes its position. It has an index only if
 * that suits an access of `size` bytes, so none if `size` is 0. */
Memory emit_access(Emitter *emitter, const IrInst *inst, unsigned size);
/* For memory that has no index. */
Register emit_address_of(Emitter *emitter, Memory memory, Register scratch);

/* Each of these emits the operations of ops.def that emit.c gives it. */
typedef void EmitFunction(Emitter *emitter, const IrInst *inst, Register result);

/* arithmetic.c */
EmitFunction emit_binary, emit_multiply, emit_checked_sum, emit_checked_product, emit_divide, emit_shift, emit_unary,
    emit_extend, emit_copy_of_input, emit_conversion;
/* `insn` is one that arm64_arithmetic_constant or arm64_logical_constant takes. */
void emit_operation(Emitter *emitter, Arm64Insn insn, Register result, const IrInst *left, const IrInst *right);

/* control.c */
EmitFunction emit_compare, emit_select, emit_check, emit_bounds_check, emit_jump, emit_branch, emit_switch,
    emit_unreachable;

/* memory.c */
EmitFunction emit_load, emit_store_instruction, emit_address, emit_null_check, emit_barrier, emit_copy, emit_zero;
/* The memory has no index. Both destroy the first three scratch registers. `from` is not based on FIRST_SCRATCH, nor
 * `to` on SECOND_SCRATCH. */
void emit_block_copy(Emitter *emitter, Memory to, Memory from, uint32_t size);
void emit_block_zero(Emitter *emitter, Memory to, uint32_t size);

/* ordering.c */
EmitFunction emit_ordered_load, emit_ordered_store, emit_exchange, emit_compare_exchange, emit_fence;
bool store_needs_order(const IrInst *store);
bool block_needs_order(const IrInst *copy_or_zero);
void emit_load_acquire(Emitter *emitter, Register reg, unsigned size, Register address);
void emit_store_release(Emitter *emitter, Register address, unsigned size, Register reg);

/* machine.c */
EmitFunction emit_machine;
uint32_t machine_overwritten_input(const IrInst *inst);
/* For a test of masks: sets the flags, and returns what they say if its answer is yes. */
Arm64Condition emit_mask_test(Emitter *emitter, const IrInst *inst);

/* predicates.c. Whatever else writes a predicate register must note that. */
void note_predicate_written(Emitter *emitter, Register reg);
void emit_predicate_constant(Emitter *emitter, Register to, uint32_t bits);
void emit_predicate_and(Emitter *emitter, Register to, Register left, Register right);
void emit_predicate_load(Emitter *emitter, Register to, Memory from); /* these two may destroy LR */
void emit_predicate_store(Emitter *emitter, Memory to, Register from);
/* Around a call of a preserving helper, once the blocks have been emitted. The stubs leave the predicates to this,
 * because the kernel makes a thread pay for SVE's state once it has used one of its instructions. */
void emit_predicates_push(Emitter *emitter);
void emit_predicates_pop(Emitter *emitter);

/* vectors.c */
EmitFunction emit_vector_constant, emit_part, emit_with_part;
void emit_vector_pool(Emitter *emitter);

/* frames.c */
EmitFunction emit_return, emit_end_filter, emit_stack_allocate;
void emit_prolog(Emitter *emitter);
void emit_link(Emitter *emitter); /* how a method or a filter starts */
void emit_final_frame_size(Emitter *emitter);
void emit_stack_growth(Emitter *emitter, uint32_t size); /* may destroy FIRST_SCRATCH */
void emit_leave(Emitter *emitter);

/* calls.c */
EmitFunction emit_call, emit_tail_call;
Register result_register(IrLocation location);
Register parameter_register(IrLocation location);
/* Notes the address after a call, and its safepoint. */
void emit_return_address(Emitter *emitter, Safepoint live);

/* slow_paths.c */
EmitFunction emit_poll, emit_new_object, emit_new_array, emit_class_init, emit_ensure, emit_count;
void emit_throw_if(Emitter *emitter, Jump jump, const IrInst *inst, ErrorKind kind);
void emit_native_return_poll(Emitter *emitter, const IrInst *call);
/* Where to call or jump to reach a helper. That destroys SECOND_SCRATCH. */
Label veneer_of(Emitter *emitter, Helper helper);
void emit_load_slot(Emitter *emitter, Register reg, const void *slot);
void emit_slow_paths(Emitter *emitter);

/* emit.c */
void emit_range(Emitter *emitter, const IrBlock *block);

/* select.c. Returns, by value id, the instructions that get no code of their own: their users fold them in. */
const bool *select_instructions(Codegen *gen);
