#include "random_program.h"

#include "machine.h"
#include "random_code.h"
#include "world.h"

#include <string.h>

enum { MAX_BLOCKS = 12, FUEL = 12, HANDLER_COUNT = 2 };

/* The fuel, and then a variable of each type. */
static const IrType first_types[] = {TY_I32, TY_I32, TY_I64, TY_F32, TY_F64, TY_REF, TY_BYREF};

typedef struct Planner {
    Author author;
    uint32_t main_count;
    IrBlock *mains[MAX_BLOCKS]; /* each has an edge to the next, and a phi for every variable */
    IrBlockList cold;
    VECTOR(IrInst *) phis;
} Planner;

static IrBlock *new_block(Author *author)
{
    static const float frequencies[] = {0.1f, 1, 1, 8, 64};
    IrBlock *block = ir_new_block(author->function);
    if (!author_choose(author, 3))
        block->handler = (uint16_t)author_choose(author, HANDLER_COUNT);
    block->frequency = frequencies[author_choose(author, COUNT_OF(frequencies))];
    block->loop_depth = author_choose(author, 3);
    return block;
}

static void connect(Author *author, IrBlock *from, IrBlock *to)
{
    VECTOR_PUSH(author->function->arena, &from->successors, to);
    if (author->function->tier == TIER_OPTIMIZED)
        VECTOR_PUSH(author->function->arena, &to->predecessors, from);
}

static void jump_to(Author *author, IrBlock *target)
{
    AUTHOR_EMIT(author, IR_JUMP, TY_VOID, NULL);
    connect(author, author->block, target);
    IrInst *phi = target->first;
    for (uint32_t variable = 0; phi && phi->op == IR_PHI; variable++, phi = phi->next)
        phi->inputs[phi->input_count++] = author->current[variable];
}

/* Every edge of a branch gets a block, which may have code of its own. */
static void add_edge(Planner *planner, uint32_t target, bool may_be_cold)
{
    Author *author = &planner->author;
    Author before = *author;
    author->block = new_block(author);
    connect(author, before.block, author->block);
    IrBlockList *list = &author->function->blocks;
    if (may_be_cold && !author_choose(author, 3)) {
        list = &planner->cold;
        author->block->flags = BLOCK_COLD;
        author->block->frequency = 0;
        author->call_rarity = 2;
    }
    VECTOR_PUSH(author->function->arena, list, author->block);
    for (unsigned count = author_choose(author, 2) * author_choose(author, 4); count; count--)
        author_statement(author);
    jump_to(author, planner->mains[target]);
    before.seed = author->seed;
    *author = before;
}

static uint32_t later_block(Planner *planner, uint32_t index)
{
    return index + 1 + author_choose(&planner->author, MIN(3, planner->main_count - index - 1));
}

static void end_with_loop(Planner *planner, uint32_t index)
{
    Author *author = &planner->author;
    IrInst *before = author_get(author, FUEL_VARIABLE);
    IrInst *fuel = AUTHOR_EMIT(author, IR_SUB, TY_I32, before, author_integer(author, TY_I32, 1));
    author_set(author, FUEL_VARIABLE, fuel);
    IrInst *phase = AUTHOR_EMIT(author, IR_AND, TY_I32, fuel, author_integer(author, TY_I32, INT32_MIN + 3));
    AUTHOR_EMIT(author, IR_BRANCH, TY_VOID, phase, author_integer(author, TY_I32, 0))->condition = IR_GT;
    add_edge(planner, index - author_choose(author, MIN(index + 1, 4)), true);
}

static void end_block(Planner *planner, uint32_t index)
{
    Author *author = &planner->author;
    switch (author_choose(author, 6)) {
    case 0:
        jump_to(author, planner->mains[index + 1]);
        return;
    case 1: {
        IrInst *value = author_expression(author, TY_I32, 1);
        value = AUTHOR_EMIT(author, IR_AND, TY_I32, value, author_integer(author, TY_I32, INT32_MIN + 3));
        AUTHOR_EMIT(author, IR_SWITCH, TY_VOID, value);
        for (unsigned count = 1 + author_choose(author, 3); count; count--)
            add_edge(planner, later_block(planner, index), true);
        break;
    }
    case 2:
    case 3:
        end_with_loop(planner, index);
        break;
    default:
        author_comparison(author, IR_BRANCH, TY_VOID, NULL, NULL);
        add_edge(planner, later_block(planner, index), true);
    }
    add_edge(planner, index + 1, false);
}

static void end_function(Author *author)
{
    IrInst *values[MAX_VARIABLES + 1];
    uint32_t count = author_choose(author, 4) ? author->variable_count : 2;
    for (uint32_t variable = 0; variable < count; variable++)
        values[variable] = author_get(author, variable);
    author_call(author, count, values);
    count = author_choose(author, RESULT_REGISTER_COUNT + 1);
    for (uint32_t i = 0; i < count; i++)
        values[i] = author_expression(author, author_type(author), 1);
    author_emit(author, IR_RETURN, TY_VOID, count, values);
}

