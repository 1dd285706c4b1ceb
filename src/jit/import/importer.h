/* jit/import/importer.h: the importer's state, and what its files offer one another.
 * Errors are sticky: whatever fails calls one of the fail functions and goes on with a harmless stand-in, and the
 * instruction loop stops at the next instruction. So only results that can be null need testing. */
#pragma once

#include "base/map.h"
#include "jit/convention.h"
#include "jit/import/import.h"
#include "jit/import/scan.h"
#include "jit/ir/build.h"
#include "jit/profile.h"
#include "metadata/blob.h"
#include "metadata/flags.h"
#include "metadata/il_reader.h"
#include "types/resolve.h"

typedef enum ValueKind {
    VALUE_SCALAR, /* `inst` */
    VALUE_PIECES, /* a small struct: `pieces` */
    VALUE_MEMORY, /* a large struct: `inst` is its address */
    /* The rest have no IR yet. Most are consumed by a test that folds, and never need any. */
    VALUE_BOX,         /* the box of `boxed` */
    VALUE_TYPE_OBJECT, /* the RuntimeType of `named_type` */
    VALUE_TYPE_TOKEN,  /* what `ldtoken` gives for `named_type`, `named_field` or `named_method` */
    VALUE_FIELD_TOKEN,
    VALUE_METHOD_TOKEN,
} ValueKind;

/* An entry of the evaluation stack. */
typedef struct Value {
    uint8_t kind;
    bool is_exact;    /* a reference that is null or exactly a `type` */
    bool is_borrowed; /* VALUE_MEMORY that is not a private copy; only the very next instruction sees one */
    /* A struct's type. For a scalar, what is known, or null: a reference's class, a small integer's range. */
    Type *type;
    IrInst *inst;
    union {
        IrInst **pieces;
        const struct Value *boxed;
        Type *named_type;
        Field *named_field;
        Method
            *named_method; /* also on what `ldftn` or `ldvirtftn` gives, and on a delegate that is known to call it */
    };
} Value;

/* Memory: `local`, or `base + index * scale`, plus `offset`. */
typedef struct Place {
    IrLocal *local;
    IrInst *base;
    IrInst *index;
    int32_t offset;
    uint8_t scale;
    bool is_off_heap;
    uint16_t flags; /* IR_MAY_FAULT, IR_VOLATILE, IR_INVARIANT */
} Place;

/* An argument or local of the IL. */
typedef struct Variable {
    Type *type;
    IrLocal *local; /* made on first use */
    bool is_pinned;
    bool is_substituted; /* an inlined method's argument that never changes: `known` is its value */
    Value known;         /* otherwise only what it says of the class or delegate counts, if stored once */
} Variable;

/* Paths that each bring a value of one type, or none, to a common continuation. */
typedef struct Arrival {
    IrBlock *block;
    Value value;
} Arrival;

typedef struct Join {
    Type *type; /* null or void if there is no value */
    VECTOR(Arrival) arrivals;
} Join;

/* The IR block for one IL block, and the stack on entry to it. */
typedef struct BlockState {
    IrBlock *block;
    uint32_t depth;
    bool has_own_stack; /* `stack` holds the values themselves; otherwise only their types, and locals carry them */
    Value *stack;
} BlockState;

/* One instance of a method's blocks. The optimizing tier makes another of each finally handler, for exceptions
 * alone, so that variables of the normal path do not look live in a handler. */
typedef struct BodyCopy {
    struct BodyCopy *parent;
    const IlClause *clause; /* whose handler this is; null for the whole body */
    uint32_t first_block;
    BlockState *states; /* from that block to the end of the handler */
    Map clauses;        /* belongs to regions.c */
} BodyCopy;

typedef struct PendingBlock {
    BodyCopy *copy;
    uint32_t number;
} PendingBlock;

/* The local that carries one stack entry between blocks. */
typedef struct Carrier {
    struct Carrier *next;
    const IrShape *shape;
    IrLocal *local;
} Carrier;

