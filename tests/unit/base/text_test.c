#include "base/any_case.h"
#include "base/error.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;

static void formatting_grows_the_text(MAYBE_UNUSED void **state)
{
    Text text = {.arena = &arena};
    assert_string_equal(text_string(&text), "");
    text_add(&text, "n=");
    text_format(&text, "%0500d", 7);
    text_add_char(&text, '!');
    assert_int_equal(strlen(text_string(&text)), 503);
    assert_true(text_starts_with(text_string(&text), "n=00") && text_ends_with(text_string(&text), "07!"));
}

static void every_width_survives_a_round_trip(MAYBE_UNUSED void **state)
{
    const char *text = "a\xC3\xA9\xE6\x97\xA5\xF0\x9F\x8D\xB7";
    const uint16_t expected[] = {'a', 0xE9, 0x65E5, 0xD83C, 0xDF77, 0};
    size_t length;
    const uint16_t *units = utf8_to_utf16(&arena, text, strlen(text), &length);
    assert_memory_equal(units, expected, sizeof expected);
    assert_string_equal(utf16_to_utf8(&arena, units, length), text);
    assert_string_equal(utf16_string_to_utf8(&arena, units), text);
    assert_null(utf16_string_to_utf8(&arena, NULL));
}

static void ill_formed_text_becomes_replacement_characters(MAYBE_UNUSED void **state)
{
    const uint16_t expected[] = {0xFFFD, 0xFFFD, 'x', 0xFFFD, 0xFFFD, 0xFFFD, 0xFFFD, 0};
    assert_memory_equal(utf8_to_utf16(&arena, "\xC0\x80x\xED\xA0\x80\xE6\x97", 8, NULL), expected, sizeof expected);
    const uint16_t lone[] = {0xDC00, 'x', 0xD800};
    assert_string_equal(utf16_to_utf8(&arena, lone, COUNT_OF(lone)), "\xEF\xBF\xBDx\xEF\xBF\xBD");
}

static void patterns_match_whole_strings(MAYBE_UNUSED void **state)
{
    assert_true(text_matches("*::Ma?n", "App.Program::Main"));
    assert_true(text_matches("*ab*", "aaab"));
    assert_true(text_matches("*", ""));
    assert_false(text_matches("Main", "Main2"));
    assert_false(text_matches("?", ""));
}

static void an_error_may_quote_itself_and_is_cut_when_long(MAYBE_UNUSED void **state)
{
    Error err;
    error_set(&err, ERR_ARGUMENT, "inner");
    error_set(&err, ERR_TYPE_LOAD, "outer: %s", err.message);
    assert_false(error_note(&err, "in %s", "context"));
    assert_string_equal(err.message, "outer: inner in context");
    for (int count = 0; count < 300; count++)
        error_note(&err, "more");
    assert_in_range(strlen(err.message), sizeof err.message - 2, sizeof err.message - 1);
    assert_string_equal(error_exception_name(err.kind), "System.TypeLoadException");
}

static void case_is_ignored_beyond_ascii(MAYBE_UNUSED void **state)
{
    assert_int_equal(any_case_compare("Größe.Жук", "GRÖßE.жУК"), 0);
    assert_int_equal(any_case_hash("Größe.Жук"), any_case_hash("GRÖßE.жУК"));
    assert_int_not_equal(any_case_compare("ı", "I"), 0);
    assert_int_not_equal(any_case_compare("é", "è"), 0);
    assert_int_not_equal(any_case_compare("a\xC3", "a"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_is_ignored_beyond_ascii),
        cmocka_unit_test(formatting_grows_the_text),
        cmocka_unit_test(every_width_survives_a_round_trip),
        cmocka_unit_test(ill_formed_text_becomes_replacement_characters),
        cmocka_unit_test(patterns_match_whole_strings),
        cmocka_unit_test(an_error_may_quote_itself_and_is_cut_when_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
