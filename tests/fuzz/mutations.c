/* mutations.c: changes to one cell, blob or instruction of an assembly. They keep its size, and so its offsets:
 * libFuzzer's own would mostly give files that are refused at the door. */
#include "fuzz.h"

#include "metadata/blob.h"
#include "metadata/il_reader.h"
#include "metadata/schema.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

enum { ATTEMPTS = 64, LONGEST_INSTRUCTION = 10 };

static uint64_t state;

void fuzz_seed(unsigned seed)
{
    state = seed;
}

static uint32_t below(size_t bound)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return bound ? (uint32_t)((state >> 32) % bound) : 0;
}

static bool one_in(uint32_t odds)
{
    return below(odds) == 0;
}

uint32_t fuzz_choice(Bytes file)
{
    return file.size < sizeof(uint32_t) ? 0 : load_u32(file.data + file.size - sizeof(uint32_t));
}

static void choose_again(Bytes file)
{
    uint32_t choice = below(UINT32_MAX);
    memcpy((uint8_t *)file.data + file.size - sizeof choice, &choice, sizeof choice);
}

/* Every view here is of the input, which is writable. */
static void scramble(Bytes bytes)
{
    if (bytes.size > 0)
        LLVMFuzzerMutate((uint8_t *)bytes.data, bytes.size, bytes.size);
}

static MdColumn pick_column(const Metadata *md, bool wants_blob)
{
    MdColumn column = 0;
    for (unsigned attempt = 0; attempt < 8 * ATTEMPTS; attempt++) {
        column = below(MD_COLUMN_COUNT);
        if (md->columns[column].count && (!wants_blob || md_column_schemas[column].kind == CELL_BLOB))
            break;
    }
    return column;
}

static uint32_t pick_value(const Metadata *md, MdColumn column, uint32_t former)
{
    switch (below(6)) {
    case 0:
        return former ^ 1u << below(8 * md->columns[column].width);
    case 1:
        return former + below(17) - 8;
    case 2:
        return below(64);
    case 3:
        return one_in(2) ? 0 : UINT32_MAX >> below(32);
    default:
        return md_cell(md, column, 1 + below(md->columns[column].count));
    }
}

static void mutate_cell(const Metadata *md)
{
    MdColumn column = pick_column(md, false);
    const MdCells *cells = &md->columns[column];
    uint32_t index = below(cells->count);
    uint32_t value = pick_value(md, column, md_cell(md, column, index + 1));
    if (cells->count)
        memcpy((uint8_t *)cells->first + (size_t)index * cells->stride, &value, cells->width);
}

static void mutate_blob(const Metadata *md)
{
    MdColumn column = pick_column(md, true);
    Bytes blob = md_blob(md, column, 1 + below(md->columns[column].count));
    if (blob.size == 0 || one_in(3))
        scramble(blob);
    else
        ((uint8_t *)blob.data)[below(blob.size)] = (uint8_t)below(one_in(4) ? UINT8_MAX : ELEMENT_CMOD_INTERNAL + 1);
}

static bool open_assembly(Bytes file, PeImage *image, Metadata *md)
{
    Error err;
    return pe_open_memory(image, "", file, &err) && md_open(md, "", image->metadata, &err);
}

bool fuzz_mutate_metadata(uint8_t *data, size_t size)
{
    Bytes file = {data, size};
    PeImage image;
    Metadata md;
    if (!open_assembly(file, &image, &md))
        return false;
    if (one_in(4))
        choose_again(file);
    if (one_in(16))
        scramble(one_in(2) ? image.metadata : file);
    else if (one_in(3))
        mutate_blob(&md);
    else
        mutate_cell(&md);
    md_close(&md);
    return true;
}

/* Instructions */

static Bytes pick_instruction(Bytes code)
{
    uint32_t wanted = below(code.size);
    IlInstruction instruction;
    for (uint32_t offset = 0; il_decode(code, offset, &instruction); offset = instruction.next) {
        if (instruction.next > wanted)
            return bytes_slice(code, offset, instruction.next - offset);
    }
    return bytes_slice(code, wanted, 1);
}