/* One method being imported: the compiled one, or one inlined into it. */
typedef struct Unit {
    struct Unit *caller;
    Method *method;
    Method *body; /* whose IL this is; see MethodSource */
    const Signature *signature;
    IlBody il;
    IlScan scan;
    uint32_t argument_count; /* with `this` */
    uint32_t variable_count;
    Variable *variables;
    IrLocal *first_faults; /* made on first use */
    IrBlock *entry;        /* its code starts there, after `before_entry` unless that is null */
    IrInst *before_entry;
    uint32_t inline_frame;
    uint32_t inline_depth;
    uint32_t stack_base;
    int32_t bytes_left; /* of IL that may still be imported before inlining is given up */
    const MethodProfile *profile;
    float frequency; /* of entries, for one entry to the compiled method */

    uint32_t offset; /* of the current instruction */
    uint32_t next;   /* where control goes next, unless the instruction ends the block */
    uint32_t block_number;
    BodyCopy *copy;
    VECTOR(BodyCopy *) copies;
    VECTOR(PendingBlock) pending;
    VECTOR(Carrier *) carriers; /* by stack depth */
    Join returns;
} Unit;

/* A stack entry at a join that needs a wider type than its first path brought. */
typedef struct Widening {
    const Method *body;
    uint32_t offset;
    uint32_t depth;
    IrType type;
} Widening;

typedef VECTOR(Widening) Widenings;

typedef struct Prefixes {
    Type *constrained;
    bool is_tail;
    bool is_volatile;
    bool is_unaligned;
    bool is_readonly;
} Prefixes;

typedef struct Importer {
    Arena *arena;
    const JitRequest *request;
    IrFunction *function;
    bool optimizing;
    bool is_neutral; /* the code must be right in any process, whatever has run there */
    bool failed;
    bool must_restart; /* a widening was added */
    Error *err;
    Widenings *widenings;

    Unit *unit;
    IrBlock *block;  /* null after an instruction that does not fall through */
    float frequency; /* of the current block */
    Prefixes prefixes;
    VECTOR(Value) stack;

    IrLocal *return_buffer;
    MethodProfile *recording; /* what this baseline code records, or null */
    BaselineFrame *frame;     /* set if this baseline code counts its loops */
    IrLocal *trips;           /* its count for the current call */
    bool has_stuck_loop;
    IrLocal *replaced_frame; /* in a replacement: the baseline frame pointer */
} Importer;

/* A call about to be made. The arguments are off the stack, `this` first. */
typedef struct Call {
    Method *method; /* null for `calli` */
    const Signature *signature;
    uint32_t count;
    Value *arguments;
    bool is_virtual;
    bool checks_null;
    bool is_tail;
} Call;

/* The inputs of a call, as they are gathered. Start one zeroed. */
typedef struct ArgumentList {
    ArgumentCursor cursor;
    VECTOR(IrInst *) inputs;
    VECTOR(IrArgument) arguments;
} ArgumentList;

/* method.c */
void fail(Importer *im); /* the Error is already set */
void fail_invalid(Importer *im, const char *problem);
void fail_open(Importer *im, const Type *type); /* the IL names a generic type without its arguments */
/* Reads and scans the IL, and makes the unit current. */
bool unit_open(Importer *im, Unit *unit);
Variable *unit_variable(Importer *im, uint32_t number); /* with its local */
Place variable_place(Importer *im, uint32_t number);
void variable_start(Importer *im, uint32_t number, Value value); /* gives an argument its first value */
void import_variable(Importer *im, const IlInstruction *instruction);
void import_return(Importer *im);
void lower_return(Importer *im, Value value);

/* first_faults.c */
Place first_faults_place(Importer *im, int64_t start);    /* of a mask, which is that constant on entry to the unit */
void first_faults_take_over(Importer *im, IrInst *frame); /* on entry to a replacement */

/* instructions.c */
void import_instruction(Importer *im, const IlInstruction *instruction);

/* pointers.c. Code that holds an address which has not been referred to is never saved. */
const void *refer(Importer *im, ReferenceKind kind, const void *subject, uint32_t detail, Bytes memory);
#define REFER(im, kind, subject, detail, pointer) \
    ((__typeof__(pointer))refer(im, kind, subject, detail, (Bytes){(const uint8_t *)(pointer), sizeof *(pointer)}))
