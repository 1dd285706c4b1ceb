/* What optimized code should look like, and the folds that it must not make. */
#include "../machine.h"

#include "jit/ir/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;

static int open_machine(MAYBE_UNUSED void **state)
{
    arena = arena_open();
    machine_reset();
    return 0;
}

static int close_machine(MAYBE_UNUSED void **state)
{
    arena_close(&arena);
    return 0;
}

/* Returns the listing. Each instruction's IL offset is its id. */
static const char *compile(const char *source)
{
    Error err;
    IrFunction *function = ir_parse(&arena, &source, &err);
    if (!function)
        fail_msg("%s", err.message);
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst)
            inst->il_offset = inst->id;
    }
    machine_compile(function);
    Text listing = {.arena = &arena};
    backend_print(&listing, &machine.code);
    return text_string(&listing);
}

static void expect(const char *listing, const char *part)
{
    if (!strstr(listing, part))
        fail_msg("no \"%s\" in\n%s", part, listing);
}

static void loads_fold_into_their_users(MAYBE_UNUSED void **state)
{
    const char *listing = compile("func \"f\"\nb0:\n v0 = param.ref @int0\n v1 = param.i32 @int1\n"
                                  " v2 = const.i64 4096\n v3 = type_of.i64 v0 may_fault\n check eq 5 v3, v2\n"
                                  " v4 = length.i32 v0\n bounds_check v1, v4\n"
                                  " v5 = load.i32 v0 offset=16\n v6 = add.i32 v1, v5\n store i32 v6, v0 offset=16\n"
                                  " v7 = const.i32 4\n v8 = const.i32 0\n v9 = load.i32 u8 v0 offset=20\n"
                                  " v10 = and.i32 v9, v7\n check ne 5 v10, v8\n return\n");
    expect(listing, "cmp dword ptr [rdi], 0x1000");
    expect(listing, "cmp esi, [rdi+0x08]");
    expect(listing, "add [rdi+0x10], esi");
    expect(listing, "test byte ptr [rdi+0x14], 0x04");
    assert_null(strstr(listing, "sub rsp"));
}

static void an_access_that_may_fault_takes_an_index(MAYBE_UNUSED void **state)
{
    const char *listing = compile("func \"f\"\nb0:\n v0 = param.byref @int0\n v1 = param.i64 @int1\n"
                                  " v2 = address.byref v0, v1 scale=4\n v3 = load.i32 v2 may_fault\n return v3\n");
    expect(listing, "mov eax, [rdi+rsi*4]");
    machine.registers.general[RDI] = 0;
    machine.registers.general[RSI] = 1;
    assert_int_equal(machine_run(NULL, 0).error, ERR_NULL_REFERENCE);
}

static void values_are_made_where_they_are_wanted(MAYBE_UNUSED void **state)
{
    const char *listing = compile("func \"f\"\nb0:\n v0 = param.i64 @int0\n v1 = load.i64 v0\n"
                                  " v2 = load.i64 v0 offset=8\n call managed target=16 v0@int0, v1@int1, v2@int2\n"
                                  " return\n");
    expect(listing, "mov rsi, [rdi]");
    expect(listing, "mov rdx, [rdi+0x08]");
}

static void a_null_check_stays_before_the_load_that_relies_on_it(MAYBE_UNUSED void **state)
{
    compile("func \"f\"\nb0:\n v0 = param.ref @int0\n v1 = load.i32 v0 offset=8 may_fault\n"
            " v2 = load.i32 v0 offset=8000\n v3 = add.i32 v2, v1\n return v3, v2\n");
    machine.registers.general[RDI] = 0;
    Outcome outcome = machine_run(NULL, 0);
    assert_int_equal(outcome.error, ERR_NULL_REFERENCE);
    assert_int_equal(machine_il_offset(outcome.offset), 1);
}

static void an_index_with_an_unknown_upper_half_is_extended(MAYBE_UNUSED void **state)
{
    static const int32_t elements[] = {10, 11, 12};
    compile("func \"f\"\nb0:\n v0 = param.i64 @int0\n v1 = param.i32 @int1\n jump -> b1\n"
            "b1: from b0\n v2 = phi.i32 v1\n v3 = extend.i64 u32 v2\n v4 = load.i32 v0, v3 scale=4\n return v4\n");
    machine.registers.general[RDI] = (uintptr_t)elements;
    machine.registers.general[RSI] = 0x0100000000000002;
    assert_int_equal(machine_run(NULL, 0).error, ERR_NONE);
    assert_int_equal((int32_t)machine.registers.general[RAX], 12);
}

static void a_cold_call_costs_its_loop_nothing(MAYBE_UNUSED void **state)
{
    const char *listing =
        compile("func \"f\"\nb0: frequency=1 depth=0\n v0 = param.ref @int0\n v1 = param.i32 @int1\n"
                " v2 = const.i32 0\n v3 = const.i32 1\n jump -> b1\n"
                "b1: frequency=10 depth=1 from b0, b4\n v4 = phi.i32 v2, v9\n v5 = phi.i32 v2, v8\n"
                " v6 = extend.i64 u32 v4\n v7 = load.i32 v0, v6 scale=4 offset=16\n branch lt v7, v2 -> b6, b2\n"
                "b2: frequency=10 depth=1 from b1\n jump -> b3\n"
                "b3: frequency=10 depth=1 from b2, b6\n v8 = add.i32 v5, v7\n v9 = add.i32 v4, v3\n"
                " branch lt v9, v1 -> b4, b5\n"
                "b4: frequency=9 depth=1 from b3\n jump -> b1\n"
                "b5: frequency=1 depth=0 from b3\n return v8\n"
                "b6: cold frequency=0.01 depth=1 from b1\n call managed target=0x1000 v7@int0\n jump -> b3\n");
    expect(listing, "; live ref:[rbp-");
    assert_true(strstr(listing, "[rbp-") > strstr(listing, " ret"));
    assert_true(strstr(listing, " jmp") > strstr(listing, " ret"));
}

#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, open_machine, close_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(loads_fold_into_their_users),
        MACHINE_TEST(an_access_that_may_fault_takes_an_index),
        MACHINE_TEST(values_are_made_where_they_are_wanted),
        MACHINE_TEST(a_null_check_stays_before_the_load_that_relies_on_it),
        MACHINE_TEST(an_index_with_an_unknown_upper_half_is_extended),
        MACHINE_TEST(a_cold_call_costs_its_loop_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
