#include "metadata/il_reader.h"

enum {
    SIZE_OF_NONE = 0,
    SIZE_OF_INT8 = 1,
    SIZE_OF_UINT8 = 1,
    SIZE_OF_UINT16 = 2,
    SIZE_OF_INT32 = 4,
    SIZE_OF_INT64 = 8,
    SIZE_OF_FLOAT32 = 4,
    SIZE_OF_FLOAT64 = 8,
    SIZE_OF_BRANCH8 = 1,
    SIZE_OF_BRANCH32 = 4,
    SIZE_OF_SWITCH = 4,
    SIZE_OF_METHOD = 4,
    SIZE_OF_FIELD = 4,
    SIZE_OF_TYPE = 4,
    SIZE_OF_STRING = 4,
    SIZE_OF_SIGNATURE = 4,
    SIZE_OF_TOKEN = 4,
};

const IlOpInfo il_op_table[IL_INDEX_COUNT] = {
#define IL_OP(name, text, code, operand, pops, pushes) \
    [IL_INDEX(code)] = {OPERAND_##operand, SIZE_OF_##operand, pops, pushes},
#include "metadata/opcodes.def"
#undef IL_OP
};

const char *il_op_text(IlOpcode opcode)
{
    switch (opcode) {
#define IL_OP(name, text, code, operand, pops, pushes) \
    case IL_##name:                                    \
        return text;
#include "metadata/opcodes.def"
#undef IL_OP
    }
    return "undefined";
}
