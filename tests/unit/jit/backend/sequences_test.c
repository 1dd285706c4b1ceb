/* The sequences that random programs do not reach, in both tiers. */
#include "machine.h"

#include "jit/ir/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { MAX_WORDS = 40 };

static Arena arena;
static Tier tier;
static unsigned trap_count;
static Trap last_trap;
static MachineRegisters trapped;

static void record_trap(Trap *trap)
{
    trap_count++;
    last_trap = *trap;
    trapped = *trap->registers;
}

static int open_machine(MAYBE_UNUSED void **state)
{
    arena = arena_open();
    machine_reset();
    machine.on_trap = record_trap;
    trap_count = 0;
    return 0;
}

static int close_machine(MAYBE_UNUSED void **state)
{
    arena_close(&arena);
    return 0;
}

static IrFunction *parse(const char *source)
{
    Error err;
    IrFunction *function = ir_parse(&arena, &source, &err);
    if (!function)
        fail_msg("%s", err.message);
    function->tier = tier;
    return function;
}

#define COMPILE(...) machine_compile(parse(arena_format(&arena, __VA_ARGS__)))

static uintptr_t run(uintptr_t first, uintptr_t second)
{
    machine.registers.general[ARGUMENT(0)] = first;
    machine.registers.general[ARGUMENT(1)] = second;
    assert_int_equal(machine_run(NULL, 0).error, ERR_NONE);
    return machine.registers.general[RESULT(0)];
}

static MethodTable *compile_with_table(const char *source, uint32_t base_size, uint32_t flags)
{
    MethodTable *table = machine_allocate_low(sizeof *table);
    *table = (MethodTable){.flags = flags, .base_size = base_size, .state = machine_allocate_low(sizeof(TypeState))};
    IrFunction *function = parse(source);
    IR_EACH_INST(function->blocks.items[0], inst) {
        if (inst->op == IR_NEW_OBJECT || inst->op == IR_NEW_ARRAY || inst->op == IR_CLASS_INIT)
            inst->table = table;
    }
    machine_compile(function);
    return table;
}

static uint8_t *give_nursery(size_t size)
{
    machine.mutator.allocation_next = arena_allocate(&arena, size);
    machine.mutator.allocation_end = machine.mutator.allocation_next + size;
    return machine.mutator.allocation_next;
}

static const char new_object[] = "func \"f\"\nb0:\n v0 = new_object.ref table=0 size=32\n return v0\n";
static const char new_array[] = "func \"f\"\nb0:\n v0 = param.i64 @int0\n v1 = new_array.ref table=0 size=24 v0\n"
                                " return v1\n";

static void objects_are_bumped_until_the_nursery_is_full(MAYBE_UNUSED void **state)
{
    MethodTable *table = compile_with_table(new_object, 32, 0);
    uint8_t *nursery = give_nursery(48);
    assert_ptr_equal(run(0, 0), nursery);
    assert_ptr_equal(run(0, 0), nursery + 24);
    assert_ptr_equal(object_table((Object *)(nursery + 24)), table);
    assert_int_equal(trap_count, 0);
    run(0, 0);
    assert_int_equal(last_trap.kind, HELPER_NEW_OBJECT);
    assert_ptr_equal(trapped.general[HELPER_REGISTER_NUMBER], table);
}

static void finalizable_and_large_objects_go_to_the_helper(MAYBE_UNUSED void **state)
{
    give_nursery(2 * (size_t)LARGE_OBJECT_SIZE);
    compile_with_table(new_object, 32, TABLE_HAS_FINALIZER);
    run(0, 0);
    compile_with_table(new_object, LARGE_OBJECT_SIZE + BASE_SIZE_BIAS, 0);
    run(0, 0);
    assert_int_equal(trap_count, 2);
}

static void only_small_arrays_are_bumped(MAYBE_UNUSED void **state)
{
    static const intptr_t refused[] = {LARGE_OBJECT_SIZE / 2 - 10, -1, INT64_MIN, (intptr_t)1 << 32, INT32_MAX};
    MethodTable *table = compile_with_table(new_array, 22, TABLE_HAS_ELEMENTS | 2);
    give_nursery(4 * (size_t)LARGE_OBJECT_SIZE);
    for (size_t length = 0; length < 10; length++) {
        Array *array = (Array *)run(length, 0);
        assert_ptr_equal(object_table(&array->header), table);
        assert_int_equal(array->length, length);
        assert_ptr_equal(machine.mutator.allocation_next, (uint8_t *)array + instance_size(table, length));
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        run((uintptr_t)refused[i], 0);
        assert_int_equal(trap_count, i + 1);
        assert_int_equal(machine.mutator.helper_argument, refused[i]);
    }
}