const MethodTable *refer_to_type(Importer *im, ReferenceKind kind, const Type *type);
TypeState *refer_to_type_state(Importer *im, const Type *type);
Cell *refer_to_cell(Importer *im, Method *method);
void assume(Importer *im, ReferenceKind kind, const void *subject, uint32_t detail, uint64_t value);
IrInst *build_pointer(Importer *im, const void *pointer);
IrInst *build_typed_pointer(Importer *im, IrType type, const void *pointer);
IrInst *build_long(Importer *im, int64_t integer); /* for `ldc.i8` */
IrInst *build_method_pointer(Importer *im, Method *method);
IrInst *build_compared_type(Importer *im, IrType width, const Type *type);

/* build.c: appends simplified instructions to the current block. */
IrInst *build_new(Importer *im, IrOp op, IrType type, uint32_t input_count); /* for build_append */
IrInst *build_append(Importer *im, IrInst *inst);
IrInst *build_leaf(Importer *im, IrOp op, IrType type);
IrInst *build_unary(Importer *im, IrOp op, IrType type, IrInst *input);
IrInst *build_binary(Importer *im, IrOp op, IrType type, IrInst *left, IrInst *right);
IrInst *build_integer(Importer *im, IrType type, int64_t integer);
IrInst *build_real(Importer *im, IrType type, double real);
IrInst *build_extend(Importer *im, IrType type, IrType from, IrInst *input);
IrInst *build_compare(Importer *im, IrCondition condition, IrInst *left, IrInst *right);
IrInst *build_select(Importer *im, IrCondition condition, IrInst *left, IrInst *right, IrInst *yes, IrInst *no);
void build_check(Importer *im, IrCondition condition, IrInst *left, IrInst *right, ErrorKind otherwise);
void build_null_check(Importer *im, IrInst *pointer);
IrInst *build_header_read(Importer *im, IrOp op, IrInst *object); /* IR_TYPE_OF or IR_LENGTH, with a null check */
IrInst *build_ensure(Importer *im, IrInst *value, Helper helper, const void *argument);
uint16_t alignment_flag(IrType access); /* IR_MAY_MISALIGN, if an ordered access of that type needs it */
IrInst *build_load(Importer *im, Place place, IrType access);
void build_store(Importer *im, Place place, IrType access, IrInst *value); /* with its barrier */
void build_barrier(Importer *im, Place place);
IrInst *build_address(Importer *im, Place place);
void build_copy(Importer *im, Place destination, Place source, const IrShape *shape); /* with its barriers */
void build_zero(Importer *im, Place destination, const IrShape *shape);               /* perhaps not the padding */
void build_zero_block(Importer *im, Place destination, const IrShape *shape);
IrBlock *block_new(Importer *im); /* in the current region */
void block_begin(Importer *im, IrBlock *block);
void block_end(Importer *im, IrInst *last, IrBlock *const *successors, uint32_t count);
void block_jump(Importer *im, IrBlock *target);
/* For the optimizing tier only: goes on where `condition` holds, and returns the block for where it does not. */
IrBlock *block_guard(Importer *im, IrCondition condition, IrInst *left, IrInst *right, float probability);
/* Ends the path. Whatever the current instruction still builds goes to a block that nothing reaches. */
void block_unreachable(Importer *im);

static inline Place place_of_local(IrLocal *local)
{
    return (Place){.local = local, .is_off_heap = true};
}

static inline Place place_plus(Place place, uint32_t offset)
{
    place.offset += (int32_t)offset;
    return place;
}

/* `base` is known not to be null. */
static inline Place place_in(IrInst *base, size_t offset)
{
    return (Place){.base = base, .offset = (int32_t)offset};
}

static inline Place place_unchecked(IrInst *base, size_t offset)
{
    return (Place){.base = base, .offset = (int32_t)offset, .flags = IR_MAY_FAULT};
}

/* Memory of the runtime's own. */
static inline Place place_absolute(Importer *im, const void *address)
{
    return (Place){.base = build_pointer(im, address), .is_off_heap = true};
}

