#include "jit/ir/build.h"
#include "jit/ir/lanes.h"
#include "jit/ir/syntax.h"
#include "jit/ir/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct Printer {
    Text *text;
    VECTOR(const MethodTable *) tables; /* numbered as they first appear */
} Printer;

static void print_flags(Text *text, unsigned flags, const char *const *words)
{
    for (unsigned bit = 0; words[bit]; bit++)
        if (flags >> bit & 1)
            text_format(text, " %s", words[bit]);
}

static void print_shape(Text *text, const IrShape *shape)
{
    text_format(text, " {%u/%u", shape->size, shape->alignment);
    for (uint32_t i = 0; i < shape->piece_count; i++)
        text_format(text, " %s@%u", ir_type_words[shape->pieces[i].type], shape->pieces[i].offset);
    if (shape->piece_count == 0) {
        text_add(text, " opaque");
        for (uint32_t i = 0; i < shape->pointer_count; i++) {
            bool is_byref = frame_slot_kind(shape->pointers[i]) == SLOT_BYREF;
            text_format(text, " %s@%d", is_byref ? "byref" : "ref", frame_slot_offset(shape->pointers[i]));
        }
    }
    text_add_char(text, '}');
}

static void print_integer(Text *text, const IrInst *inst)
{
    if (ir_is_float(inst->type))
        text_format(text, "%.17g", inst->real);
    else if (inst->integer > -0x100000 && inst->integer < 0x100000)
        text_format(text, "%" PRId64, inst->integer);
    else
        text_format(text, "0x%" PRIx64, ir_unsigned(inst));
}

static void print_location(Text *text, IrLocation location)
{
    text_format(text, "@%s%u", ir_place_words[location.place], location.index);
}

static void print_table(Printer *printer, const MethodTable *table)
{
    uint32_t number = 0;
    while (number < printer->tables.count && printer->tables.items[number] != table)
        number++;
    if (number == printer->tables.count)
        VECTOR_PUSH(printer->text->arena, &printer->tables, table);
    text_format(printer->text, " table=%u size=%u", number, table->base_size);
    if (table->flags)
        text_format(printer->text, " flags=0x%x", table->flags);
}

static void print_call(Text *text, const IrCall *call)
{
    text_format(text, " %s", ir_call_kind_words[call->kind]);
    if (call->name)
        text_format(text, " \"%s\"", call->name);
    if (call->target)
        text_format(text, " target=0x%" PRIxPTR, (uintptr_t)call->target);
    if (call->stack_bytes)
        text_format(text, " pops=%u", call->stack_bytes);
    text_format(text, "%s%s%s", call->is_linked ? " linked" : "", call->is_pure ? " pure" : "",
                call->may_be_tail ? " tail" : "");
}

static void print_bytes(Text *text, const IrInst *constant)
{
    text_add(text, " \"");
    for (uint32_t i = 0; i < ir_type_size(constant->type); i++)
        text_format(text, "%02x", constant->bytes[i]);
    text_add_char(text, '"');
}

static void print_machine(Text *text, IrMachine machine)
{
    const char *name = target_row_names;
    for (uint32_t row = 0; row < machine.row; row++)
        name = strchr(name, ' ') + 1;
    text_format(text, " row=%.*s %s", (int)strcspn(name, " "), name, ir_type_words[machine.width]);
    if (machine.immediate)
        text_format(text, " immediate=0x%x", machine.immediate);
    if (machine.detail)
        text_format(text, " detail=0x%x", machine.detail);
}

static void print_attributes(Printer *printer, const IrInst *inst)
{
    Text *text = printer->text;
    unsigned attributes = ir_op_attributes[inst->op];
    if (attributes & HAS_CONDITION)
        text_format(text, " %s", ir_condition_words[inst->condition]);
    if (attributes & HAS_ACCESS && inst->access != inst->type)
        text_format(text, " %s", ir_type_words[inst->access]);
    if (attributes & HAS_INTEGER) {
        text_add_char(text, ' ');
        print_integer(text, inst);
    }
    if (attributes & HAS_LOCAL)
        text_format(text, " l%u", inst->local->id);
    if (attributes & HAS_LOCATION) {
        text_add_char(text, ' ');
        print_location(text, inst->location);
    }
    if (attributes & HAS_SHAPE)
        print_shape(text, inst->shape);
    if (attributes & HAS_TABLE)
        print_table(printer, inst->table);
    if (attributes & HAS_CALL)
        print_call(text, inst->call);
    if (attributes & HAS_BYTES)
        print_bytes(text, inst);
    if (attributes & HAS_LANES)
        text_format(text, " %s %s %s", lane_operation_words[inst->lanes.operation], lane_type_words[inst->lanes.lane],
                    ir_type_words[inst->lanes.vector]);
    if (attributes & HAS_MACHINE)
        print_machine(text, inst->machine);
    if (attributes & HAS_LAZY)
        text_format(text, " helper=%u argument=0x%x", inst->lazy.helper, inst->lazy.argument);
}

