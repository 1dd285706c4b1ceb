#include "host/version.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static FrameworkVersion version(const char *text)
{
    FrameworkVersion parsed;
    assert_true(framework_version_parse(text, &parsed));
    return parsed;
}

static void versions_are_ordered_semantically(MAYBE_UNUSED void **state)
{
    static const char *const ascending[] = {"9.0.20",      "10.0.0-preview.2", "10.0.0-preview.10", "10.0.0-rc",
                                            "10.0.0-rc.1", "10.0.0",           "10.0.2+build",      "10.0.12"};
    for (size_t index = 1; index < COUNT_OF(ascending); index++) {
        FrameworkVersion lower = version(ascending[index - 1]);
        FrameworkVersion higher = version(ascending[index]);
        assert_true(framework_version_compare(&lower, &higher) < 0);
        assert_true(framework_version_compare(&higher, &lower) > 0);
    }
}

static void malformed_versions_are_refused(MAYBE_UNUSED void **state)
{
    static const char *const texts[] = {"", "10", "10.0", "10.0.", "10.0.0.0", "10.0.0-", "1.x.0", "99999999999.0.0"};
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        assert_false(framework_version_parse(texts[index], &(FrameworkVersion){0}));
}

static void each_policy_picks_its_version(MAYBE_UNUSED void **state)
{
    const FrameworkVersion installed[] = {version("2.1.0"), version("2.1.7"), version("2.2.1"),     version("2.2.3"),
                                          version("3.1.0"), version("4.0.2"), version("5.0.0-rc.1")};
    static const char *const cases[][3] = {
        {"Disable", "2.1.0", "2.1.0"},    {"Disable", "2.1.1", "none"},      {"LatestPatch", "2.1.0", "2.1.7"},
        {"LatestPatch", "2.0.0", "none"}, {"Minor", "2.0.0", "2.1.7"},       {"Minor", "2.1.8", "2.2.3"},
        {"Minor", "2.3.0", "none"},       {"LatestMinor", "2.1.0", "2.2.3"}, {"major", "2.3.0", "3.1.0"},
        {"Major", "4.1.0", "5.0.0-rc.1"}, {"LatestMajor", "2.1.0", "4.0.2"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        RollForward policy;
        assert_true(roll_forward_parse(cases[index][0], &policy));
        FrameworkVersion requested = version(cases[index][1]);
        const FrameworkVersion *chosen = roll_forward_choose(policy, &requested, installed, COUNT_OF(installed), false);
        assert_string_equal(chosen ? chosen->text : "none", cases[index][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_ordered_semantically),
        cmocka_unit_test(malformed_versions_are_refused),
        cmocka_unit_test(each_policy_picks_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
