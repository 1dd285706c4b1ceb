/* jit/ir/ir.h: the one intermediate form of both tiers. jit/ir/ops.def lists its operations.
 * An instruction is the value that it defines, and is defined once. Whatever changes lives in a local: a piece of
 * the frame, which the optimizer turns into values where it can. Instructions, blocks and locals have dense ids, so
 * a pass keeps its facts in arrays.
 * Invariants:
 *  - In the baseline tier there are no phis, and a value is used only in its own block.
 *  - Structs are not values. They are scalars, or memory that COPY, ZERO and calls move by `shape`.
 *  - A REF is null or an object. A BYREF may point anywhere, but if into the heap then past the header of an object
 *    and at most to its end, and that holds for every intermediate value. An I64 may stand wherever a BYREF is
 *    expected, since the collector ignores what is outside the heap; no other types mix without a conversion.
 *  - The upper half of an I32's register is undefined.
 *  - Exceptions have no edges. A handler or filter entry is a root of the graph, like the entry block, and has no
 *    predecessor; no value flows into it. A local that is live there stays in memory and keeps all its stores.
 *  - A BARRIER follows each store of a reference to memory that may be in the heap, with no safepoint between.
 * Everything lasts as long as the function's arena, except that the optimizer may move blocks and instructions. */
#pragma once

#include "abi/cell.h"
#include "abi/code.h"
#include "abi/helpers.h"
#include "base/vector.h"

/* Values have the types up to TY_BYREF. Memory accesses may have the narrow ones too, which load as I32.
 * A vector is only bits: what works on it says how it divides into lanes. */
typedef enum IrType {
    TY_VOID,
    TY_I32,
    TY_I64,
    TY_F32,
    TY_F64,
    TY_V128,
    TY_V256,
    TY_V512,
    TY_MASK, /* see jit/ir/masks.h. It has a class of registers to itself, and is never an argument */
    TY_REF,
    TY_BYREF,
    TY_I8,
    TY_U8,
    TY_I16,
    TY_U16,
    TY_U32, /* only as the source of an EXTEND */
    TY_COUNT
} IrType;

/* On floats the four unsigned conditions, and NE, also hold when either side is NaN. */
typedef enum IrCondition { IR_EQ, IR_NE, IR_LT, IR_GE, IR_LE, IR_GT, IR_ULT, IR_UGE, IR_ULE, IR_UGT } IrCondition;

typedef enum IrEffects {
    FX_PURE = 1 << 0,   /* decided by its inputs: a dominating twin can replace it */
    FX_THROWS = 1 << 1, /* keeps its order with other throwers and with writes */
    FX_READS = 1 << 2,
    FX_WRITES = 1 << 3,
    FX_FENCE = 1 << 4,
    FX_ORDERED = 1 << 5, /* stays where it is, though it changes nothing that loads see */
    FX_FIXED = 1 << 6,   /* its place in the block gives it its meaning */
    FX_SAFEPOINT = 1 << 7,
    FX_CALL = 1 << 8, /* destroys every register */
    FX_COMMUTES = 1 << 9,
    FX_ENDS = 1 << 10,
} IrEffects;

enum { IR_MANY = 0xFFFF };

typedef enum IrOp {
#define IR_OP(name, text, least, most, effects) IR_##name,
#include "jit/ir/ops.def"
#undef IR_OP
    IR_OP_COUNT
} IrOp;

typedef struct IrOpInfo {
    const char *text;
    uint16_t least_inputs;
    uint16_t most_inputs;
    uint16_t effects;
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_OP_COUNT];

