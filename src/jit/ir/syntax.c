#include "jit/ir/syntax.h"

const char *const ir_type_words[] = {"void", "i32",   "i64", "f32", "f64", "vec128", "vec256", "vec512", "mask",
                                     "ref",  "byref", "i8",  "u8",  "i16", "u16",    "u32",    NULL};
const char *const ir_condition_words[] = {"eq", "ne", "lt", "ge", "le", "gt", "ult", "uge", "ule", "ugt", NULL};
const char *const ir_flag_words[] = {"may_fault", "volatile",   "invariant", "non_null",    "non_negative", "at_entry",
                                     "off_heap",  "gives_type", "in_array",  "in_instance", "may_misalign", NULL};
const char *const ir_block_flag_words[] = {"handler_entry", "filter_entry", "in_filter", "cold", NULL};
const char *const ir_local_flag_words[] = {"zeroed", "pinned", "incoming", "kept", NULL};
const char *const ir_place_words[] = {"int", "float", "stack", "buffer", NULL};
const char *const ir_call_kind_words[] = {"managed", "runtime", "leaf", "native", NULL};
const char *const ir_handler_kind_words[] = {"catch", "filter", "finally", NULL};

const uint16_t ir_op_attributes[IR_OP_COUNT] = {
    [IR_CONST] = HAS_INTEGER,
    [IR_POINTER] = HAS_INTEGER,
    [IR_PARAM] = HAS_LOCATION,
    [IR_CAUGHT] = HAS_INTEGER,
    [IR_EXTEND] = HAS_ACCESS,
    [IR_VECTOR_CONST] = HAS_BYTES,
    [IR_PART] = HAS_ACCESS,
    [IR_WITH_PART] = HAS_ACCESS,
    [IR_LANES] = HAS_LANES,
    [IR_MACHINE] = HAS_MACHINE,
    [IR_MACHINE_LOAD] = HAS_MACHINE,
    [IR_MACHINE_STORE] = HAS_MACHINE,
    [IR_COMPARE] = HAS_CONDITION,
    [IR_SELECT] = HAS_CONDITION,
    [IR_CHECK] = HAS_CONDITION | HAS_INTEGER,
    [IR_ADDRESS] = HAS_MODE,
    [IR_LOAD] = HAS_ACCESS | HAS_MODE,
    [IR_STORE] = HAS_ACCESS | HAS_MODE,
    [IR_BARRIER] = HAS_MODE,
    [IR_COPY] = HAS_SHAPE,
    [IR_ZERO] = HAS_SHAPE,
    [IR_LOCAL_ADDRESS] = HAS_LOCAL,
    [IR_LOAD_LOCAL] = HAS_ACCESS | HAS_LOCAL,
    [IR_STORE_LOCAL] = HAS_ACCESS | HAS_LOCAL,
    [IR_STACK_ALLOCATE] = HAS_INTEGER,
    [IR_EXCHANGE] = HAS_ACCESS,
    [IR_FETCH_ADD] = HAS_ACCESS,
    [IR_COMPARE_EXCHANGE] = HAS_ACCESS,
    [IR_FENCE] = HAS_INTEGER,
    [IR_NEW_OBJECT] = HAS_TABLE,
    [IR_NEW_ARRAY] = HAS_TABLE,
    [IR_CLASS_INIT] = HAS_TABLE,
    [IR_ENSURE] = HAS_LAZY,
    [IR_COUNT] = HAS_INTEGER,
    [IR_CALL] = HAS_CALL,
    [IR_RESULT] = HAS_LOCATION,
    [IR_BRANCH] = HAS_CONDITION,
    [IR_TAIL_CALL] = HAS_CALL,
};