static void an_array_of_constant_length_is_bumped(MAYBE_UNUSED void **state)
{
    compile_with_table("func \"f\"\nb0:\n v0 = const.i64 3\n v1 = new_array.ref table=0 size=24 v0\n return v1\n", 24,
                       TABLE_HAS_ELEMENTS | 4);
    uint8_t *nursery = give_nursery(32);
    assert_int_equal(((Array *)run(0, 0))->length, 3);
    assert_ptr_equal(machine.mutator.allocation_next, nursery + 32);
    run(0, 0);
    assert_int_equal(machine.mutator.helper_argument, 3);
}

static void barriers_mark_only_cards_of_the_heap(MAYBE_UNUSED void **state)
{
    uint8_t cards[6] = {0};
    const uintptr_t heap = 1 << 20;
    const uintptr_t card = 1 << CARD_SHIFT;
    machine.mutator.card_table = (CardTable){(uint8_t *)((uintptr_t)&cards[1] - heap / card), heap, 4, &cards[1]};
    COMPILE("func \"f\"\nb0:\n v0 = param.byref @int0\n barrier v0 offset=8\n return\n");
    run(heap - 16, 0);
    run(heap + 4 * card - 8, 0);
    run(heap + card - 8, 0);
    COMPILE("func \"f\"\nb0:\n v0 = param.ref @int0\n v1 = param.i64 @int1\n barrier v0, v1 scale=8\n return\n");
    run(heap, 3 * card / 8);
    assert_memory_equal(cards, ((uint8_t[]){0, 0, CARD_DIRTY, 0, CARD_DIRTY, 0}), sizeof cards);
}

static void class_initialization_and_counting_call_only_when_due(MAYBE_UNUSED void **state)
{
    MethodTable *table = compile_with_table("func \"f\"\nb0:\n class_init table=0 size=24\n return\n", 24, 0);
    run(0, 0);
    assert_int_equal(last_trap.kind, HELPER_CLASS_INIT);
    table->state->initialized = 1;
    run(0, 0);
    int32_t *counter = machine_allocate_low(sizeof *counter);
    *counter = 1;
    COMPILE("func \"f\"\nb0:\n count %p\n poll\n fence 1\n return\n", (void *)counter);
    run(0, 0);
    assert_int_equal(trap_count, 1);
    run(0, 0);
    assert_int_equal(last_trap.kind, HELPER_TIER_UP);
    assert_ptr_equal(trapped.general[HELPER_REGISTER_NUMBER], counter);
}

static void fail_runtime_call(Trap *trap)
{
    record_trap(trap);
    machine.mutator.error.kind = ERR_ARGUMENT;
}

static void a_failed_runtime_call_raises_with_the_anchor_set(MAYBE_UNUSED void **state)
{
    COMPILE(
        "func \"f\"\nb0:\n v0 = thread.i64\n v1 = const.f64 1\n call runtime target=%p v0@int0, v1@float0\n return\n",
        (void *)machine.c_function);
    machine.on_trap = fail_runtime_call;
    Outcome outcome = machine_run(NULL, 0);
    assert_int_equal(outcome.error, ERR_ARGUMENT);
    assert_int_equal(outcome.offset, last_trap.offset);
    assert_ptr_equal(trapped.general[ARGUMENT(0)], &machine.mutator);
    if (COUNTS_VECTOR_ARGUMENTS)
        assert_int_equal((uint8_t)trapped.general[RESULT(0)], 1);
}

static uint64_t received[MAX_WORDS];
static uint32_t received_size;

static void receive_stack_arguments(Trap *trap)
{
    record_trap(trap);
    memcpy(received, trap->stack_arguments, received_size);
    trap->pop = received_size;
}