typedef enum IrFlags {
    /* On LOAD, STORE, TYPE_OF, LENGTH, COPY and ZERO: a base may be null, and then the access throws. The offset is
     * below NULL_GUARD_SIZE and there is no index. Without the flag an access relies on some earlier check, so it
     * must not move up past one. */
    IR_MAY_FAULT = 1 << 0,
    IR_VOLATILE = 1 << 1,  /* an access that is never removed, and that no other access crosses */
    IR_INVARIANT = 1 << 2, /* a load of memory that no longer changes */
    IR_NON_NULL = 1 << 3,  /* the value is known not to be null */
    IR_NON_NEGATIVE = 1 << 4,
    IR_AT_ENTRY = 1 << 5,   /* the POLL that guards against stack overflow; a method that calls nothing needs none */
    IR_OFF_HEAP = 1 << 6,   /* a STORE or COPY to memory that is known to lie outside the heap, and so has no card */
    IR_GIVES_TYPE = 1 << 7, /* an invariant load of a type handle, or of zero */
    /* On an access or an ADDRESS whose base is a REF: that object is an array, or is not one. */
    IR_IN_ARRAY = 1 << 8,
    IR_IN_INSTANCE = 1 << 9,
    /* On a volatile LOAD or STORE, or an atomic operation: the processor may refuse the address for its alignment, and
     * then the access throws. */
    IR_MAY_MISALIGN = 1 << 10,
} IrFlags;

/* A scalar part of a struct. */
typedef struct IrPiece {
    uint32_t offset;
    IrType type;
} IrPiece;

enum { IR_MAX_PIECES = 12, IR_MAX_REGISTER_PIECES = 4 };

/* All that the compiler's later stages know about a piece of memory. */
typedef struct IrShape {
    uint32_t size;
    uint32_t alignment;
    uint32_t piece_count; /* 0 if there would be more than IR_MAX_PIECES */
    uint32_t pointer_count;
    const IrPiece *pieces;     /* ascending and disjoint; bytes outside them are padding */
    const FrameSlot *pointers; /* ascending, by offset from the start; never of a pinned kind */
} IrShape;

typedef enum IrLocalFlags {
    LOCAL_ZEROED = 1 << 0,   /* the prolog clears it, as it does the pointer slots of every local */
    LOCAL_PINNED = 1 << 1,   /* its pointer is reported as pinned; it stays in memory and keeps all its stores */
    LOCAL_INCOMING = 1 << 2, /* a stack argument: it has its value and its `frame_offset` from the start */
    LOCAL_KEPT = 1 << 3,     /* stays in memory and keeps all its stores */
} IrLocalFlags;

/* The pointer slots of a local are reported at every safepoint of the function. */
typedef struct IrLocal {
    uint32_t id; /* its index in IrFunction.locals */
    uint32_t flags;
    const IrShape *shape;
    int32_t frame_offset; /* set by the back end */
} IrLocal;

typedef enum IrPlace {
    PLACE_INTEGER, /* the nth integer argument or result register */
    PLACE_FLOAT,
    PLACE_STACK, /* `index` bytes into the stack arguments */
    PLACE_RETURN_BUFFER,
} IrPlace;

typedef struct IrLocation {
    IrPlace place;
    uint32_t index;
} IrLocation;

typedef struct IrArgument {
    IrLocation location;
    const IrShape *shape; /* if set, the input is the address of a local, whose contents go on the stack */
} IrArgument;

/* abi/helpers.h describes the calls into C. Their callers pop, their integer results are in rax and rdx, and al
 * counts their vector arguments. The error argument of a runtime call is among the inputs. */
typedef enum IrCallKind { CALL_MANAGED, CALL_RUNTIME, CALL_LEAF, CALL_NATIVE } IrCallKind;

typedef struct IrCall {
    IrCallKind kind;
    /* The cell, or the low slot that holds the C function. If null, the last input is the cell or the function. */
    const void *target;
    bool is_linked;   /* `target` is the cell of a compiled method, so the cell register need not be set */
    bool is_pure;     /* a leaf call that neither reads nor writes memory */
    bool may_be_tail; /* nothing forbids a jump here, if the call proves to be in tail position */
    uint32_t argument_count;
    uint32_t stack_bytes; /* a multiple of 16 */
    const IrArgument *arguments;
    const char *name; /* for listings; may be null */
} IrCall;

/* An instruction of the target. Only the target knows what the numbers mean. */
typedef struct IrMachine {
    uint16_t row;
    uint8_t immediate;
    uint8_t width; /* the IrType whose size the operation has */
    uint32_t detail;
} IrMachine;

/* An operation on the lanes of vectors; see jit/ir/lanes.h. */
typedef struct IrLanes {
    uint8_t operation; /* a LaneOperation */
    uint8_t lane;      /* a LaneType */
    uint8_t vector;    /* an IrType */
} IrLanes;

