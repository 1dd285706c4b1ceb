/* Blobs, signatures, instructions and method bodies, from bytes written out here. */
#include "metadata/blob.h"
#include "metadata/il_body.h"
#include "metadata/il_reader.h"
#include "metadata/metadata.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define BYTES(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

static void compressed_integers_match_the_standard(MAYBE_UNUSED void **state)
{
    BlobReader reader = blob_reader(BYTES(0x7F, 0x80, 0x80, 0xAE, 0x57, 0xC0, 0, 0x40, 0, 0xDF, 0xFF, 0xFF, 0xFF));
    assert_int_equal(blob_compressed(&reader), 0x7F);
    assert_int_equal(blob_compressed(&reader), 0x80);
    assert_int_equal(blob_compressed(&reader), 0x2E57);
    assert_int_equal(blob_compressed(&reader), 0x4000);
    assert_int_equal(blob_compressed(&reader), 0x1FFFFFFF);
    assert_false(reader.failed);

    reader = blob_reader(BYTES(0x06, 0x7B, 0x80, 0x01, 0xC0, 0, 0, 0x01));
    assert_int_equal(blob_compressed_signed(&reader), 3);
    assert_int_equal(blob_compressed_signed(&reader), -3);
    assert_int_equal(blob_compressed_signed(&reader), -8192);
    assert_int_equal(blob_compressed_signed(&reader), -268435456);
}

static void a_failed_read_fails_all_later_ones(MAYBE_UNUSED void **state)
{
    BlobReader reader = blob_reader(BYTES(0xC1, 0x01, 0x01));
    assert_int_equal(blob_compressed(&reader), 0);
    assert_int_equal(blob_u8(&reader), 0);
    assert_true(reader.failed);
}

static void skipping_a_type_stops_after_it(MAYBE_UNUSED void **state)
{
    BlobReader reader =
        blob_reader(BYTES(ELEMENT_CMOD_OPT, 5, ELEMENT_GENERICINST, ELEMENT_CLASS, 9, 2, ELEMENT_ARRAY, ELEMENT_I4, 2,
                          1, 5, 0, ELEMENT_FNPTR, 0, 1, ELEMENT_VOID, ELEMENT_VAR, 0, 42));
    blob_skip_type(&reader);
    assert_int_equal(blob_u8(&reader), 42);
}

static void endless_nesting_is_refused(MAYBE_UNUSED void **state)
{
    static uint8_t pointers[1 << 20];
    memset(pointers, ELEMENT_PTR, sizeof pointers);
    BlobReader reader = blob_reader((Bytes){pointers, sizeof pointers});
    blob_skip_type(&reader);
    assert_true(reader.failed);
}

static void operands_are_decoded(MAYBE_UNUSED void **state)
{
    Bytes code = BYTES(0x1F, 0xFE, 0xFE, 0x0C, 0x00, 0x80, 0x2B, 0xF8, 0x45, 1, 0, 0, 0, 0xF1, 0xFF, 0xFF, 0xFF);
    IlInstruction instruction;
    assert_true(il_decode(code, 0, &instruction));
    assert_int_equal(instruction.opcode, IL_LDC_I4_S);
    assert_int_equal(instruction.integer, -2);
    assert_true(il_decode(code, instruction.next, &instruction));
    assert_string_equal(il_op_text(instruction.opcode), "ldloc");
    assert_int_equal(instruction.integer, 0x8000);
    assert_true(il_decode(code, instruction.next, &instruction));
    assert_int_equal(instruction.target, 0);
    assert_true(il_decode(code, instruction.next, &instruction));
    assert_int_equal(il_switch_target(code, &instruction, 0), 2);
    assert_int_equal(instruction.next, code.size);
}

static void bad_instructions_are_refused(MAYBE_UNUSED void **state)
{
    IlInstruction instruction;
    assert_false(il_decode(BYTES(0x24), 0, &instruction));
    assert_false(il_decode(BYTES(0xFE), 0, &instruction));
    assert_false(il_decode(BYTES(0xFE, 0xFF), 0, &instruction));
    assert_false(il_decode(BYTES(0x20, 1, 2, 3), 0, &instruction));
    assert_false(il_decode(BYTES(0x45, 0, 0, 0, 0x40), 0, &instruction));
    assert_false(il_decode(BYTES(0x00), 1, &instruction));
}

static void clauses_must_lie_inside_the_code(MAYBE_UNUSED void **state)
{
    uint8_t bytes[] = {
        0x1B, 0x30, 3, 0, 3, 0, 0, 0, 1, 0, 0, 0x11, /* a fat header */
        0,    0,    0, 0,                            /* three instructions, and padding */
        0x01, 16,   0, 0,                            /* a small section */
        2,    0,    0, 0, 1, 1, 0, 2, 0, 0, 0, 0,    /* try [0, 1) finally [1, 3) */
    };
    Arena arena = arena_open();
    IlBody body;
    Error err;
    assert_true(il_body_read(&arena, (Bytes){bytes, sizeof bytes}, &body, &err));
    assert_true(body.init_locals);
    assert_int_equal(body.locals_token, 0x11000001);
    assert_int_equal(body.clause_count, 1);
    assert_int_equal(body.clauses[0].kind, IL_CLAUSE_FINALLY);
    assert_int_equal(body.clauses[0].handler_length, 2);
    for (size_t size = 0; size < sizeof bytes; size++)
        assert_false(il_body_read(&arena, (Bytes){bytes, size}, &body, &err));
    bytes[27] = 3; /* the handler's length */
    assert_false(il_body_read(&arena, (Bytes){bytes, sizeof bytes}, &body, &err));
    assert_int_equal(err.kind, ERR_INVALID_PROGRAM);
    arena_close(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_integers_match_the_standard),
        cmocka_unit_test(a_failed_read_fails_all_later_ones),
        cmocka_unit_test(skipping_a_type_stops_after_it),
        cmocka_unit_test(endless_nesting_is_refused),
        cmocka_unit_test(operands_are_decoded),
        cmocka_unit_test(bad_instructions_are_refused),
        cmocka_unit_test(clauses_must_lie_inside_the_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
