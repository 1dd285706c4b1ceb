/* Reads whole assemblies of the framework, intact and damaged. */
#include "base/target.h"
#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "metadata/il_body.h"
#include "metadata/il_reader.h"
#include "metadata/pe.h"
#include "metadata/schema.h"

#include <sys/mman.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static void open_framework_file(const char *name, PeImage *image)
{
    static char path[4096];
    Error err;
    assert_non_null(getenv("CLARET_TEST_FRAMEWORK"));
    snprintf(path, sizeof path, "%s/%s", getenv("CLARET_TEST_FRAMEWORK"), name);
    assert_true(pe_open_file(image, path, &err));
}

static bool signature_is_sound(Bytes signature)
{
    BlobReader reader = blob_reader(signature);
    for (uint32_t types = blob_method_header(&reader).parameter_count + 1; types > 0; types--)
        blob_skip_type(&reader);
    return !reader.failed && blob_remaining(&reader) == 0;
}

static bool operand_is_sound(const Metadata *md, Bytes code, const IlInstruction *instruction)
{
    Bytes units;
    switch (il_op_info(instruction->opcode)->operand) {
    case OPERAND_STRING:
        return md_user_string(md, instruction->token, &units);
    case OPERAND_METHOD:
    case OPERAND_FIELD:
    case OPERAND_TYPE:
    case OPERAND_SIGNATURE:
    case OPERAND_TOKEN:
        return md_has_token(md, instruction->token);
    case OPERAND_BRANCH8:
    case OPERAND_BRANCH32:
        return instruction->target < code.size;
    case OPERAND_SWITCH:
        return instruction->case_count == 0 || il_switch_target(code, instruction, 0) < code.size;
    default:
        return true;
    }
}

static bool body_is_sound(const PeImage *image, const Metadata *md, uint32_t rva)
{
    Arena arena = arena_open();
    IlBody body;
    Error err;
    bool sound = il_body_read(&arena, pe_from_rva(image, rva), &body, &err);
    IlInstruction instruction = {0};
    while (sound && instruction.next < body.code.size)
        sound = il_decode(body.code, instruction.next, &instruction) && operand_is_sound(md, body.code, &instruction);
    arena_close(&arena);
    return sound;
}

static bool rows_include(MdRows rows, uint32_t row)
{
    for (uint32_t i = 0; i < rows.count; i++) {
        if (md_rows_at(rows, i) == row)
            return true;
    }
    return false;
}

static bool is_member_list(MdColumn column)
{
    return column == MD_TYPE_DEF_FIELDS || column == MD_TYPE_DEF_METHODS || column == MD_METHOD_DEF_PARAMS ||
           column == MD_PROPERTY_MAP_PROPERTIES || column == MD_EVENT_MAP_EVENTS;
}

static bool cell_is_sound(const Metadata *md, MdColumn column, uint32_t row)
{
    switch (md_column_schemas[column].kind) {
    case CELL_STRING:
        return strlen(md_string(md, column, row)) > 0 || md_cell(md, column, row) == 0;
    case CELL_BLOB:
        return md_blob(md, column, row).data;
    case CELL_GUID:
        return load_u64(md_guid(md, column, row) + 8) != 0 || md_cell(md, column, row) == 0;
    case CELL_ROW:
    case CELL_CODED:
        break;
    default:
        return true;
    }
    if (is_member_list(column)) {
        MdRows members = md_members(md, column, row);
        return members.count == 0 || md_member_owner(md, column, md_rows_at(members, members.count - 1)) == row;
    }
    Token target = md_token(md, column, row);
    if (token_is_nil(target))
        return true;
    bool is_searched = md_column_schemas[column].is_key || column == MD_NESTED_CLASS_ENCLOSING;
    return md_has_token(md, target) && (!is_searched || rows_include(md_find_all(md, column, target), row));
}