enum { IR_MAX_VECTOR_SIZE = 64 };

typedef struct IrBlock IrBlock;

typedef struct IrInst {
    uint8_t op;
    uint8_t type;
    union {
        uint8_t access;    /* an IrType */
        uint8_t condition; /* an IrCondition */
    };
    uint8_t scale; /* 1, 2, 4 or 8, where there is an index */
    uint16_t flags;
    uint16_t input_count;
    uint32_t id;
    int32_t offset;
    uint32_t il_offset;
    uint32_t inline_frame; /* in IrFunction.inline_frames */
    struct IrInst **inputs;
    struct IrInst *previous;
    struct IrInst *next;
    IrBlock *block;
    union {
        int64_t integer;
        double real; /* an F32 constant holds its exact value */
        IrLocal *local;
        const IrShape *shape;
        const MethodTable *table;
        const IrCall *call;
        IrLocation location;
        IrMachine machine;
        IrLanes lanes;
        const uint8_t *bytes; /* from ir_intern_vector */
        struct {
            uint32_t helper;
            LowPointer argument;
        } lazy;
    };
} IrInst;

typedef VECTOR(IrBlock *) IrBlockList;

typedef enum IrBlockFlags {
    BLOCK_HANDLER_ENTRY = 1 << 0,
    BLOCK_FILTER_ENTRY = 1 << 1,
    BLOCK_IN_FILTER = 1 << 2, /* set on every block of a filter, its entry too */
    BLOCK_COLD = 1 << 3,      /* throws, or is a rare slow path */
} IrBlockFlags;

struct IrBlock {
    uint32_t id;
    uint16_t flags;
    uint16_t handler; /* the innermost that covers it, or NO_HANDLER */
    IrInst *first;
    IrInst *last;
    IrBlockList successors;   /* a block may appear more than once */
    IrBlockList predecessors; /* one for each edge; kept only once the optimizer has computed them */
    /* For a BRANCH, the chance of going to successor 0; negative if nothing is known. */
    float probability;
    /* Set by the optimizer's analyses. */
    float frequency; /* expected runs for one entry to the function */
    uint32_t loop_depth;
    IrBlock *dominator; /* null for a root, and where paths from two roots meet */
};

typedef struct IrHandler {
    HandlerKind kind;
    uint16_t outer;
    IrBlock *entry; /* null once nothing that it covers is reachable */
    IrBlock *filter_entry;
    Type *catch_type;
} IrHandler;

typedef struct IrFunction {
    Arena *arena;
    Arena *body;      /* nested in `arena`, for the blocks and instructions */
    const char *name; /* for listings; may be null */
    Tier tier;
    IrBlockList blocks; /* in the order of the code. The first is the entry, which has no predecessor */
    VECTOR(IrLocal *) locals;
    VECTOR(IrHandler) handlers;
    VECTOR(InlineFrame) inline_frames;
    VECTOR(const uint8_t *) vector_constants;
    uint32_t inst_count; /* ids lie below these two */
    uint32_t block_count;
    uint32_t stack_argument_bytes; /* what it pops */
    uint64_t stress;               /* the sequence of jit/stress.h, or 0 */
    struct References *references; /* null unless the code is to be saved */
    bool has_disguised_object;     /* the program passes some object off as one of another class */
} IrFunction;

