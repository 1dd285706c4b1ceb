/* Blocks and values keep the numbers in their names, and may be named before they are defined. */
#include "base/map.h"
#include "jit/ir/build.h"
#include "jit/ir/lanes.h"
#include "jit/ir/scanner.h"
#include "jit/ir/syntax.h"
#include "jit/ir/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct Parser {
    Scanner scanner;
    IrFunction *function;
    IrBlock *block;
    Map values;
    Map blocks;
    Map tables;
    VECTOR(IrInst *) unnamed;
    VECTOR(IrInst *) phi_constants;
    bool needs_predecessors;
} Parser;

/* An instruction while its line is read. */
typedef struct Draft {
    IrInst *inst;
    IrCall *call;
    MethodTable *table;
    VECTOR(IrInst *) inputs;
    VECTOR(IrArgument) arguments;
} Draft;

static IrInst *new_unnamed(Parser *parser)
{
    IrInst *inst = ARENA_NEW(parser->function->arena, IrInst);
    VECTOR_PUSH(parser->function->arena, &parser->unnamed, inst);
    return inst;
}

static IrInst *scan_value(Parser *parser)
{
    IrFunction *function = parser->function;
    uint32_t id = 0;
    if (!scan_numbered(&parser->scanner, "v", &id))
        return NULL;
    IrInst *value = map_get(&parser->values, id + 1);
    if (!value) {
        value = ARENA_NEW(function->arena, IrInst);
        value->id = id;
        function->inst_count = MAX(function->inst_count, id + 1);
        map_put(function->arena, &parser->values, id + 1, value);
    }
    return value;
}

static IrBlock *scan_block(Parser *parser)
{
    IrFunction *function = parser->function;
    uint32_t id = 0;
    if (!scan_numbered(&parser->scanner, "b", &id))
        return NULL;
    IrBlock *block = map_get(&parser->blocks, id + 1);
    if (!block) {
        uint32_t count = MAX(function->block_count, id + 1);
        block = ir_new_block(function);
        block->id = id;
        function->block_count = count;
        map_put(function->arena, &parser->blocks, id + 1, block);
    }
    return block;
}

static bool scan_block_list(Parser *parser, const char *symbol, IrBlockList *list)
{
    if (!scan_symbol(&parser->scanner, symbol))
        return false;
    for (IrBlock *block = scan_block(parser); block; block = scan_block(parser))
        VECTOR_PUSH(parser->function->arena, list, block);
    return true;
}

static bool scan_number(Scanner *scanner, IrInst *inst)
{
    if (ir_is_float(inst->type))
        return scan_real(scanner, &inst->real);
    if (!scan_integer(scanner, &inst->integer))
        return false;
    if (inst->type == TY_I32)
        inst->integer = (int32_t)inst->integer;
    return true;
}

static bool scan_fraction(Scanner *scanner, const char *key, float *value)
{
    double real = 0;
    if (!scan_symbol(scanner, key) || !scan_real(scanner, &real))
        return false;
    *value = (float)real;
    return true;
}

/* `i32(5)` makes a constant where it is used. */
static IrInst *scan_new_constant(Parser *parser, const IrInst *user)
{
    Scanner ahead = parser->scanner;
    unsigned type = 0;
    if (!scan_choice(&ahead, ir_type_words, &type) || !scan_symbol(&ahead, "("))
        return NULL;
    IrInst *constant = new_unnamed(parser);
    constant->op = IR_CONST;
    constant->type = (uint8_t)type;
    if (!scan_number(&ahead, constant) || !scan_symbol(&ahead, ")"))
        return NULL;
    if (user->op == IR_PHI)
        VECTOR_PUSH(ahead.arena, &parser->phi_constants, constant);
    else
        ir_insert(parser->block, NULL, constant);
    parser->scanner = ahead;
    return constant;
}

static bool scan_input(Parser *parser, Draft *draft)
{
    Scanner *scanner = &parser->scanner;
    IrInst *input = scan_value(parser);
    if (input && *scanner->at == '(') {
        scanner->at += strcspn(scanner->at, ")\n");
        scan_symbol(scanner, ")");
    }
    if (!input && !(input = scan_new_constant(parser, draft->inst)))
        return false;
    VECTOR_PUSH(scanner->arena, &draft->inputs, input);
    IrArgument argument = {0};
    if (draft->call && scan_location(scanner, &argument.location)) {
        scan_shape(scanner, &argument.shape);
        VECTOR_PUSH(scanner->arena, &draft->arguments, argument);
    }
    return true;
}