/* values.c */
const IrShape *require_shape(Importer *im, Type *type); /* a stand-in on failure */
Value value_scalar(IrInst *inst, Type *type);
Value value_boolean(Importer *im, bool truth);
Value value_force(Importer *im, Value value);                      /* gives IR to a value that has none */
IrInst *value_as_scalar(Importer *im, Value value, IrType access); /* converts as IL does implicitly; no narrowing */
IrInst *value_as_pointer(Importer *im, Value value);               /* a BYREF or I64 to access memory through */
Value value_as(Importer *im, Value value, Type *type);             /* likewise, and narrows */
Value value_load(Importer *im, Place place, Type *type);           /* a large struct is borrowed */
Value value_own(Importer *im, Value value);
void value_store(Importer *im, Place place, Type *type, Value value);
Place value_spill(Importer *im, Value value, Type *type); /* to memory that nothing else uses */
Value value_of_temporary(Importer *im, IrLocal *local, Type *type);
void push(Importer *im, Value value);
void push_scalar(Importer *im, IrInst *inst);
Value pop(Importer *im);
Value pop_lazy(Importer *im);
IrInst *pop_scalar(Importer *im); /* of any type */
IrInst *pop_as(Importer *im, IrType type);
void join_arrive(Importer *im, Join *join, Value value); /* leaves the current block open, and no longer current */
void join_arrive_with_top(Importer *im, Join *join);
Value join_finish(Importer *im, Join *join);

static inline bool is_void(const Type *type)
{
    return !type || type->storage == STORAGE_VOID;
}

static inline uint32_t stack_depth(const Importer *im)
{
    return im->stack.count - im->unit->stack_base;
}

/* flow.c */
BodyCopy *flow_new_copy(Importer *im, const IlClause *clause);
IrBlock *flow_edge(Importer *im, uint32_t target);    /* hands the stack over */
void flow_import_from(Importer *im, uint32_t offset); /* and everything that is reachable from there */
void import_branch(Importer *im, IrCondition condition, IrInst *left, IrInst *right, uint32_t target);
void import_switch(Importer *im, const IlInstruction *instruction);

/* regions.c */
void regions_place_block(Importer *im, IrBlock *block, uint32_t offset);
bool regions_in_handler(const Unit *unit, uint32_t offset);
void regions_finish(Importer *im);
void import_leave(Importer *im, uint32_t target);
void import_end_finally(Importer *im);
void import_end_filter(Importer *im);
void import_throw(Importer *im);
void import_rethrow(Importer *im);
void lower_throw_message(Importer *im, ErrorKind kind, const char *message); /* the text must last */

/* counters.c: what baseline code counts and records. */
void counters_at_entry(Importer *im);
void counters_at_block(Importer *im, const IlBlock *block);
void counters_note_addresses(Importer *im, const Call *call);
void counters_record_target(Importer *im, IrInst *target);
void counters_record_class(Importer *im, IrInst *object); /* which may be null */

/* arithmetic.c */
bool import_arithmetic(Importer *im, const IlInstruction *instruction); /* false if it is none of its opcodes */
IrInst *convert_number(Importer *im, IrInst *input, Storage target);    /* as `conv` does */
IrInst *convert_to_raw_pointer(Importer *im, IrInst *pointer);

/* fields.c */
void lower_class_init(Importer *im, Type *type);
void lower_entry_class_init(Importer *im, Method *method);
const uint8_t *refer_to_field_data(Importer *im, Field *field); /* null, with the error set, on failure */
void import_field(Importer *im, IlOpcode opcode, Token token);

/* arrays.c */
IrInst *lower_new_array(Importer *im, Type *type, IrInst *length);
void import_new_array(Importer *im, Type *element);
void import_load_element(Importer *im, Type *element);
void import_store_element(Importer *im, Type *element);
void import_element_address(Importer *im, Type *element);
void lower_array_method(Importer *im, const Call *call);
void lower_new_ranked_array(Importer *im, const Call *constructor);      /* whose arguments lack `this` */
IrInst *lower_bounds_check(Importer *im, IrInst *index, IrInst *length); /* gives the index as an I64 */
Place place_indexed(Importer *im, Place start, IrInst *index, uint32_t element_size);

