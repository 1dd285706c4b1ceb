/* jit/ir/syntax.h: the words that the printer and the parser share. Each list ends in NULL; a list of flags is
 * indexed by bit number. */
#pragma once

#include "jit/ir/ir.h"

extern const char *const ir_type_words[];
extern const char *const ir_condition_words[];
extern const char *const ir_flag_words[];
extern const char *const ir_block_flag_words[];
extern const char *const ir_local_flag_words[];
extern const char *const ir_place_words[];
extern const char *const ir_call_kind_words[];
extern const char *const ir_handler_kind_words[];

/* The target's: the name of each IrMachine.row from 0 on, with a space after each. */
extern const char target_row_names[];

/* What an operation has besides inputs and flags. */
typedef enum IrAttributes {
    HAS_ACCESS = 1 << 0,
    HAS_CONDITION = 1 << 1,
    HAS_INTEGER = 1 << 2,
    HAS_LOCAL = 1 << 3,
    HAS_SHAPE = 1 << 4,
    HAS_TABLE = 1 << 5,
    HAS_CALL = 1 << 6,
    HAS_LOCATION = 1 << 7,
    HAS_LAZY = 1 << 8,
    HAS_MODE = 1 << 9,
    HAS_BYTES = 1 << 10,
    HAS_MACHINE = 1 << 11,
    HAS_LANES = 1 << 12,
} IrAttributes;

extern const uint16_t ir_op_attributes[IR_OP_COUNT];