#define IR_EACH_BLOCK(function, block)                                                                     \
    for (IrBlock **block##_at = (function)->blocks.items, *block;                                          \
         block##_at != (function)->blocks.items + (function)->blocks.count && (block = *block##_at, true); \
         block##_at++)

/* Instructions mostly lie in their order in memory. A walk along the list learns each address too late for the
 * processor to fetch it in time, so it asks for what lies a dozen instructions on. A step is longer than one line. */
static inline void ir_read_ahead(const IrInst *inst, int direction)
{
    enum { DISTANCE = 1024, LINE_SIZE = 64 };
    uintptr_t ahead = (uintptr_t)inst + (uintptr_t)(direction * DISTANCE);
    __builtin_prefetch((const void *)ahead);
    __builtin_prefetch((const void *)(ahead + LINE_SIZE));
}

/* The body may remove `inst`, and does not see what it inserts. */
#define IR_EACH_INST(block, inst)                     \
    for (IrInst *inst = (block)->first, *inst##_next; \
         inst && (inst##_next = inst->next, ir_read_ahead(inst, 1), true); inst = inst##_next)

#define IR_EACH_INST_REVERSE(block, inst)            \
    for (IrInst *inst = (block)->last, *inst##_next; \
         inst && (inst##_next = inst->previous, ir_read_ahead(inst, -1), true); inst = inst##_next)

static inline IrType ir_value_type(IrType access)
{
    return access > TY_BYREF ? TY_I32 : access;
}

static inline uint32_t ir_type_size(IrType type)
{
    static const uint8_t sizes[TY_COUNT] = {0, 4, 8, 4, 8, 16, 32, 64, MASK_SIZE, 8, 8, 1, 1, 2, 2, 4};
    return sizes[type];
}

static inline bool ir_is_float(IrType type)
{
    return type == TY_F32 || type == TY_F64;
}

static inline bool ir_is_vector(IrType type)
{
    return type >= TY_V128 && type <= TY_V512;
}

/* For a size of 16, 32 or 64. */
static inline IrType ir_vector_type(uint32_t size)
{
    return (IrType)(TY_V128 + size / 32);
}

/* Floats and vectors share their registers. */
static inline bool ir_is_float_or_vector(IrType type)
{
    return type >= TY_F32 && type <= TY_V512;
}

static inline bool ir_is_traced(IrType type)
{
    return type == TY_REF || type == TY_BYREF;
}

static inline unsigned ir_effects(const IrInst *inst)
{
    return ir_op_info[inst->op].effects | (inst->flags & (IR_MAY_FAULT | IR_MAY_MISALIGN) ? FX_THROWS : 0) |
           (inst->flags & IR_VOLATILE ? FX_FENCE : 0);
}

/* Whether it can go when nothing uses its value. */
static inline bool ir_is_removable(const IrInst *inst)
{
    return !(ir_effects(inst) & (FX_THROWS | FX_WRITES | FX_FENCE | FX_ORDERED | FX_ENDS));
}

/* The condition that holds exactly when `condition` does not, and the one for exchanged inputs. */
IrCondition ir_negate(IrCondition condition, IrType compared);
IrCondition ir_swap(IrCondition condition);

/* The shape of one scalar, in static storage. */
const IrShape *ir_scalar_shape(IrType type);

extern const uint8_t ir_zero_vector[IR_MAX_VECTOR_SIZE];

/* A copy that is padded with zeros to IR_MAX_VECTOR_SIZE. Equal bytes give one pointer, and zeros ir_zero_vector. */
const uint8_t *ir_intern_vector(IrFunction *function, IrType type, const void *bytes);

IrFunction *ir_new_function(Arena *arena);
/* A new block is not yet in IrFunction.blocks, has no handler and has an unknown probability. */
IrBlock *ir_new_block(IrFunction *function);
IrLocal *ir_new_local(IrFunction *function, const IrShape *shape, uint32_t flags);

/* A new instruction is zeroed, inputs included, and is in no block. */
static inline IrInst *ir_new_inst(IrFunction *function, IrOp op, IrType type, uint32_t input_count)
{
    IrInst *inst = arena_allocate(function->body, sizeof(IrInst) + input_count * sizeof(IrInst *));
    inst->op = (uint8_t)op;
    inst->type = (uint8_t)type;
    inst->id = function->inst_count++;
    inst->input_count = (uint16_t)input_count;
    inst->inputs = (IrInst **)(inst + 1);
    return inst;
}

/* A null `before` appends. */
static inline void ir_insert(IrBlock *block, IrInst *before, IrInst *inst)
{
    inst->block = block;
    inst->next = before;
    inst->previous = before ? before->previous : block->last;
    *(inst->previous ? &inst->previous->next : &block->first) = inst;
    *(before ? &before->previous : &block->last) = inst;
}

static inline void ir_remove(IrInst *inst)
{
    *(inst->previous ? &inst->previous->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->previous : &inst->block->last) = inst->previous;
    inst->block = NULL;
}