/* Every variable starts as a parameter. */
static void begin_function(Author *author)
{
    IrFunction *function = author->function;
    IrInst *parameters[MAX_VARIABLES] = {0};
    uint32_t used[2] = {0};
    for (uint32_t variable = 0; variable < author->variable_count; variable++) {
        IrType type = variable < COUNT_OF(first_types) ? first_types[variable] : author_type(author);
        IrPlace place = ir_is_float(type) ? PLACE_FLOAT : PLACE_INTEGER;
        author->types[variable] = type;
        author->homes[variable] =
            function->tier == TIER_BASELINE ? ir_new_local(function, ir_scalar_shape(type), 0) : NULL;
        parameters[variable] = AUTHOR_EMIT(author, IR_PARAM, type, NULL);
        if (used[place] < ARGUMENT_REGISTER_COUNT) {
            parameters[variable]->location = (IrLocation){place, used[place]++};
        } else {
            parameters[variable]->location = (IrLocation){PLACE_STACK, function->stack_argument_bytes};
            function->stack_argument_bytes += 8;
        }
    }
    function->stack_argument_bytes = (uint32_t)align_up(function->stack_argument_bytes, 16);
    parameters[FUEL_VARIABLE] = author_integer(author, TY_I32, FUEL);
    for (uint32_t variable = 0; variable < author->variable_count; variable++)
        author_set(author, variable, parameters[variable]);
}

static void add_phis(Planner *planner, IrBlock *block)
{
    Author *author = &planner->author;
    for (uint32_t variable = 0; variable < author->variable_count; variable++) {
        IrInst *phi = ir_new_inst(author->function, IR_PHI, author->types[variable], 4 * MAX_BLOCKS);
        phi->input_count = 0;
        ir_insert(block, NULL, phi);
        VECTOR_PUSH(author->function->arena, &planner->phis, phi);
    }
}

static IrInst *replacement(IrInst **replacements, IrInst *value)
{
    while (replacements[value->id])
        value = replacements[value->id];
    return value;
}

static IrInst *only_other_input(IrInst **replacements, const IrInst *phi)
{
    IrInst *only = NULL;
    for (uint32_t i = 0; i < phi->input_count; i++) {
        IrInst *value = replacement(replacements, phi->inputs[i]);
        if (value != phi && only && value != only)
            return NULL;
        only = value == phi ? only : value;
    }
    return only;
}

static void remove_trivial_phis(Planner *planner)
{
    IrFunction *function = planner->author.function;
    IrInst **replacements = ARENA_ARRAY(function->arena, IrInst *, function->inst_count);
    for (unsigned round = 0; round < 3; round++) {
        VECTOR_EACH(phi, &planner->phis) {
            IrInst *only = (*phi)->block ? only_other_input(replacements, *phi) : NULL;
            if (only) {
                replacements[(*phi)->id] = only;
                ir_remove(*phi);
            }
        }
    }
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            for (uint32_t i = 0; i < inst->input_count; i++)
                inst->inputs[i] = replacement(replacements, inst->inputs[i]);
        }
    }
}

static void write_main_block(Planner *planner, uint32_t index)
{
    Author *author = &planner->author;
    author->block = planner->mains[index];
    VECTOR_PUSH(author->function->arena, &author->function->blocks, author->block);
    uint32_t variable = 0;
    IR_EACH_INST(author->block, phi)
        author->current[variable++] = phi;
    for (unsigned count = author_choose(author, author_choose(author, 4) ? 5 : 30); count; count--)
        author_statement(author);
    if (index + 1 < planner->main_count)
        end_block(planner, index);
    else
        end_function(author);
}

static void open_author(Author *author, Arena *arena, Tier tier)
{
    static const IrShape small_buffer = {.size = WORLD_BUFFER_SIZE, .alignment = 8};
    static const IrShape large_buffer = {.size = 9000, .alignment = 16};
    author->function = ir_new_function(arena);
    author->function->tier = tier;
    author->call_rarity = 3 + author_choose(author, 2) * 40;
    author->risk_rarity = 10 + author_choose(author, 3) * 300;
    author->variable_count =
        COUNT_OF(first_types) +
        author_choose(author, author_choose(author, 2) ? 8 : MAX_VARIABLES + 1 - COUNT_OF(first_types));
    author->buffer =
        ir_new_local(author->function, author_choose(author, 8) ? &small_buffer : &large_buffer, LOCAL_ZEROED);
    author->table = machine_allocate_low(sizeof(MethodTable));
    author->table->base_size = WORLD_OBJECT_SIZE + BASE_SIZE_BIAS;
    author->block = ir_new_block(author->function);
    author->block->frequency = 1;
    VECTOR_PUSH(arena, &author->function->blocks, author->block);
    for (unsigned i = 0; i < HANDLER_COUNT; i++)
        VECTOR_PUSH(arena, &author->function->handlers, (IrHandler){.outer = NO_HANDLER});
}

IrFunction *random_program(Arena *arena, uint64_t seed, Tier tier)
{
    Planner planner = {.author.seed = seed << 32};
    Author *author = &planner.author;
    open_author(author, arena, tier);
    begin_function(author);
    planner.main_count = 1 + author_choose(author, MAX_BLOCKS);
    for (uint32_t i = 0; i < planner.main_count; i++) {
        planner.mains[i] = new_block(author);
        if (tier == TIER_OPTIMIZED)
            add_phis(&planner, planner.mains[i]);
    }
    jump_to(author, planner.mains[0]);
    for (uint32_t i = 0; i < planner.main_count; i++)
        write_main_block(&planner, i);
    VECTOR_EACH(block, &planner.cold)
        VECTOR_PUSH(arena, &author->function->blocks, *block);
    remove_trivial_phis(&planner);
    return author->function;
}
