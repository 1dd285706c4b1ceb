/* jit/x64/emitter.h: turns allocated IR into x86-64 code, for both tiers. Private to this folder.
 * The scratch registers are never allocated. Forming an address destroys at most ADDRESS_SCRATCH and the flags, so a
 * sequence can hold a value in VALUE_SCRATCH meanwhile. A result may share its register with an input, so it is
 * written only once the inputs have been read.
 * The code is laid out as: prolog, blocks, slow paths, and if there is data a ud2, then jump tables and constants. */
#pragma once

#include "jit/regalloc/slow_paths.h"
#include "jit/regalloc/target.h"
#include "jit/x64/assembler.h"

#define THREAD_REGISTER R15
#define ADDRESS_SCRATCH R11
#define VALUE_SCRATCH R10
#define FLOAT_SCRATCH XMM15
#define SECOND_FLOAT_SCRATCH XMM14
#define MASK_SCRATCH K1
#define HELPER_REGISTER R11 /* a preserving helper's argument and result */
#define CELL_REGISTER R10

#define THREAD_FIELD(field) x64_memory(THREAD_REGISTER, offsetof(Mutator, field))

enum { STACK_PAGE_SIZE = 4096, VECTOR_SIZE = 16, PROLOG_LINK_SIZE = 4 };

typedef struct PoolConstant {
    uint64_t bits;
    X64Label label;
} PoolConstant;

typedef struct PoolVector {
    const IrInst *constant;
    X64Label label;
} PoolVector;

typedef struct JumpTable {
    const IrBlock *block;
    X64Label label;
} JumpTable;

typedef struct Emitter {
    Codegen gen;
    Assembler code; /* a block's label is its id */
    const IrBlock *block;
    const IrBlock *next_block;
    bool is_frame_final;          /* the frame's size was known before the prolog */
    uint32_t frame_allocation;    /* if not, the offset of the instruction to patch */
    uint32_t last_return_address; /* as an offset */
    X64Label raise;               /* 0 until a runtime call needs it */
    SlowPaths slow_paths;
    VECTOR(PoolConstant) constants;
    VECTOR(PoolVector) vectors;
    VECTOR(JumpTable) jump_tables;
} Emitter;

static inline Location location_of(const Emitter *emitter, const IrInst *value)
{
    return emitter->gen.locations[value->id];
}

static inline unsigned size_of(const IrInst *value)
{
    return ir_type_size(value->type);
}

static inline bool is_small_constant(const IrInst *value)
{
    return value->op == IR_CONST && !ir_is_float(value->type) && (value->type == TY_I32 || fits_int32(value->integer));
}

static inline void emit_position(Emitter *emitter, const IrInst *inst)
{
    codegen_note_position(&emitter->gen, x64_offset(&emitter->code), inst);
}

/* operands.c. A function that takes a `scratch` register uses it if the value is not in a form that it may return. */
X64Operand emit_operand(Emitter *emitter, const IrInst *value, X64Register scratch);
X64Operand emit_register_or_memory(Emitter *emitter, const IrInst *value, X64Register scratch);
X64Register emit_in_register(Emitter *emitter, const IrInst *value, X64Register scratch);
void emit_into(Emitter *emitter, X64Register reg, const IrInst *value);          /* may destroy the flags */
void emit_move(Emitter *emitter, X64Register reg, IrType type, X64Operand from); /* keeps the flags */
void emit_extension(Emitter *emitter, X64Register reg, IrType type, IrType access, X64Operand from);
void emit_store(Emitter *emitter, X64Operand to, IrType access, const IrInst *value);
X64Operand emit_pointee(Emitter *emitter, const IrInst *base, int32_t offset, X64Register scratch);
X64Operand emit_absolute(Emitter *emitter, const void *address, X64Register scratch);
/* The memory that an instruction names. If the access may fault, this notes its position. */
X64Operand emit_access(Emitter *emitter, const IrInst *inst);
X64Operand emit_pooled(Emitter *emitter, uint64_t bits);
X64Operand emit_pooled_real(Emitter *emitter, IrType type, double real);

/* Each of these emits the operations of ops.def that emit.c gives it. */
typedef void EmitFunction(Emitter *emitter, const IrInst *inst, X64Register result);

/* arithmetic.c */
EmitFunction emit_binary, emit_checked_binary, emit_multiply_wide, emit_divide, emit_shift, emit_unary;
X64Insn arithmetic_insn(const IrInst *inst);
bool shift_needs_rcx(const IrInst *inst);

/* conversions.c */
EmitFunction emit_extend, emit_copy_of_input, emit_bitcast, emit_int_to_float, emit_uint_to_float, emit_float_to_int,
    emit_float_to_uint, emit_float_to_float;

/* control.c */
EmitFunction emit_compare, emit_select, emit_check, emit_bounds_check, emit_jump, emit_branch, emit_switch,
    emit_unreachable;

/* memory.c */
EmitFunction emit_load, emit_load_local, emit_store_local, emit_store_instruction, emit_address, emit_null_check,
    emit_barrier, emit_copy, emit_zero, emit_exchange, emit_compare_exchange, emit_fence;
bool copy_needs_rax(const IrShape *shape);
/* The operands have no index. `counter` is destroyed if the block is large, or for a copy if it is below 4 bytes. */
void emit_block_copy(Emitter *emitter, X64Operand to, X64Operand from, uint32_t size, X64Register counter);
void emit_block_zero(Emitter *emitter, X64Operand to, uint32_t size, X64Register counter);

/* machine_emit.c, and the last in machine.c */
EmitFunction emit_machine;
X64Condition emit_machine_test(Emitter *emitter, const IrInst *inst); /* what the flags say if its value is 1 */
RegisterSet machine_destroyed(const IrInst *inst);

/* vectors.c */
EmitFunction emit_vector_constant, emit_part, emit_with_part, emit_widen;
/* Of a vector or a mask. From memory to memory, it destroys FLOAT_SCRATCH or VALUE_SCRATCH. */
void emit_vector_move(Emitter *emitter, IrType type, X64Operand to, X64Operand from);
X64Operand emit_pooled_vector(Emitter *emitter, const IrInst *constant);
void emit_clear_upper_parts(Emitter *emitter);

/* frames.c */
EmitFunction emit_return, emit_end_filter, emit_stack_allocate;
void emit_prolog(Emitter *emitter);
void emit_final_frame_size(Emitter *emitter);
void emit_stack_growth(Emitter *emitter, uint32_t size);
void emit_leave(Emitter *emitter);

/* calls.c */
EmitFunction emit_call, emit_tail_call;
X64Register result_register(IrLocation location);
X64Register parameter_register(IrLocation location);
/* Notes the address after a call, and its safepoint. */
void emit_return_address(Emitter *emitter, Safepoint live);

/* slow_paths.c */
EmitFunction emit_poll, emit_new_object, emit_new_array, emit_class_init, emit_ensure, emit_count;
void emit_throw_if(Emitter *emitter, X64Condition condition, const IrInst *inst, ErrorKind kind);
void emit_native_return_poll(Emitter *emitter, const IrInst *call);
void emit_slow_paths(Emitter *emitter);

/* emit.c */
bool is_two_address(const IrInst *inst);
void emit_range(Emitter *emitter, const IrBlock *block);

/* select.c. Returns, by value id, the instructions that get no code of their own: their users fold them in. */
const bool *select_instructions(Codegen *gen);
