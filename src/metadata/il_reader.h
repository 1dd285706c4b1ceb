/* metadata/il_reader.h: decodes one IL instruction at a time (ECMA-335 III).
 * Guarantees: a decoded instruction is defined and lies wholly inside the code. Branch targets are not checked. */
#pragma once

#include "metadata/bytes.h"
#include "metadata/token.h"

/* The value is the instruction's code, so two-byte instructions are 0xFE00 and up. */
typedef enum IlOpcode {
#define IL_OP(name, text, code, operand, pops, pushes) IL_##name = (code),
#include "metadata/opcodes.def"
#undef IL_OP
} IlOpcode;

typedef enum IlOperand {
    OPERAND_UNDEFINED, /* no instruction has this code */
    OPERAND_NONE,
    OPERAND_INT8,
    OPERAND_UINT8,
    OPERAND_UINT16,
    OPERAND_INT32,
    OPERAND_INT64,
    OPERAND_FLOAT32,
    OPERAND_FLOAT64,
    OPERAND_BRANCH8,
    OPERAND_BRANCH32,
    OPERAND_SWITCH,
    OPERAND_METHOD, /* this and the rest are tokens */
    OPERAND_FIELD,
    OPERAND_TYPE,
    OPERAND_STRING,
    OPERAND_SIGNATURE,
    OPERAND_TOKEN,
} IlOperand;

enum {
    IL_VARIES = -1, /* pops or pushes that a signature decides */
    IL_TWO_BYTE_LEAD = 0xFE,
    IL_INDEX_COUNT = 512,
};

/* A dense number below IL_INDEX_COUNT, for tables by opcode. */
#define IL_INDEX(opcode) (((opcode)&0xFF) + (((opcode) >> 15) << 8))

typedef struct IlOpInfo {
    uint8_t operand;      /* an IlOperand */
    uint8_t operand_size; /* for a switch, of its count alone */
    int8_t pops;
    int8_t pushes;
} IlOpInfo;

extern const IlOpInfo il_op_table[IL_INDEX_COUNT];

static inline const IlOpInfo *il_op_info(IlOpcode opcode)
{
    return &il_op_table[IL_INDEX(opcode)];
}

const char *il_op_text(IlOpcode opcode);

typedef struct IlInstruction {
    IlOpcode opcode;
    uint32_t next; /* the offset of the following instruction */
    union {
        int64_t integer; /* constants and variable numbers, extended as the operand's kind says; else 0 */
        Token token;
        uint32_t target;     /* of a branch, from the start of the code */
        uint32_t case_count; /* of a switch */
        float float32;
        double float64;
    };
} IlInstruction;

/* False if the opcode is undefined or the instruction is cut short. */
static inline bool il_decode(Bytes code, uint32_t offset, IlInstruction *instruction)
{
    if (UNLIKELY(offset >= code.size))
        return false;
    uint32_t opcode = code.data[offset++];
    if (UNLIKELY(opcode == IL_TWO_BYTE_LEAD) && offset < code.size)
        opcode = opcode << 8 | code.data[offset++];
    IlOpInfo info = *il_op_info((IlOpcode)opcode);
    const uint8_t *operand = code.data + offset;
    uint32_t next = offset + info.operand_size;
    instruction->opcode = (IlOpcode)opcode;
    instruction->next = next;
    instruction->integer = 0;
    if (info.operand == OPERAND_NONE)
        return true;
    if (UNLIKELY(next > code.size))
        return false;
    switch (info.operand) {
    case OPERAND_UNDEFINED:
        return false;
    case OPERAND_INT8:
        instruction->integer = (int64_t)(int8_t)*operand;
        return true;
    case OPERAND_UINT8:
        instruction->integer = *operand;
        return true;
    case OPERAND_UINT16:
        instruction->integer = load_u16(operand);
        return true;
    case OPERAND_INT32:
        instruction->integer = (int32_t)load_u32(operand);
        return true;
    case OPERAND_INT64:
    case OPERAND_FLOAT64:
        instruction->integer = (int64_t)load_u64(operand);
        return true;
    case OPERAND_BRANCH8:
        instruction->integer = next + (uint32_t)(int8_t)*operand;
        return true;
    case OPERAND_BRANCH32:
        instruction->integer = next + load_u32(operand);
        return true;
    case OPERAND_SWITCH:
        instruction->integer = load_u32(operand);
        instruction->next = next + 4 * instruction->case_count;
        return instruction->case_count <= (code.size - next) / 4;
    default:
        instruction->integer = load_u32(operand);
        return true;
    }
}

/* `index` is below the switch's case_count. */
static inline uint32_t il_switch_target(Bytes code, const IlInstruction *instruction, uint32_t index)
{
    return instruction->next + load_u32(code.data + instruction->next - (size_t)4 * (instruction->case_count - index));
}
