/* The optimizer must not change what a function does. `differential_test FIRST COUNT` tries other seeds. */
#include "random_ir.h"

#include "jit/ir/text.h"
#include "jit/opt/opt.h"
#include "jit/verify/verify.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { RUNS = 12, MOST_STEPS = 20000 };

static uint64_t first_seed = 1;
static uint64_t seed_count = 1500 / WORK_DIVISOR;

static IrFunction *parse(Arena *arena, const char *text)
{
    Error err;
    IrFunction *function = ir_parse(arena, &text, &err);
    if (!function || !ir_verify(function, &err))
        fail_msg("%s", err.message);
    return function;
}

static IrFunction *optimize(Arena *arena, const char *text)
{
    Error err;
    IrFunction *function = parse(arena, text);
    if (!opt_run(function, true, &err))
        fail_msg("%s", err.message);
    return function;
}

static const char *print(Arena *arena, const IrFunction *function)
{
    Text text = {.arena = arena};
    ir_print(&text, function);
    return text_string(&text);
}

/* Returns how many runs ended with a result. */
static unsigned compare(const IrFunction *original, const IrFunction *optimized, uint64_t seed)
{
    unsigned returned = 0;
    for (uint64_t run = seed * RUNS; run < (seed + 1) * RUNS; run++) {
        Outcome expected = evaluate(original, run, MOST_STEPS);
        assert_int_not_equal(expected.ending, BROKE_MEMORY);
        if (expected.ending == RAN_TOO_LONG)
            continue;
        Outcome actual = evaluate(optimized, run, 10 * MOST_STEPS);
        if (actual.ending != expected.ending || actual.result != expected.result || actual.trace != expected.trace)
            fail_msg("%s: ending %d with 0x%" PRIx64 " became ending %d with 0x%" PRIx64 ", or the trace differs",
                     original->name, expected.ending, expected.result, actual.ending, actual.result);
        returned += expected.ending == RETURNED;
    }
    return returned;
}

static void optimized_functions_behave_the_same(void **state)
{
    (void)state;
    uint64_t returned = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        Arena arena = arena_open();
        const char *text = random_function(&arena, seed);
        returned += compare(parse(&arena, text), optimize(&arena, text), seed);
        arena_close(&arena);
    }
    assert_true(returned >= seed_count / 2 * RUNS / 4);
}

/* Stress packs a function of any size. Threading makes phis grow, before the move and after it. */
static void packed_functions_behave_the_same(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count / 5; seed++) {
        Arena arena = arena_open();
        const char *text = random_function(&arena, seed);
        IrFunction *function = parse(&arena, text);
        function->stress = seed;
        Error err;
        if (!opt_run_passes(function, "pack,promote,thread,pack", &err))
            fail_msg("%s", err.message);
        for (uint32_t i = 0; i < function->blocks.count; i++)
            assert_ptr_equal(function->blocks.items[i], function->blocks.items[0] + i);
        if (!opt_run(function, true, &err))
            fail_msg("%s", err.message);
        compare(parse(&arena, text), function, seed);
        arena_close(&arena);
    }
}

static void listings_survive_a_round_trip(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        Arena arena = arena_open();
        const char *text = random_function(&arena, seed);
        const char *listing = print(&arena, seed % 2 ? parse(&arena, text) : optimize(&arena, text));
        assert_string_equal(print(&arena, parse(&arena, listing)), listing);
        compare(parse(&arena, text), parse(&arena, listing), seed);
        arena_close(&arena);
    }
}

/* The quotient and remainder of the first argument, widened and spread over the whole range. */
static const char *division(Arena *arena, const char *type, const char *suffix, int64_t divisor, int64_t spread)
{
    return arena_format(arena,
                        "func \"division by %" PRId64 "\"\nb0: v0 = param.i32 @int0\n v1 = extend.%s i32 v0\n"
                        "v2 = mul.%s v1, %s(%" PRId64 ")\n v3 = const.%s %" PRId64 "\n v4 = div%s.%s v2, v3\n"
                        "v5 = rem%s.%s v2, v3\n v6 = xor.%s v4, v5\n return v6\n",
                        divisor, type, type, type, spread, type, divisor, suffix, type, suffix, type, type);
}

static void division_by_any_constant_is_exact(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (uint64_t seed = 0; seed < 4000 / WORK_DIVISOR; seed++) {
        Arena arena = arena_open();
        int64_t large = (int64_t)random >> random_below(&random, 64);
        int64_t divisor = seed % 3 ? large : random_integer(&random);
        int64_t spread = seed % 5 ? (int64_t)random : random_integer(&random);
        const char *text = division(&arena, seed & 1 ? "i32" : "i64", seed & 2 ? "_un" : "", divisor, spread);
        compare(parse(&arena, text), optimize(&arena, text), seed);
        arena_close(&arena);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimized_functions_behave_the_same),
        cmocka_unit_test(packed_functions_behave_the_same),
        cmocka_unit_test(listings_survive_a_round_trip),
        cmocka_unit_test(division_by_any_constant_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