/* Passes the incoming words rotated by one, by value, and exchanges two registers. */
static void try_tail_call(uint32_t incoming, uint32_t outgoing)
{
    uint64_t words[MAX_WORDS];
    Text source = {.arena = &arena};
    text_format(&source, "func \"f\" pops=%u\nlocal l0 {%u/8 opaque} incoming offset=16\nb0:\n", incoming * 8,
                8 * MAX_WORDS);
    text_add(&source, " v100 = param.i64 @int0\n v101 = param.i64 @int7\n");
    for (uint32_t i = 0; i < outgoing; i++)
        text_format(&source, incoming ? " v%u = local_address.i64 l0 offset=%u\n" : " v%u = const.i64 %u\n", i,
                    incoming ? (i + 1) % incoming * 8 : 0);
    text_format(&source, " tail_call managed target=%p pops=%u v100@int7, v101@buffer0", (void *)machine.cell,
                outgoing * 8);
    for (uint32_t i = 0; i < outgoing; i++)
        text_format(&source, ", v%u@stack%u%s", i, i * 8, incoming ? " {8/8 i64@0}" : "");
    COMPILE("%s\n", text_string(&source));
    for (uint32_t i = 0; i < MAX_WORDS; i++)
        words[i] = 1000 + i;
    received_size = outgoing * 8;
    machine.registers.general[ARGUMENT(0)] = 1;
    machine.registers.general[ARGUMENT(7)] = 2;
    assert_int_equal(machine_run(words, incoming * sizeof *words).error, ERR_NONE);
    assert_int_equal(trapped.general[ARGUMENT(7)], 1);
    assert_int_equal(trapped.general[RETURN_BUFFER], 2);
    assert_ptr_equal(trapped.general[CELL_REGISTER_NUMBER], machine.cell);
    for (uint32_t i = 0; i < outgoing; i++)
        assert_int_equal(received[i], incoming ? words[(i + 1) % incoming] : 0);
}

static void tail_calls_replace_any_stack_arguments(MAYBE_UNUSED void **state)
{
    static const uint32_t counts[] = {0, 2, 4, 16, MAX_WORDS};
    machine.on_trap = receive_stack_arguments;
    for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(counts); i++)
        try_tail_call(counts[i / COUNT_OF(counts)], counts[i % COUNT_OF(counts)]);
    assert_int_equal(trap_count, COUNT_OF(counts) * COUNT_OF(counts));
}

static void more_arguments_than_ret_can_pop_are_popped(MAYBE_UNUSED void **state)
{
    enum { SIZE = 80000 };
    COMPILE("func \"f\" pops=%d\nb0:\n v0 = param.i32 @stack%d\n return v0\n", SIZE, SIZE - 8);
    uint8_t *arguments = arena_allocate(&arena, SIZE);
    arguments[SIZE - 8] = 42;
    assert_int_equal(machine_run(arguments, SIZE).error, ERR_NONE);
    assert_int_equal((uint32_t)machine.registers.general[RESULT(0)], 42);
}

static void check_allocated_stack(Trap *trap)
{
    const uint8_t *frame = (const uint8_t *)trap->registers->general[FRAME_POINTER];
    uint8_t *block = (uint8_t *)trap->registers->general[ARGUMENT(0)];
    size_t size = trap->registers->general[ARGUMENT(1)];
    assert_ptr_equal(*(void *const *)(frame + machine.code.stack_pointer_offset), trap->stack_arguments);
    assert_ptr_equal(block, size ? trap->stack_arguments : NULL);
    assert_ptr_equal(trap->stack_arguments + align_up(size, 16), frame - machine.code.frame_size);
    for (size_t i = 0; i < size; i++) {
        assert_true(!trap->registers->general[ARGUMENT(2)] || !block[i]);
        block[i] = 1;
    }
    trap_count++;
}

static void stack_allocation_is_aligned_and_recorded(MAYBE_UNUSED void **state)
{
    static const size_t sizes[] = {0, 1, 16, 17, 4096, 4097, 30000};
    machine.on_trap = check_allocated_stack;
    for (int zeroed = 0; zeroed <= 1; zeroed++) {
        COMPILE("func \"f\"\nb0:\n v0 = param.i64 @int0\n v1 = stack_allocate.i64 %d v0\n v2 = const.i64 %d\n"
                " call managed target=%p v1@int0, v0@int1, v2@int2\n return v0\n",
                zeroed, zeroed, (void *)machine.cell);
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            assert_int_equal(run(sizes[i], 0), sizes[i]);
    }
    assert_int_equal(trap_count, 2 * COUNT_OF(sizes));
}