/* objects.c */
Value lower_new_object(Importer *im, Type *type);
Value lower_box(Importer *im, Value value, Type *type);
Value lower_lazy(Importer *im, Value value);
Value lazy_box(Importer *im, Value value, Type *type);
Value lazy_type_object(Type *type);
IrInst *lower_null_test(Importer *im, Value value); /* something that is zero exactly if the value is */
Place lower_unbox(Importer *im, Value object, Type *type);
void import_unbox(Importer *im, Type *type, bool loads);
void import_string(Importer *im, Token token);
void import_token(Importer *im, Token token);
void import_typed_reference(Importer *im, IlOpcode opcode, Type *type);
IrInst *lower_type_handle(Importer *im, Type *type); /* for managed code to read */

/* casts.c */
Value lower_cast(Importer *im, Value object, Type *target, bool throws);
bool is_known_assignable(Importer *im, Type *source, Type *target);
bool has_no_subtypes(const Type *type);

/* calls.c */
void import_call(Importer *im, IlOpcode opcode, Token token);
void import_indirect_call(Importer *im, Token token);
void import_new_object(Importer *im, Token token);
void import_function_pointer(Importer *im, Token token, bool is_virtual);
void import_jump(Importer *im, Token token);
/* Each of these pushes the result, if there is one. */
void lower_call(Importer *im, Call *call);
bool lower_expansion(Importer *im, Call *call); /* false if the method has a source of its own */
bool may_expand(const Method *method);
bool call_retarget(Importer *im, Call *call, Method *target);          /* a null target is a failure */
void lower_known_call(Importer *im, Method *method, Value *arguments); /* static, and never inlined */

/* virtual_calls.c */
void lower_virtual_call(Importer *im, Call *call);
void lower_delegate_call(Importer *im, Call *call);
bool init_delegate(Importer *im, const Call *constructor); /* false if the constructor must run */

/* managed_calls.c */
void lower_managed_call(Importer *im, const Call *call, IrInst *cell); /* a null `cell` means the method's own */
Type *call_argument_type(const Call *call, uint32_t index);            /* null for `this` */
IrInst *call_receiver(Importer *im, const Call *call);
void arguments_add(Importer *im, ArgumentList *list, IrInst *input, IrLocation location, const IrShape *shape);
void arguments_add_scalar(Importer *im, ArgumentList *list, IrInst *input);
void arguments_add_block(Importer *im, ArgumentList *list, Value value);
IrInst *arguments_build_call(Importer *im, ArgumentList *list, IrOp op, IrCall call, IrInst *target);
IrInst *build_result(Importer *im, ArgumentCursor *cursor, IrType type);

/* native_calls.c. `function` is a computed target, or null to use the source's. */
void lower_native_call(Importer *im, const Call *call, const MethodSource *source, IrInst *function);
IrInst *lower_helper_call(Importer *im, Helper helper, IrType result, IrInst *first, IrInst *second);

/* inlining.c */
bool try_inline(Importer *im, const Call *call, Method *body);
bool never_returns(Importer *im, Method *method);

/* blocks.c */
void lower_copy_block(Importer *im, Value destination, Value source, Value size);
void lower_fill_block(Importer *im, Value destination, Value byte, Value size);
bool has_loose_padding(Importer *im, Type *type); /* bytes of a struct without pointers that its pieces leave out */
void lower_default(Importer *im, Place place, Type *type);

/* intrinsics.c */
Value value_pieces(const Importer *im, Type *type, IrInst **pieces); /* that were just loaded or received */
bool is_intrinsic(const Method *method);
bool try_intrinsic(Importer *im, Call *call);

/* permissions.c: false, with the error set, if the method cannot be compiled. They may add a call that throws. */
bool permit_type(Importer *im, IlOpcode opcode, Type *type);
bool permit_method(Importer *im, Method *method);
bool permit_field(Importer *im, Field *field);
