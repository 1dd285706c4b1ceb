/* Random programs must do the same when compiled as when evaluated, while every safepoint moves every object and
 * every call destroys every register. An argument sets how many seeds to try, and a second the first of them; a
 * single seed is also listed. */
#include "evaluator.h"
#include "machine.h"
#include "random_program.h"

#include "jit/ir/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { RUBBISH = 0xC3, MAX_STACK_ARGUMENTS = 64 };

typedef struct Behaviour {
    uint64_t trace;
    ErrorKind error;
    uint32_t il_offset;
    uint16_t handler;
} Behaviour;

static uint64_t first_seed = 1;
static uint64_t seed_count = 1000;
static const IrInst **by_il_offset;

static uint64_t *register_at(MachineRegisters *registers, IrLocation location, bool is_result)
{
    if (location.place == PLACE_FLOAT)
        return registers->vector[location.index];
    return &registers->general[is_result ? RESULT(location.index) : ARGUMENT(location.index)];
}

static uint64_t *argument_at(MachineRegisters *registers, uint8_t *stack, IrLocation location)
{
    return location.place == PLACE_STACK ? (uint64_t *)(stack + location.index)
                                         : register_at(registers, location, false);
}

static void relocate_slots(const Trap *trap, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        world_relocate(
            (uintptr_t *)(trap->registers->general[FRAME_POINTER] + frame_slot_offset(machine.code.slots[i])));
}

static void collect(const Trap *trap)
{
    Safepoint safepoint = machine_safepoint(trap->offset);
    unsigned registers = safepoint.reference_registers | safepoint.byref_registers;
    assert_true(trap->kind < HELPER_COUNT || !registers);
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
        if (safepoint.reference_registers >> reg & 1)
            assert_int_equal((trap->registers->general[reg] - (uintptr_t)world.spaces) % WORLD_OBJECT_SIZE *
                                 (trap->registers->general[reg] != 0),
                             0);
        if (registers >> reg & 1)
            world_relocate(&trap->registers->general[reg]);
    }
    relocate_slots(trap, 0, machine.code.fixed_slot_count);
    relocate_slots(trap, safepoint.first_slot, safepoint.slot_count);
    world_finish_collection();
}

static void destroy_registers(MachineRegisters *registers, IrCallKind kind)
{
    unsigned kept = 1 << FRAME_POINTER | 1 << THREAD_POINTER | (kind == CALL_LEAF ? KEPT_BY_C : 0);
    memset(registers->vector, RUBBISH, sizeof registers->vector);
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
        if (!(kept >> reg & 1))
            memset(&registers->general[reg], RUBBISH, sizeof registers->general[reg]);
    }
}

static void check_call_state(const Trap *trap, const IrCall *call)
{
    bool is_managed = call->kind == CALL_MANAGED;
    assert_int_equal(trap->kind, is_managed ? TRAP_MANAGED : TRAP_C);
    assert_int_equal(machine.mutator.mode, call->kind == CALL_NATIVE ? MODE_NATIVE : MODE_MANAGED);
    assert_ptr_equal(machine.mutator.anchor.frame, is_managed ? 0 : trap->registers->general[FRAME_POINTER]);
    assert_ptr_equal(machine.mutator.anchor.pc, is_managed ? NULL : machine.code.start + trap->offset);
    assert_int_equal(machine_range(trap->offset).offset, machine_range(trap->offset + 1).offset);
    assert_ptr_equal(trap->stack_arguments + call->stack_bytes,
                     trap->registers->general[FRAME_POINTER] - machine.code.frame_size);
    if (is_managed && !call->is_linked)
        assert_ptr_equal(trap->registers->general[CELL_REGISTER_NUMBER], machine.cell);
}

static void serve_call(Trap *trap)
{
    const IrInst *inst = by_il_offset[machine_il_offset(trap->offset)];
    assert_int_equal(inst->op, IR_CALL);
    const IrCall *call = inst->call;
    check_call_state(trap, call);
    world_observe(TY_I32, inst->il_offset);
    world_observe(TY_I32, machine_range(trap->offset).handler);
    for (uint32_t i = 0; i < call->argument_count; i++) {
        uint64_t *argument = argument_at(trap->registers, trap->stack_arguments, call->arguments[i].location);
        if (call->arguments[i].shape)
            world_observe_bytes(argument, call->arguments[i].shape->size);
        else
            world_observe(inst->inputs[i]->type, *argument);
    }
    if (call->kind != CALL_LEAF)
        collect(trap);
    destroy_registers(trap->registers, call->kind);
    for (const IrInst *result = inst->next; result->op == IR_RESULT; result = result->next)
        *register_at(trap->registers, result->location, true) =
            world_invent(result->type, location_salt(result->location));
    trap->pop = call->kind == CALL_MANAGED ? call->stack_bytes : 0;
}