static void print_input(Text *text, const IrInst *inst, unsigned position)
{
    const IrInst *input = inst->inputs[position];
    text_add(text, position ? ", " : " ");
    if (!input) {
        text_add(text, "missing");
        return;
    }
    text_format(text, "v%u", input->id);
    if (ir_is_constant(input)) {
        text_add_char(text, '(');
        print_integer(text, input);
        text_add_char(text, ')');
    }
    if (ir_op_attributes[inst->op] & HAS_CALL && position < inst->call->argument_count) {
        print_location(text, inst->call->arguments[position].location);
        if (inst->call->arguments[position].shape)
            print_shape(text, inst->call->arguments[position].shape);
    }
}

static void print_inst(Printer *printer, const IrInst *inst)
{
    Text *text = printer->text;
    if (inst->type == TY_VOID)
        text_format(text, "    %s", ir_op_info[inst->op].text);
    else
        text_format(text, "    v%u = %s.%s", inst->id, ir_op_info[inst->op].text, ir_type_words[inst->type]);
    print_attributes(printer, inst);
    for (unsigned i = 0; i < inst->input_count; i++)
        print_input(text, inst, i);
    if (ir_op_attributes[inst->op] & HAS_MODE && ir_index(inst))
        text_format(text, " scale=%u", inst->scale);
    if (inst->offset)
        text_format(text, " offset=%d", inst->offset);
    print_flags(text, inst->flags, ir_flag_words);
}

static void print_blocks(Text *text, const char *word, const IrBlockList *blocks)
{
    for (uint32_t i = 0; i < blocks->count; i++)
        text_format(text, "%s b%u", i ? "," : word, blocks->items[i]->id);
}

static void print_block(Printer *printer, const IrBlock *block)
{
    Text *text = printer->text;
    text_format(text, "b%u:", block->id);
    print_flags(text, block->flags, ir_block_flag_words);
    if (block->handler != NO_HANDLER)
        text_format(text, " handler=%u", block->handler);
    if (block->frequency > 0)
        text_format(text, " frequency=%.3g depth=%u", (double)block->frequency, block->loop_depth);
    print_blocks(text, " from", &block->predecessors);
    for (const IrInst *inst = block->first; inst; inst = inst->next) {
        text_add_char(text, '\n');
        print_inst(printer, inst);
    }
    print_blocks(text, " ->", &block->successors);
    if (block->probability >= 0 && block->successors.count == 2)
        text_format(text, " probability=%.3g", (double)block->probability);
    text_add_char(text, '\n');
}

static void print_handler(Text *text, const IrHandler *handler)
{
    text_format(text, "handler %s", ir_handler_kind_words[handler->kind]);
    if (handler->entry)
        text_format(text, " b%u", handler->entry->id);
    if (handler->entry && handler->filter_entry)
        text_format(text, " b%u", handler->filter_entry->id);
    if (handler->outer != NO_HANDLER)
        text_format(text, " outer=%u", handler->outer);
    text_add_char(text, '\n');
}

void ir_print(Text *text, const IrFunction *function)
{
    Printer printer = {.text = text};
    text_format(text, "func \"%s\"", function->name ? function->name : "");
    if (function->tier == TIER_BASELINE)
        text_add(text, " baseline");
    if (function->stack_argument_bytes)
        text_format(text, " pops=%u", function->stack_argument_bytes);
    text_add_char(text, '\n');
    VECTOR_EACH(local, &function->locals) {
        text_format(text, "local l%u", (*local)->id);
        print_shape(text, (*local)->shape);
        print_flags(text, (*local)->flags, ir_local_flag_words);
        if ((*local)->frame_offset)
            text_format(text, " offset=%d", (*local)->frame_offset);
        text_add_char(text, '\n');
    }
    VECTOR_EACH(handler, &function->handlers)
        print_handler(text, handler);
    IR_EACH_BLOCK(function, block)
        print_block(&printer, block);
}