static void check_locals(Trap *trap)
{
    const uint8_t *frame = (const uint8_t *)trap->registers->general[FRAME_POINTER];
    assert_int_equal(machine.code.fixed_slot_count, 3);
    assert_int_equal(frame_slot_kind(machine.code.slots[0]), SLOT_PINNED_BYREF);
    assert_int_equal(frame_slot_kind(machine.code.slots[1]), SLOT_REFERENCE);
    assert_int_equal(machine.code.slots[2], frame_slot(24, SLOT_REFERENCE));
    for (size_t i = 0; i < 2; i++)
        assert_null(*(void *const *)(frame + frame_slot_offset(machine.code.slots[i])));
    assert_int_equal(trap->registers->general[ARGUMENT(0)] % 16, 0);
    trap_count++;
}

static void pointer_locals_are_cleared_and_reported(MAYBE_UNUSED void **state)
{
    uint64_t arguments[2] = {0};
    COMPILE(
        "func \"f\" pops=16\nlocal l0 {8/8 byref@0} pinned\nlocal l1 {5000/8 opaque ref@4000}\nlocal l2 {1/1 u8@0}\n"
        "local l3 {16/16 opaque}\nlocal l4 {16/8 i64@0 ref@8} incoming offset=16\n"
        "b0:\n v0 = local_address.i64 l3\n call managed target=%p v0@int0\n return\n",
        (void *)machine.cell);
    machine.on_trap = check_locals;
    assert_int_equal(machine_run(arguments, sizeof arguments).error, ERR_NONE);
    assert_int_equal(trap_count, 1);
}

/* The method's call runs the filter, as the first pass of a throw would, and the filter makes a call of its own. */
static void run_filter(Trap *trap)
{
    HandlerRange range = machine_range(trap->offset);
    assert_int_equal(machine_safepoint(trap->offset).slot_count, 1);
    assert_int_equal(range.in_filter, trap_count++);
    if (range.in_filter)
        return;
    assert_int_equal(range.handler, 0);
    MachineRegisters registers = *trap->registers;
    registers.general[RESULT(0)] = 0;
    machine_enter(machine.code.start + machine.code.handlers[0].filter_entry, &registers, NULL, 0);
    assert_int_equal(registers.general[STACK_POINTER], 0);
    assert_int_equal((uint32_t)registers.general[RESULT(0)], 1);
}

static void a_filter_leaves_the_slots_of_its_method_alone(MAYBE_UNUSED void **state)
{
    COMPILE("func \"f\"\nhandler filter b2 b1\n"
            "b0: handler=0\n v0 = param.ref @int0\n call managed target=%p\n return v0\n"
            "b1: filter_entry in_filter\n v1 = caught.ref 0\n call managed target=%p\n v2 = const.ref 0\n"
            " v3 = compare.i32 eq v1, v2\n end_filter v3\n"
            "b2: handler_entry\n v4 = caught.ref 0\n v5 = caught.i64 1\n return v5, v4\n",
            (void *)machine.cell, (void *)machine.cell);
    machine.on_trap = run_filter;
    assert_int_equal(run(0x1230, 0), 0x1230);
    assert_int_equal(trap_count, 2);
    assert_true(machine.code.handlers[0].entry > machine.code.handlers[0].filter_entry);
}

static void signed_division_tells_overflow_from_zero(MAYBE_UNUSED void **state)
{
    static const struct {
        int64_t dividend;
        int64_t divisor;
        ErrorKind error;
    } cases[] = {{INT64_MIN, -1, ERR_OVERFLOW}, {INT64_MIN + 1, -1, ERR_NONE}, {INT64_MIN, 0, ERR_DIVIDE_BY_ZERO}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        COMPILE("func \"f\"\nb0:\n v0 = param.i64 @int2\n v1 = param.i64 @int0\n v2 = %s.i64 v1, v0\n return v2\n",
                i % 2 ? "div" : "rem");
        machine.registers.general[ARGUMENT(0)] = (uintptr_t)cases[i / 2].dividend;
        machine.registers.general[ARGUMENT(2)] = (uintptr_t)cases[i / 2].divisor;
        assert_int_equal(machine_run(NULL, 0).error, cases[i / 2].error);
    }
}