static void on_trap(Trap *trap)
{
    if (trap->kind >= HELPER_COUNT) {
        serve_call(trap);
    } else if (trap->kind != HELPER_NATIVE_RETURN) {
        const IrInst *inst = by_il_offset[machine_il_offset(trap->offset)];
        assert_int_equal(machine_range(trap->offset).handler, inst->block->handler);
        collect(trap);
        trap->registers->general[HELPER_REGISTER_NUMBER] = world_invent(TY_REF, 0);
    }
}

static Behaviour evaluated_behaviour(const IrFunction *function)
{
    const IrInst *thrower;
    ErrorKind error = evaluate(function, &thrower);
    world_observe_memory();
    return (Behaviour){world.trace, error, error ? thrower->il_offset : 0, error ? thrower->block->handler : 0};
}

static void observe_results(const IrInst *end)
{
    uint32_t used[2] = {0};
    for (uint32_t i = 0; i < end->input_count; i++) {
        IrPlace place = ir_is_float(end->inputs[i]->type) ? PLACE_FLOAT : PLACE_INTEGER;
        world_observe(end->inputs[i]->type, *register_at(&machine.registers, (IrLocation){place, used[place]++}, true));
    }
}

static Behaviour compiled_behaviour(IrFunction *function)
{
    uint64_t stack[MAX_STACK_ARGUMENTS];
    const IrInst *end = NULL;
    by_il_offset = ARENA_ARRAY(function->arena, const IrInst *, function->inst_count);
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            by_il_offset[inst->il_offset] = inst;
            end = inst->op == IR_RETURN ? inst : end;
            if (inst->op == IR_PARAM)
                *argument_at(&machine.registers, (uint8_t *)stack, inst->location) =
                    world_invent(inst->type, location_salt(inst->location));
        }
    }
    machine.on_trap = on_trap;
    machine.mutator.poll_limit = UINTPTR_MAX;
    Outcome outcome = machine_run(stack, function->stack_argument_bytes);
    if (!outcome.error)
        observe_results(end);
    world_observe_memory();
    if (!outcome.error)
        return (Behaviour){.trace = world.trace};
    return (Behaviour){world.trace, outcome.error, machine_il_offset(outcome.offset),
                       machine_range(outcome.offset).handler};
}

static void list(const IrFunction *function)
{
    Text text = {.arena = function->arena};
    ir_print(&text, function);
    backend_print(&text, &machine.code);
    puts(text_string(&text));
}

static ErrorKind try_seed(uint64_t seed, Tier tier)
{
    Arena arena = arena_open();
    machine_reset();
    world.low = machine_allocate_low(sizeof(WorldMemory));
    IrFunction *function = random_program(&arena, seed, tier);
    world_reset(seed);
    Behaviour expected = evaluated_behaviour(function);
    machine_compile(function);
    if (seed_count == 1)
        list(function);
    world_reset(seed);
    Behaviour actual = compiled_behaviour(function);
    if (actual.error != expected.error || actual.il_offset != expected.il_offset || actual.handler != expected.handler)
        fail_msg("error %d at %u, not %d at %u", actual.error, actual.il_offset, expected.error, expected.il_offset);
    assert_int_equal(actual.trace, expected.trace);
    arena_close(&arena);
    return actual.error;
}

static uint64_t current_seed;

static void try_seeds(Tier tier)
{
    uint64_t returns = 0;
    for (current_seed = first_seed; current_seed < first_seed + seed_count; current_seed++)
        returns += try_seed(current_seed, tier) == ERR_NONE;
    /* Programs that all threw at once would prove little. */
    assert_true(returns >= seed_count / 2);
}

static int name_failed_seed(MAYBE_UNUSED void **state)
{
    if (current_seed < first_seed + seed_count)
        print_error("the seed was %llu\n", (unsigned long long)current_seed);
    return 0;
}

static void baseline_code_matches_the_evaluator(MAYBE_UNUSED void **state)
{
    try_seeds(TIER_BASELINE);
}

static void optimized_code_matches_the_evaluator(MAYBE_UNUSED void **state)
{
    try_seeds(TIER_OPTIMIZED);
}

int main(int argument_count, char **arguments)
{
    if (argument_count > 1)
        seed_count = strtoull(arguments[1], NULL, 10);
    if (argument_count > 2)
        first_seed = strtoull(arguments[2], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(baseline_code_matches_the_evaluator, name_failed_seed),
        cmocka_unit_test_teardown(optimized_code_matches_the_evaluator, name_failed_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
