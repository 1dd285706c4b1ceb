#include "jit/import/scan.h"

#include "base/limits.h"
#include "jit/import/structure.h"
#include "metadata/il_reader.h"

#define VARIABLE(opcode, action, is_local, implied) [IL_INDEX(IL_##opcode)] = {VARIABLE_##action, is_local, implied}
#define NUMBERED(opcode, action, is_local)                                                \
    VARIABLE(opcode##_0, action, is_local, 0), VARIABLE(opcode##_1, action, is_local, 1), \
        VARIABLE(opcode##_2, action, is_local, 2), VARIABLE(opcode##_3, action, is_local, 3)
#define WITH_OPERAND(opcode, action, is_local) \
    VARIABLE(opcode, action, is_local, 0), VARIABLE(opcode##_S, action, is_local, 0)

const VariableOpcode variable_opcodes[IL_INDEX_COUNT] = {
    NUMBERED(LDARG, LOAD, false),     NUMBERED(LDLOC, LOAD, true),          NUMBERED(STLOC, STORE, true),
    WITH_OPERAND(LDARG, LOAD, false), WITH_OPERAND(LDLOC, LOAD, true),      WITH_OPERAND(STARG, STORE, false),
    WITH_OPERAND(STLOC, STORE, true), WITH_OPERAND(LDARGA, ADDRESS, false), WITH_OPERAND(LDLOCA, ADDRESS, true),
};

/* What is known of one offset. */
enum {
    MARK_INSTRUCTION = 1 << 0,
    MARK_BLOCK = 1 << 1,
    MARK_FALLS_IN = 1 << 2,
    MARK_TARGET = 1 << 3,
    MARK_JOIN = 1 << 4,
    MARK_THROW = 1 << 5,
};

typedef struct Scanner {
    IlScan *scan;
    Bytes code;
    uint8_t *marks;
    uint32_t argument_count;
    uint32_t local_count;
    Error *err;
} Scanner;

static bool invalid(Scanner *scanner, uint32_t offset, const char *problem)
{
    return error_set(scanner->err, ERR_INVALID_PROGRAM, "Invalid IL at offset 0x%X: %s.", offset, problem);
}

static void mark_block(Scanner *scanner, uint32_t offset, uint8_t marks)
{
    scanner->scan->block_count += !(scanner->marks[offset] & MARK_BLOCK);
    scanner->marks[offset] |= MARK_BLOCK | marks;
}

static bool mark_target(Scanner *scanner, uint32_t offset, uint32_t target, uint8_t marks)
{
    if (target >= scanner->code.size)
        return invalid(scanner, offset, "a branch leaves the method");
    mark_block(scanner, target, marks | MARK_TARGET | (scanner->marks[target] & MARK_TARGET ? MARK_JOIN : 0));
    if (target <= offset) {
        /* Until the blocks are numbered, this table holds where each loop ends. */
        scanner->scan->block_numbers[target] = offset + 1;
        scanner->scan->has_loop = true;
    }
    return true;
}

/* A variable that does not exist is an error only in code that is reached. */
static void note_variable(Scanner *scanner, VariableOpcode opcode, uint32_t operand)
{
    uint32_t number = opcode.implied + operand;
    if (number >= (opcode.is_local ? scanner->local_count : scanner->argument_count))
        return;
    VariableUse *use = &scanner->scan->variables[number + (opcode.is_local ? scanner->argument_count : 0)];
    use->stores += opcode.action == VARIABLE_STORE && use->stores < 2;
    use->has_address_taken |= opcode.action == VARIABLE_ADDRESS;
}

static bool note_branch(Scanner *scanner, uint32_t offset, const IlInstruction *instruction)
{
    IlOpcode opcode = instruction->opcode;
    bool leaves = opcode == IL_LEAVE || opcode == IL_LEAVE_S;
    bool falls_through = !leaves && opcode != IL_BR && opcode != IL_BR_S;
    if (falls_through)
        mark_block(scanner, instruction->next, MARK_FALLS_IN);
    if (opcode != IL_SWITCH)
        return mark_target(scanner, offset, instruction->target, leaves ? MARK_JOIN : 0);
    for (uint32_t i = 0; i < instruction->case_count; i++) {
        if (!mark_target(scanner, offset, il_switch_target(scanner->code, instruction, i), 0))
            return false;
    }
    return true;
}

static void note_other(Scanner *scanner, uint32_t offset, const IlInstruction *instruction)
{
    IlScan *scan = scanner->scan;
    switch (instruction->opcode) {
    case IL_RET:
        scan->has_return = true;
        return;
    case IL_JMP:
        scan->has_return = true;
        scan->has_tail_call = true;
        return;
    case IL_THROW:
        scanner->marks[offset] |= MARK_THROW;
        return;
    case IL_RETHROW:
        scan->has_rethrow = true;
        return;
    case IL_ENDFINALLY:
    case IL_ENDFILTER:
        return;
    case IL_CALLVIRT:
        scan->has_virtual_call = true;
        break;
    case IL_LOCALLOC:
        scan->has_localloc = true;
        break;
    case IL_TAIL:
        scan->has_tail_call = true;
        break;
    default:
        break;
    }
    scanner->marks[instruction->next] |= MARK_FALLS_IN;
}

static bool is_prefix(IlOpcode opcode)
{
    return opcode > 0xFF && (opcode == IL_TAIL || opcode == IL_VOLATILE || opcode == IL_UNALIGNED ||
                             opcode == IL_CONSTRAINED || opcode == IL_READONLY || opcode == IL_NO);
}

static bool accesses_memory(IlOpcode opcode)
{
    return (opcode >= IL_LDIND_I1 && opcode <= IL_STIND_R8) || opcode == IL_STIND_I || opcode == IL_LDFLD ||
           opcode == IL_STFLD || opcode == IL_LDOBJ || opcode == IL_STOBJ || opcode == IL_INITBLK || opcode == IL_CPBLK;
}

/* ECMA-335 III.2. */
static bool prefix_suits(Bytes code, const IlInstruction *prefix, const IlInstruction *instruction)
{
    IlOpcode opcode = instruction->opcode;
    switch (prefix->opcode) {
    case IL_TAIL:
        return (opcode == IL_CALL || opcode == IL_CALLI || opcode == IL_CALLVIRT) && instruction->next < code.size &&
               code.data[instruction->next] == IL_RET;
    case IL_VOLATILE:
        return accesses_memory(opcode) || opcode == IL_LDSFLD || opcode == IL_STSFLD;
    case IL_UNALIGNED:
        return accesses_memory(opcode) && (prefix->integer == 1 || prefix->integer == 2 || prefix->integer == 4);
    case IL_CONSTRAINED:
        return opcode == IL_CALLVIRT || opcode == IL_CALL || opcode == IL_LDFTN;
    case IL_READONLY:
        return opcode == IL_LDELEMA || opcode == IL_CALL || opcode == IL_CALLVIRT;
    default:
        return true;
    }
}

static bool check_prefix(Scanner *scanner, uint32_t offset, const IlInstruction *prefix)
{
    IlInstruction instruction = *prefix;
    do {
        if (!il_decode(scanner->code, instruction.next, &instruction) || instruction.opcode == prefix->opcode)
            return invalid(scanner, offset, "a prefix is repeated, or no instruction follows it");
    } while (is_prefix(instruction.opcode));
    return prefix_suits(scanner->code, prefix, &instruction) ||
           invalid(scanner, offset, "a prefix does not suit the instruction after it");
}

static bool scan_instructions(Scanner *scanner)
{
    IlInstruction instruction;
    bool is_prefixed = false; /* then it is one instruction with its prefix, as far as branches go */
    for (uint32_t offset = 0; offset < scanner->code.size; offset = instruction.next) {
        if (!il_decode(scanner->code, offset, &instruction))
            return invalid(scanner, offset, "the instruction is undefined or cut short");
        scanner->marks[offset] |= is_prefixed ? 0 : MARK_INSTRUCTION;
        is_prefixed = is_prefix(instruction.opcode);
        if (UNLIKELY(is_prefixed) && !check_prefix(scanner, offset, &instruction))
            return false;
        VariableOpcode variable = variable_opcodes[IL_INDEX(instruction.opcode)];
        if (variable.action)
            note_variable(scanner, variable, (uint32_t)instruction.integer);
        IlOperand operand = il_op_info(instruction.opcode)->operand;
        if (operand != OPERAND_BRANCH8 && operand != OPERAND_BRANCH32 && operand != OPERAND_SWITCH)
            note_other(scanner, offset, &instruction);
        else if (!note_branch(scanner, offset, &instruction))
            return false;
    }
    return true;
}

static void mark_clauses(Scanner *scanner, const IlBody *body)
{
    for (uint32_t i = 0; i < body->clause_count; i++) {
        const IlClause *clause = &body->clauses[i];
        mark_block(scanner, clause->try_offset, MARK_JOIN);
        mark_block(scanner, clause->try_offset + clause->try_length, MARK_JOIN);
        mark_block(scanner, clause->handler_offset, MARK_JOIN);
        mark_block(scanner, clause->handler_offset + clause->handler_length, MARK_JOIN);
        if (clause->kind == IL_CLAUSE_FILTER)
            mark_block(scanner, clause->filter_offset, MARK_JOIN);
    }
}

static bool number_blocks(Scanner *scanner, Arena *arena)
{
    IlScan *scan = scanner->scan;
    scan->blocks = ARENA_ARRAY(arena, IlBlock, scan->block_count);
    scan->block_count = 0;
    uint32_t loop_end = 0;
    for (uint32_t offset = 0; offset < scanner->code.size; offset++) {
        uint8_t marks = scanner->marks[offset];
        if (marks & MARK_BLOCK) {
            if (!(marks & MARK_INSTRUCTION))
                return invalid(scanner, offset, "a branch or handler points inside an instruction");
            loop_end = MAX(loop_end, scan->block_numbers[offset]);
            scan->blocks[scan->block_count++] = (IlBlock){
                .offset = offset,
                .is_join = (marks & MARK_JOIN) || ((marks & MARK_TARGET) && (marks & MARK_FALLS_IN)),
                .is_loop_header = scan->block_numbers[offset] != 0,
                .is_in_loop = offset < loop_end,
            };
            scan->block_numbers[offset] = scan->block_count;
        }
        if (marks & MARK_THROW)
            scan->blocks[scan->block_count - 1].throws = true;
    }
    return true;
}

bool scan_body(Arena *arena, const IlBody *body, uint32_t argument_count, uint32_t local_count, IlScan *scan,
               Error *err)
{
    if (body->code.size > IL_SIZE_LIMIT)
        return error_set(err, ERR_INVALID_PROGRAM, "There are %zu bytes of IL, and the limit is %d,", body->code.size,
                         IL_SIZE_LIMIT);
    *scan = (IlScan){
        .block_numbers = ARENA_ARRAY(arena, uint32_t, body->code.size + 1),
        .variables = ARENA_ARRAY(arena, VariableUse, argument_count + local_count),
    };
    Scanner scanner = {.scan = scan,
                       .code = body->code,
                       .marks = ARENA_ARRAY(arena, uint8_t, body->code.size + 1),
                       .argument_count = argument_count,
                       .local_count = local_count,
                       .err = err};
    if (body->code.size == 0)
        return invalid(&scanner, 0, "the method is empty");
    mark_block(&scanner, 0, MARK_FALLS_IN);
    mark_clauses(&scanner, body);
    return scan_instructions(&scanner) && number_blocks(&scanner, arena) &&
           (!body->clause_count || structure_check(arena, body, scan, err));
}

Surroundings scan_surroundings(const IlScan *scan, uint32_t offset)
{
    if (!scan->block_surroundings)
        return (Surroundings){0};
    uint32_t first = 0;
    for (uint32_t end = scan->block_count; end - first > 1;) {
        uint32_t middle = first + (end - first) / 2;
        if (scan->blocks[middle].offset <= offset)
            first = middle;
        else
            end = middle;
    }
    return scan->block_surroundings[first];
}