static void floats_keep_their_bits_as_integers(MAYBE_UNUSED void **state)
{
    COMPILE("func \"f\"\nb0:\n v0 = param.f32 @float1\n v1 = param.f64 @float0\n v2 = bitcast.i32 v0\n"
            " call managed target=%p v2@int0\n v3 = bitcast.i64 v1\n v4 = retype.byref v3\n return v4\n",
            (void *)machine.cell);
    machine.registers.vector[0][0] = 0x7FF0000000000001;
    machine.registers.vector[1][0] = 0xFF800001;
    assert_int_equal(run(0, 0), 0x7FF0000000000001);
    assert_int_equal((uint32_t)trapped.general[ARGUMENT(0)], 0xFF800001);
}

static void an_endless_loop_of_jumps_compiles(MAYBE_UNUSED void **state)
{
    COMPILE("func \"f\"\nb0:\n jump -> b1\nb1: from b0, b2\n jump -> b2\nb2: from b1\n jump -> b1\n");
    size_t size = sizeof JUMP_TO_ITSELF - 1;
    assert_memory_equal(machine.code.start + machine.code.size - size, JUMP_TO_ITSELF, size);
}

static void thousands_of_live_pointers_share_their_stack_maps(MAYBE_UNUSED void **state)
{
    enum { COUNT = 3000 };
    Text source = {.arena = &arena};
    text_add(&source, "func \"f\"\nb0:\n");
    for (unsigned i = 0; i < COUNT; i++)
        text_format(&source, " call managed target=%p\n v%u = result.ref @int0\n", (void *)machine.cell, i);
    for (unsigned i = COUNT; i-- > 0;)
        text_format(&source, " call managed target=%p v%u@int0\n", (void *)machine.cell, i);
    COMPILE("%s return\n", text_string(&source));
    run(0, 0);
    assert_int_equal(trap_count, 2 * COUNT);
    assert_int_equal(machine.code.slot_count, COUNT - 1);
}

/* Its first jump, to a slow path at the end, is longer than a conditional one can be on arm64. */
static void a_method_may_have_megabytes_of_code(MAYBE_UNUSED void **state)
{
    enum { COUNT = 32000 };
    Text source = {.arena = &arena};
    text_add(&source, "func \"f\"\nb0:\n v0 = param.i64 @int0\n v1 = param.i64 @int1\n v2 = div.i64 v0, v1\n");
    for (unsigned i = 0; i < COUNT; i++)
        text_add(&source, " copy {127/1 opaque} v0, v0\n");
    COMPILE("%s return v2\n", text_string(&source));
    assert_true(machine.code.size > 1 << 20);
    uintptr_t block = (uintptr_t)arena_allocate(&arena, 128);
    assert_int_equal(run(block, 8), block / 8);
    machine.registers.general[ARGUMENT(1)] = 0;
    assert_int_equal(machine_run(NULL, 0).error, ERR_DIVIDE_BY_ZERO);
}

static int use_baseline(MAYBE_UNUSED void **state)
{
    tier = TIER_BASELINE;
    return 0;
}

static int use_optimized(MAYBE_UNUSED void **state)
{
    tier = TIER_OPTIMIZED;
    return 0;
}

#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, open_machine, close_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(objects_are_bumped_until_the_nursery_is_full),
        MACHINE_TEST(finalizable_and_large_objects_go_to_the_helper),
        MACHINE_TEST(only_small_arrays_are_bumped),
        MACHINE_TEST(an_array_of_constant_length_is_bumped),
        MACHINE_TEST(barriers_mark_only_cards_of_the_heap),
        MACHINE_TEST(class_initialization_and_counting_call_only_when_due),
        MACHINE_TEST(a_failed_runtime_call_raises_with_the_anchor_set),
        MACHINE_TEST(tail_calls_replace_any_stack_arguments),
        MACHINE_TEST(more_arguments_than_ret_can_pop_are_popped),
        MACHINE_TEST(stack_allocation_is_aligned_and_recorded),
        MACHINE_TEST(pointer_locals_are_cleared_and_reported),
        MACHINE_TEST(a_filter_leaves_the_slots_of_its_method_alone),
        MACHINE_TEST(signed_division_tells_overflow_from_zero),
        MACHINE_TEST(floats_keep_their_bits_as_integers),
        MACHINE_TEST(an_endless_loop_of_jumps_compiles),
        MACHINE_TEST(a_method_may_have_megabytes_of_code),
        MACHINE_TEST(thousands_of_live_pointers_share_their_stack_maps),
    };
    return cmocka_run_group_tests_name("baseline", tests, use_baseline, NULL) +
           cmocka_run_group_tests_name("optimized", tests, use_optimized, NULL);
}