static bool scan_call_attribute(Scanner *scanner, IrCall *call)
{
    unsigned kind = 0;
    int64_t value = 0;
    if (scan_choice(scanner, ir_call_kind_words, &kind))
        call->kind = kind;
    else if (scan_setting(scanner, "target", &value))
        call->target = (const void *)(uintptr_t)value;
    else if (scan_setting(scanner, "pops", &value))
        call->stack_bytes = (uint32_t)value;
    else if (scan_word(scanner, "linked"))
        call->is_linked = true;
    else if (scan_word(scanner, "pure"))
        call->is_pure = true;
    else if (scan_word(scanner, "tail"))
        call->may_be_tail = true;
    else
        return scan_string(scanner, &call->name);
    return true;
}

static bool scan_table_attribute(Parser *parser, Draft *draft)
{
    Scanner *scanner = &parser->scanner;
    int64_t value = 0;
    if (scan_setting(scanner, "table", &value)) {
        draft->table = map_get(&parser->tables, (uint64_t)value + 1);
        if (!draft->table) {
            draft->table = ARENA_NEW(scanner->arena, MethodTable);
            map_put(scanner->arena, &parser->tables, (uint64_t)value + 1, draft->table);
        }
        draft->inst->table = draft->table;
    } else if (draft->table && scan_setting(scanner, "size", &value)) {
        draft->table->base_size = (uint32_t)value;
    } else if (draft->table && scan_setting(scanner, "references", &value)) {
        SlotMap *map = arena_allocate(scanner->arena, sizeof(SlotMap) + sizeof(SlotRun));
        map->run_count = 1;
        map->runs[0].count = (uint32_t)value; /* the data starts with so many */
        draft->table->references = map;
    } else if (draft->table && scan_setting(scanner, "flags", &value)) {
        draft->table->flags = (uint32_t)value;
    } else {
        return false;
    }
    return true;
}

/* Two hexadecimal digits for each byte, the lowest first. */
static bool scan_bytes(Parser *parser, IrInst *constant)
{
    const char *digits = NULL;
    size_t size = ir_type_size(constant->type);
    if (!scan_string(&parser->scanner, &digits) || strlen(digits) != 2 * size)
        return false;
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    constant->bytes = ir_intern_vector(parser->function, constant->type, bytes);
    return true;
}

static bool scan_row(Scanner *scanner, uint16_t *row)
{
    const char *start = scanner->at;
    bool has_key = scan_symbol(scanner, "row=");
    uint16_t number = 0;
    for (const char *name = target_row_names; has_key && *name; number++) {
        size_t length = strcspn(name, " ");
        if (length == strcspn(scanner->at, " \n") && memcmp(name, scanner->at, length) == 0) {
            scanner->at += length;
            *row = number;
            return true;
        }
        name += length + 1;
    }
    scanner->at = start;
    return false;
}

static bool scan_machine_attribute(Scanner *scanner, IrMachine *machine)
{
    unsigned width = 0;
    int64_t value = 0;
    if (scan_choice(scanner, ir_type_words, &width))
        machine->width = (uint8_t)width;
    else if (scan_setting(scanner, "immediate", &value))
        machine->immediate = (uint8_t)value;
    else if (scan_setting(scanner, "detail", &value))
        machine->detail = (uint32_t)value;
    else
        return scan_row(scanner, &machine->row);
    return true;
}

static bool scan_lanes(Scanner *scanner, IrLanes *lanes)
{
    unsigned operation = 0;
    unsigned lane = 0;
    unsigned vector = 0;
    if (!scan_choice(scanner, lane_operation_words, &operation) || !scan_choice(scanner, lane_type_words, &lane) ||
        !scan_choice(scanner, ir_type_words, &vector))
        return false;
    *lanes = (IrLanes){(uint8_t)operation, (uint8_t)lane, (uint8_t)vector};
    return true;
}

