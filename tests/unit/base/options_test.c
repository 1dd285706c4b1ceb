#include "base/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void each_kind_of_option_sets_its_field(MAYBE_UNUSED void **state)
{
    Options parsed = {0};
    Error err;
    assert_true(options_parse(&parsed, "--tier=optimized", &err));
    assert_true(options_parse(&parsed, "--stats", &err));
    assert_true(options_parse(&parsed, "--dump=*::a=b", &err));
    assert_int_equal(parsed.tiers, TIERS_OPTIMIZED_ONLY);
    assert_true(options_parse(&parsed, "--pause-budget=12.05", &err));
    assert_int_equal(parsed.pause_budget, 12050000);
    assert_true(parsed.stats);
    assert_string_equal(parsed.dump, "*::a=b");
}

static void a_mistake_is_named(MAYBE_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"--stat", "unknown option '--stat'"},
        {"--stats=1", "--stats takes no value"},
        {"--dump", "--dump needs a value: --dump=PATTERN"},
        {"--pause-budget=0", "--pause-budget takes milliseconds above 0 and below a million, such as 0.5, not '0'"},
        {"--pause-budget=2ms", "--pause-budget takes milliseconds above 0 and below a million, such as 0.5, not '2ms'"},
        {"--tier=base", "--tier takes tiered|baseline|optimized, not 'base'"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Error err;
        assert_false(options_parse(&(Options){0}, cases[index][0], &err));
        assert_string_equal(err.message, cases[index][1]);
    }
}

static void our_variable_overrides_stock_settings(MAYBE_UNUSED void **state)
{
    Options parsed = {0};
    Error err;
    clearenv();
    setenv("DOTNET_TieredCompilation", "0", 1);
    setenv("COMPlus_PerfMapEnabled", "1", 1);
    assert_true(options_read_environment(&parsed, &err));
    assert_int_equal(parsed.tiers, TIERS_OPTIMIZED_ONLY);
    assert_true(parsed.perf_map);
    setenv("CLARET_OPTIONS", " --tier=baseline  --verify-heap", 1);
    assert_true(options_read_environment(&parsed, &err));
    assert_int_equal(parsed.tiers, TIERS_BASELINE_ONLY);
    assert_true(parsed.verify_heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_option_sets_its_field),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(our_variable_overrides_stock_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