static Token pick_token(const Metadata *md, IlOperand operand)
{
    static const MdTable tables[][3] = {
        [OPERAND_METHOD] = {MD_METHOD_DEF, MD_MEMBER_REF, MD_METHOD_SPEC},
        [OPERAND_FIELD] = {MD_FIELD, MD_FIELD, MD_MEMBER_REF},
        [OPERAND_TYPE] = {MD_TYPE_DEF, MD_TYPE_REF, MD_TYPE_SPEC},
        [OPERAND_STRING] = {MD_USER_STRING, MD_USER_STRING, MD_USER_STRING},
        [OPERAND_SIGNATURE] = {MD_STAND_ALONE_SIG, MD_STAND_ALONE_SIG, MD_STAND_ALONE_SIG},
        [OPERAND_TOKEN] = {MD_TYPE_SPEC, MD_FIELD, MD_MEMBER_REF},
    };
    MdTable table = tables[operand][below(COUNT_OF(*tables))];
    return token_make(table, 1 + below(md_row_count(md, table)));
}

/* Returns its size, or 0 if it drew an undefined opcode. */
static size_t invent_instruction(const Metadata *md, uint8_t bytes[LONGEST_INSTRUCTION])
{
    IlOpcode opcode = one_in(8) ? IL_TWO_BYTE_LEAD << 8 | below(32) : below(IL_TWO_BYTE_LEAD);
    const IlOpInfo *info = il_op_info(opcode);
    if (info->operand == OPERAND_UNDEFINED)
        return 0;
    size_t size = 0;
    if (opcode > UINT8_MAX)
        bytes[size++] = IL_TWO_BYTE_LEAD;
    bytes[size++] = (uint8_t)opcode;
    int64_t operand = info->operand >= OPERAND_METHOD ? pick_token(md, info->operand) : (int64_t)below(12) - 3;
    memcpy(bytes + size, &operand, info->operand_size);
    return size + info->operand_size;
}

static void replace_instruction(const Metadata *md, Bytes code)
{
    Bytes place = pick_instruction(code);
    uint8_t invented[LONGEST_INSTRUCTION];
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        Bytes other = one_in(4) ? pick_instruction(code) : (Bytes){invented, invent_instruction(md, invented)};
        /* One that does the same to the stack's depth has a chance of getting past the first checks. */
        bool is_alike = other.size > 0 && (attempt >= ATTEMPTS / 2 ||
                                           (il_op_info(*other.data)->pops == il_op_info(*place.data)->pops &&
                                            il_op_info(*other.data)->pushes == il_op_info(*place.data)->pushes));
        if (is_alike && other.size <= place.size) {
            memmove((uint8_t *)place.data, other.data, other.size);
            memset((uint8_t *)place.data + other.size, IL_NOP, place.size - other.size);
            return;
        }
    }
}

static void mutate_body(const Metadata *md, Bytes bytes)
{
    enum { SECTION_HEADER_SIZE = 8, SMALL_CLAUSE_SIZE = 12 };
    Arena arena = arena_open();
    IlBody body;
    Error err;
    if (!il_body_read(&arena, bytes, &body, &err) || body.code.size == 0) {
        scramble((Bytes){bytes.data, MIN(bytes.size, (size_t)SMALL_CLAUSE_SIZE)});
    } else if (one_in(8)) {
        size_t code_end = (size_t)(body.code.data - bytes.data) + body.code.size;
        scramble(bytes_slice(bytes, 0, code_end));
    } else if (body.clause_count && one_in(3)) {
        size_t code_end = (size_t)(body.code.data - bytes.data) + body.code.size;
        scramble(bytes_slice(bytes, code_end, SECTION_HEADER_SIZE + body.clause_count * SMALL_CLAUSE_SIZE));
    } else if (body.locals_token && one_in(6)) {
        scramble(md_blob(md, MD_STAND_ALONE_SIG_SIGNATURE, token_row(body.locals_token)));
    } else if (one_in(6)) {
        scramble(pick_instruction(body.code));
    } else {
        replace_instruction(md, body.code);
    }
    arena_close(&arena);
}

bool fuzz_mutate_chosen_method(uint8_t *data, size_t size)
{
    Bytes file = {data, size};
    PeImage image;
    Metadata md;
    if (!open_assembly(file, &image, &md))
        return false;
    uint32_t row = 1 + fuzz_choice(file) % MAX(md_row_count(&md, MD_METHOD_DEF), 1);
    if (one_in(12))
        choose_again(file);
    else
        mutate_body(&md, pe_from_rva(&image, md_cell(&md, MD_METHOD_DEF_RVA, row)));
    md_close(&md);
    return true;
}