static bool scan_attribute(Parser *parser, Draft *draft)
{
    Scanner *scanner = &parser->scanner;
    IrInst *inst = draft->inst;
    unsigned has = ir_op_attributes[inst->op];
    unsigned index = 0;
    uint32_t number = 0;
    int64_t value = 0;
    if ((has & HAS_ACCESS && scan_choice(scanner, ir_type_words, &index)) ||
        (has & HAS_CONDITION && scan_choice(scanner, ir_condition_words, &index)))
        inst->access = (uint8_t)index;
    else if (scan_choice(scanner, ir_flag_words, &index))
        inst->flags |= 1 << index;
    else if (has & HAS_LOCAL && scan_numbered(scanner, "l", &number))
        inst->local = number < parser->function->locals.count ? parser->function->locals.items[number] : NULL;
    else if (has & HAS_MODE && scan_setting(scanner, "scale", &value))
        inst->scale = (uint8_t)value;
    else if (scan_setting(scanner, "offset", &value))
        inst->offset = (int32_t)value;
    else if (has & HAS_LAZY && scan_setting(scanner, "helper", &value))
        inst->lazy.helper = (uint32_t)value;
    else if (has & HAS_LAZY && scan_setting(scanner, "argument", &value))
        inst->lazy.argument = (LowPointer)value;
    else
        return (has & HAS_INTEGER && scan_number(scanner, inst)) ||
               (has & HAS_LOCATION && scan_location(scanner, &inst->location)) ||
               (has & HAS_SHAPE && scan_shape(scanner, &inst->shape)) ||
               (has & HAS_TABLE && scan_table_attribute(parser, draft)) ||
               (has & HAS_BYTES && scan_bytes(parser, inst)) ||
               (has & HAS_LANES && scan_lanes(scanner, &inst->lanes)) ||
               (has & HAS_MACHINE && scan_machine_attribute(scanner, &inst->machine)) ||
               (has & HAS_CALL && scan_call_attribute(scanner, draft->call));
    return true;
}

static bool parse_operation(Scanner *scanner, IrInst *inst)
{
    unsigned op = 0;
    while (op < IR_OP_COUNT && !scan_word(scanner, ir_op_info[op].text))
        op++;
    unsigned type = TY_VOID;
    if (op == IR_OP_COUNT || (scan_symbol(scanner, ".") && !scan_choice(scanner, ir_type_words, &type)))
        return false;
    inst->op = (uint8_t)op;
    inst->type = (uint8_t)type;
    inst->access = ir_op_attributes[op] & HAS_ACCESS ? inst->type : 0;
    return true;
}

static bool parse_inst(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    IrInst *inst = scan_value(parser);
    if (!parser->block || (inst && (inst->block || !scan_symbol(scanner, "="))))
        return false;
    inst = inst ? inst : new_unnamed(parser);
    if (!parse_operation(scanner, inst))
        return false;
    Draft draft = {.inst = inst};
    if (ir_op_attributes[inst->op] & HAS_CALL)
        inst->call = draft.call = ARENA_NEW(scanner->arena, IrCall);
    while (scan_input(parser, &draft) || scan_attribute(parser, &draft))
        continue;
    scan_block_list(parser, "->", &parser->block->successors);
    scan_fraction(scanner, "probability=", &parser->block->probability);
    inst->inputs = draft.inputs.items ? draft.inputs.items : &inst->next;
    inst->input_count = (uint16_t)draft.inputs.count;
    if (draft.call) {
        draft.call->arguments = draft.arguments.items;
        draft.call->argument_count = draft.arguments.count;
    }
    parser->needs_predecessors |= inst->op == IR_PHI;
    ir_insert(parser->block, NULL, inst);
    return !(ir_op_attributes[inst->op] & (HAS_LOCAL | HAS_SHAPE | HAS_TABLE | HAS_BYTES)) || inst->integer != 0;
}

static bool parse_block(Parser *parser, IrBlock *block)
{
    Scanner *scanner = &parser->scanner;
    if (block->first || !scan_symbol(scanner, ":"))
        return false;
    parser->block = block;
    VECTOR_PUSH(scanner->arena, &parser->function->blocks, block);
    unsigned bit = 0;
    int64_t value = 0;
    while (scan_choice(scanner, ir_block_flag_words, &bit))
        block->flags |= 1 << bit;
    if (scan_setting(scanner, "handler", &value))
        block->handler = (uint16_t)value;
    if (scan_fraction(scanner, "frequency=", &block->frequency) && scan_setting(scanner, "depth", &value))
        block->loop_depth = (uint32_t)value;
    parser->needs_predecessors |= scan_block_list(parser, "from", &block->predecessors);
    return scan_line_end(scanner) || parse_inst(parser);
}