/* Reads every cell, signature and instruction. */
static unsigned count_faults(const PeImage *image, const Metadata *md)
{
    unsigned faults = 0;
    for (unsigned column = 0; column < MD_COLUMN_COUNT; column++) {
        for (uint32_t row = 1; row <= md->columns[column].count; row++)
            faults += !cell_is_sound(md, column, row);
    }
    for (uint32_t row = 1; row <= md_row_count(md, MD_METHOD_DEF); row++) {
        uint32_t rva = md_cell(md, MD_METHOD_DEF_RVA, row);
        faults += !signature_is_sound(md_blob(md, MD_METHOD_DEF_SIGNATURE, row));
        faults += rva != 0 && !body_is_sound(image, md, rva);
    }
    return faults + md_find_attribute(md, token_make(MD_ASSEMBLY, 1), "System", "AbsentAttribute", NULL);
}

static void all_of_corelib_is_read(MAYBE_UNUSED void **state)
{
    PeImage image;
    Metadata md;
    Error err;
    open_framework_file("System.Private.CoreLib.dll", &image);
    assert_true(image.is_ready_to_run);
    assert_int_equal(image.machine, TARGET_PE_MACHINE);
    assert_true(md_open(&md, image.name, image.metadata, &err));
    assert_true(md_row_count(&md, MD_METHOD_DEF) > 30000);
    assert_int_equal(count_faults(&image, &md), 0);

    Bytes arguments;
    assert_true(md_find_attribute(&md, token_make(MD_ASSEMBLY, 1), "System", "CLSCompliantAttribute", &arguments));
    assert_int_equal(arguments.data[0], 1);
    assert_int_equal(md_cell(&md, MD_TYPE_DEF_FLAGS, UINT32_MAX), 0);
    md_close(&md);
    pe_close(&image);
}

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33);
}

/* Damages the PE headers, the metadata's headers, or any of the metadata, by turns. */
static void damage(uint8_t *file, const PeImage *original, unsigned round, uint64_t *seed)
{
    size_t start = round % 3 == 0 ? 0 : (size_t)(original->metadata.data - original->file.data);
    size_t length = round % 3 == 2 ? original->metadata.size : 512;
    for (unsigned count = round % 3 == 2 ? 100 : 4; count > 0; count--)
        file[start + next_random(seed) % length] = (uint8_t)next_random(seed);
}

typedef enum Outcome { REFUSED, FAULTY, SOUND, OUTCOME_COUNT } Outcome;

static Outcome read_damaged(Bytes file)
{
    PeImage image;
    Metadata md;
    Error err;
    if (!pe_open_memory(&image, "damaged.dll", file, &err) || !md_open(&md, image.name, image.metadata, &err)) {
        assert_int_equal(err.kind, ERR_BAD_IMAGE);
        assert_non_null(strstr(err.message, "damaged.dll"));
        return REFUSED;
    }
    unsigned faults = count_faults(&image, &md);
    md_close(&md);
    return faults > 0 ? FAULTY : SOUND;
}

static void damage_is_an_error_and_never_a_crash(MAYBE_UNUSED void **state)
{
    PeImage original;
    open_framework_file("System.ObjectModel.dll", &original);
    size_t page = (size_t)getpagesize();
    size_t room = align_up(original.file.size, page);
    uint8_t *mapping = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(mapping + page, room, PROT_READ | PROT_WRITE), 0);
    uint8_t *end = mapping + page + room; /* a read from here on faults */

    uint64_t seed = 1;
    unsigned outcomes[OUTCOME_COUNT] = {0};
    for (unsigned round = 0; round < 900; round++) {
        uint8_t *file = memcpy(end - original.file.size, original.file.data, original.file.size);
        damage(file, &original, round, &seed);
        outcomes[read_damaged((Bytes){file, original.file.size})]++;
    }
    assert_true(outcomes[REFUSED] > 100 && outcomes[FAULTY] > 100);
    for (size_t size = 0; size < original.file.size / 2; size += 1 + size / 64)
        assert_int_equal(read_damaged((Bytes){memcpy(end - size, original.file.data, size), size}), REFUSED);
    munmap(mapping, room + 2 * page);
    pe_close(&original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_corelib_is_read),
        cmocka_unit_test(damage_is_an_error_and_never_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
