/* Metadata that grows reads back through the ordinary accessors. */
#include "metadata/blob.h"
#include "metadata/writer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TYPES = 3, MEMBERS = 3000 };

static void members_may_come_in_any_order(MAYBE_UNUSED void **state)
{
    Arena arena = arena_open();
    Metadata md;
    md_start_growing(&md, "test", &arena);
    for (int i = 0; i < TYPES; i++)
        md_append(&md, MD_ROW(MD_TEXT(MD_TYPE_DEF_NAME, "Type")));
    const char *early_name = md_string(&md, MD_TYPE_DEF_NAME, 1);
    MdRows early_members = {0};
    for (uint32_t i = 0; i < MEMBERS; i++) {
        Token field = md_append_member(&md, MD_TYPE_DEF_FIELDS, TYPES - i % TYPES,
                                       MD_ROW(MD_TEXT(MD_FIELD_NAME, arena_format(&arena, "f%u", i))));
        md_append(&md, MD_ROW(MD_NUMBER(MD_CONSTANT_PARENT, field), MD_NUMBER(MD_CONSTANT_TYPE, i)));
        if (i == 0)
            early_members = md_members(&md, MD_TYPE_DEF_FIELDS, TYPES);
    }
    assert_string_equal(early_name, "Type");
    assert_int_equal(early_members.count, 1);
    assert_int_equal(md_rows_at(early_members, 0), 1);
    for (uint32_t i = 0; i < MEMBERS; i++) {
        uint32_t row = md_rows_at(md_members(&md, MD_TYPE_DEF_FIELDS, TYPES - i % TYPES), i / TYPES);
        assert_string_equal(md_string(&md, MD_FIELD_NAME, row), arena_format(&arena, "f%u", i));
        assert_int_equal(md_member_owner(&md, MD_TYPE_DEF_FIELDS, row), TYPES - i % TYPES);
        uint32_t constant = md_find(&md, MD_CONSTANT_PARENT, token_make(MD_FIELD, row));
        assert_int_equal(md_cell(&md, MD_CONSTANT_TYPE, constant), i);
    }
    arena_close(&arena);
}

static void blobs_of_each_length_encoding_are_interned(MAYBE_UNUSED void **state)
{
    static const size_t sizes[] = {0, 0x7F, 0x80, 0x3FFF, 0x4000};
    static const uint8_t content[0x4000] = {1, 2, 3};
    Arena arena = arena_open();
    Metadata md;
    md_start_growing(&md, "test", &arena);
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        Bytes blob = {content, sizes[i % COUNT_OF(sizes)]};
        Token token = md_intern(&md, MD_ROW(MD_BYTES(MD_TYPE_SPEC_SIGNATURE, blob)));
        assert_int_equal(token, token_make(MD_TYPE_SPEC, i % COUNT_OF(sizes) + 1));
        assert_true(bytes_equal(md_blob(&md, MD_TYPE_SPEC_SIGNATURE, token_row(token)), blob));
    }
    arena_close(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_may_come_in_any_order),
        cmocka_unit_test(blobs_of_each_length_encoding_are_interned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