static bool parse_local(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    uint32_t id = 0;
    const IrShape *shape = NULL;
    if (!scan_numbered(scanner, "l", &id) || id != parser->function->locals.count || !scan_shape(scanner, &shape))
        return false;
    IrLocal *local = ir_new_local(parser->function, shape, 0);
    unsigned bit = 0;
    int64_t offset = 0;
    while (scan_choice(scanner, ir_local_flag_words, &bit))
        local->flags |= 1u << bit;
    scan_setting(scanner, "offset", &offset);
    local->frame_offset = (int32_t)offset;
    return true;
}

static bool parse_handler(Parser *parser)
{
    unsigned kind = 0;
    if (!scan_choice(&parser->scanner, ir_handler_kind_words, &kind))
        return false;
    IrHandler handler = {.kind = kind, .entry = scan_block(parser)};
    handler.filter_entry = scan_block(parser);
    int64_t outer = NO_HANDLER;
    scan_setting(&parser->scanner, "outer", &outer);
    handler.outer = (uint16_t)outer;
    VECTOR_PUSH(parser->function->arena, &parser->function->handlers, handler);
    return true;
}

static bool parse_heading(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    if (!scan_word(scanner, "func") || !scan_string(scanner, &parser->function->name))
        return false;
    parser->function->tier = scan_word(scanner, "baseline") ? TIER_BASELINE : TIER_OPTIMIZED;
    int64_t pops = 0;
    scan_setting(scanner, "pops", &pops);
    parser->function->stack_argument_bytes = (uint32_t)pops;
    return true;
}

static bool parse_line(Parser *parser)
{
    if (!parser->function->name)
        return parse_heading(parser);
    if (scan_word(&parser->scanner, "local"))
        return parse_local(parser);
    if (scan_word(&parser->scanner, "handler"))
        return parse_handler(parser);
    IrBlock *block = scan_block(parser);
    return block ? parse_block(parser, block) : parse_inst(parser);
}

/* A block without a `from` list takes its predecessors in the order of the text. */
static void add_predecessors(IrFunction *function)
{
    bool *is_given = ARENA_ARRAY(function->arena, bool, function->block_count);
    IR_EACH_BLOCK(function, block)
        is_given[block->id] = block->predecessors.count > 0;
    IR_EACH_BLOCK(function, block)
        VECTOR_EACH(successor, &block->successors)
            if (!is_given[(*successor)->id])
                VECTOR_PUSH(function->arena, &(*successor)->predecessors, block);
}

static bool finish(Parser *parser, Error *err)
{
    IrFunction *function = parser->function;
    if (function->blocks.count == 0)
        return error_set(err, ERR_ARGUMENT, "expected a function with at least one block");
    uint32_t cursor = 0;
    for (const IrBlock *block; (block = map_next(&parser->blocks, &cursor));)
        if (!block->first)
            return error_set(err, ERR_ARGUMENT, "%s: b%u has no instructions", function->name, block->id);
    cursor = 0;
    for (const IrInst *value; (value = map_next(&parser->values, &cursor));)
        if (!value->block)
            return error_set(err, ERR_ARGUMENT, "%s: v%u is never defined", function->name, value->id);
    IrBlock *entry = function->blocks.items[0];
    VECTOR_EACH(constant, &parser->phi_constants)
        ir_insert(entry, entry->last, *constant);
    VECTOR_EACH(inst, &parser->unnamed)
        (*inst)->id = function->inst_count++;
    if (parser->needs_predecessors)
        add_predecessors(function);
    return true;
}

IrFunction *ir_parse(Arena *arena, const char **cursor, Error *err)
{
    Parser parser = {.scanner = {arena, *cursor}, .function = ir_new_function(arena)};
    for (Scanner *scanner = &parser.scanner; *scanner->at; scan_next_line(scanner)) {
        if (scan_line_end(scanner))
            continue;
        Scanner line = *scanner;
        if (parser.function->name && scan_word(&(Scanner){arena, line.at}, "func"))
            break;
        if (!parse_line(&parser) || !scan_line_end(scanner)) {
            error_set(err, ERR_ARGUMENT, "cannot parse \"%.*s\" at column %d", (int)strcspn(line.at, "\n"), line.at,
                      (int)(scanner->at - line.at) + 1);
            return NULL;
        }
    }
    *cursor = parser.scanner.at;
    return finish(&parser, err) ? parser.function : NULL;
}
