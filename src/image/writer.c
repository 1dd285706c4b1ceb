#include "image/writer.h"

#include "image/file.h"
#include "image/identity.h"
#include "image/writing.h"

#include <string.h>

/* A record, before its place in the file is known. */
typedef struct Draft {
    RecordView view;
    uint64_t key;
    Grade grade;
} Draft;

typedef VECTOR(Draft) Drafts;

uint32_t write_list(Writer *writer, const void *items, size_t size)
{
    Words *words = &writer->words;
    uint32_t count = (uint32_t)(align_up(size, sizeof(uint32_t)) / sizeof(uint32_t));
    uint64_t hash = size ? hash_bytes(items, size) : 0;
    uint32_t start;
    if (number_find(&writer->lists, hash, &start) && words->items[start] == count &&
        (size == 0 || memcmp(&words->items[start + 1], items, size) == 0))
        return start;
    start = words->count;
    VECTOR_PUSH(writer->arena, words, count);
    for (uint32_t i = 0; i < count; i++)
        VECTOR_PUSH(writer->arena, words, 0);
    if (size)
        memcpy(&words->items[start + 1], items, size);
    return number_keep(writer, &writer->lists, hash, start);
}

/* Drafting. Each of these fails if something cannot be saved. */

static uint32_t *write_references(Writer *writer, const Linkage *linkage)
{
    uint32_t *symbols = ARENA_ARRAY(writer->arena, uint32_t, linkage->reference_count + 1);
    for (uint32_t i = 0; i < linkage->reference_count; i++) {
        symbols[i] = write_reference(writer, linkage, &linkage->references[i]);
        if (symbols[i] == NOT_SAVED)
            return NULL;
    }
    return symbols;
}

/* Marks the symbols that relocations use by making them NOT_SAVED. */
static void draft_instructions(Writer *writer, const Piece *piece, uint32_t *symbols, RecordView *view)
{
    const Linkage *linkage = &piece->linkage;
    uint8_t *instructions = arena_copy(writer->arena, piece->code->start, piece->code->size);
    ImageRelocation *relocations = ARENA_ARRAY(writer->arena, ImageRelocation, linkage->relocation_count);
    for (uint32_t i = 0; i < linkage->relocation_count; i++) {
        Relocation relocation = linkage->relocations[i];
        uint64_t address = wide_field_read(instructions, relocation.field);
        wide_field_write(instructions, relocation.field, address - linkage->references[relocation.reference].address);
        relocations[i] = (ImageRelocation){relocation.field, symbols[relocation.reference]};
    }
    for (uint32_t i = 0; i < linkage->relocation_count; i++)
        symbols[linkage->relocations[i].reference] = NOT_SAVED;
    view->instructions = instructions;
    view->relocations = relocations;
}

static Words list_requirements(Writer *writer, const Linkage *linkage, const uint32_t *symbols)
{
    Words requirements = {0};
    for (int wants_assumptions = true; wants_assumptions >= 0; wants_assumptions--) {
        for (uint32_t i = 0; i < linkage->reference_count; i++) {
            if (symbols[i] != NOT_SAVED && reference_is_assumption(linkage->references[i].kind) == wants_assumptions)
                VECTOR_PUSH(writer->arena, &requirements, symbols[i]);
        }
    }
    return requirements;
}

static void *as_pointer(uint32_t symbol)
{
    return (void *)(uintptr_t)(uint32_t)(symbol + 1);
}

static bool draft_tables(Writer *writer, const Code *code, RecordView *view)
{
    Handler *handlers = ARENA_ARRAY(writer->arena, Handler, code->handler_count);
    InlineFrame *frames = ARENA_ARRAY(writer->arena, InlineFrame, code->inline_frame_count);
    bool is_saved = true;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        handlers[i] = code->handlers[i];
        Reference caught = {.kind = REFERENCE_TYPE, .subject = handlers[i].catch_type};
        handlers[i].catch_type = caught.subject ? as_pointer(write_reference(writer, NULL, &caught)) : NULL;
        is_saved &= handlers[i].catch_type || !caught.subject;
    }
    for (uint32_t i = 0; i < code->inline_frame_count; i++) {
        frames[i] = code->inline_frames[i];
        frames[i].method = as_pointer(write_method(writer, frames[i].method));
        is_saved &= frames[i].method != NULL;
    }
    *view = (RecordView){.handlers = handlers,
                         .inline_frames = frames,
                         .slots = code->slots,
                         .safepoints = code->safepoints,
                         .ranges = code->ranges,
                         .positions = code->positions};
    return is_saved;
}

static bool draft_closures(Writer *writer, const Piece *piece, RecordView *view)
{
    uint32_t *closures = ARENA_ARRAY(writer->arena, uint32_t, writer->roots.count);
    view->closures = closures;
    for (uint32_t i = 0; i < writer->roots.count; i++) {
        closures[i] = write_closure(writer, writer->roots.items[i], piece->binding_count);
        if (closures[i] == NOT_SAVED)
            return false;
    }
    return true;
}

static Code without_pointers(Code code)
{
    code.start = NULL;
    code.method = NULL;
    code.slots = NULL;
    code.safepoints = NULL;
    code.handlers = NULL;
    code.ranges = NULL;
    code.inline_frames = NULL;
    code.positions = NULL;
    return code;
}

static bool draft_record(Writer *writer, const Piece *piece, RecordView *view)
{
    writer->roots.count = 0;
    uint32_t method = write_method(writer, piece->code->method);
    uint32_t own_root_count = writer->roots.count;
    uint32_t *symbols = method == NOT_SAVED ? NULL : write_references(writer, &piece->linkage);
    if (!symbols || !draft_tables(writer, piece->code, view) || !draft_closures(writer, piece, view))
        return false;
    draft_instructions(writer, piece, symbols, view);
    Words requirements = list_requirements(writer, &piece->linkage, symbols);
    view->requirements = requirements.items;
    ImageRecord record = {.method = method,
                          .closure_count = writer->roots.count,
                          .own_closure_count = own_root_count,
                          .requirement_count = requirements.count,
                          .relocation_count = piece->linkage.relocation_count,
                          .wants_profile = piece->wants_profile,
                          .code = without_pointers(*piece->code)};
    view->record = arena_copy(writer->arena, &record, sizeof record);
    return true;
}

/* Laying out. It runs twice: first without an image, to find the size. */

typedef struct Layout {
    uint8_t *image;
    size_t end;
    ImageHeader header;
} Layout;

static uint32_t place(Layout *layout, const void *data, size_t size)
{
    size_t offset = layout->end;
    if (layout->image && size)
        memcpy(layout->image + offset, data, size);
    layout->end += align_up(size, IMAGE_ALIGNMENT);
    return (uint32_t)offset;
}

#define PLACE_SECTION(layout, kind, vector) \
    ((layout)->header.sections[kind] =      \
         (ImageSection){place(layout, (vector)->items, (vector)->count * sizeof *(vector)->items), (vector)->count})

static uint32_t place_record(Layout *layout, const RecordView *view)
{
    uint32_t offset = place(layout, view->record, sizeof *view->record);
#define PART(name, item, count) place(layout, view->name, view->record->count * sizeof(item));
    IMAGE_RECORD_PARTS(PART)
#undef PART
    return offset;
}

static void lay_out(Layout *layout, Writer *writer, Drafts drafts)
{
    VECTOR(ImageEntry) index = {.count = 1};
    while (index.count <= drafts.count + drafts.count / 2)
        index.count *= 2;
    index.items = ARENA_ARRAY(writer->arena, ImageEntry, index.count);
    VECTOR_EACH(draft, &drafts) {
        uint32_t position = place_record(layout, &draft->view) / IMAGE_ALIGNMENT;
        uint64_t slot = draft->key;
        while (index.items[slot & (index.count - 1)].position)
            slot++;
        index.items[slot & (index.count - 1)] = (ImageEntry){(uint32_t)(draft->key >> 32), draft->grade, position};
    }
    PLACE_SECTION(layout, SECTION_INDEX, &index);
    PLACE_SECTION(layout, SECTION_ASSEMBLIES, &writer->assemblies);
    PLACE_SECTION(layout, SECTION_BINDINGS, &writer->bindings);
    PLACE_SECTION(layout, SECTION_CLOSURES, &writer->closures);
    PLACE_SECTION(layout, SECTION_SYMBOLS, &writer->symbols);
    PLACE_SECTION(layout, SECTION_WORDS, &writer->words);
}

static Bytes assemble(Writer *writer, Drafts drafts)
{
    Layout layout = {0};
    lay_out(&layout, writer, drafts);
    uint32_t body_offset = image_file_body_offset(layout.end);
    size_t size = body_offset + layout.end;
    if (size > IMAGE_LARGEST_SIZE)
        return (Bytes){0};
    layout = (Layout){.image = arena_allocate(writer->arena, size), .end = body_offset};
    lay_out(&layout, writer, drafts);
    memcpy(layout.header.magic, IMAGE_MAGIC, sizeof layout.header.magic);
    layout.header.compatibility = image_compatibility();
    layout.header.seed = hash_bytes(layout.image, size);
    layout.header.size = (uint32_t)size;
    layout.header.body_offset = body_offset;
    memcpy(layout.image, &layout.header, sizeof layout.header);
    image_file_seal(layout.image);
    return (Bytes){layout.image, size};
}

WrittenImage image_write(Arena *arena, Pieces pieces, bool (*admits)(const Module *module))
{
    Writer writer = {.arena = arena, .admits = admits, .log = binding_log_copy(arena)};
    WrittenImage written = {0};
    Drafts drafts = {0};
    VECTOR_EACH(piece, &pieces) {
        Draft draft = {.key = image_method_key(piece->code->method), .grade = piece->grade};
        if (draft.key && draft_record(&writer, piece, &draft.view))
            VECTOR_PUSH(arena, &drafts, draft);
        else
            VECTOR_PUSH(arena, &written.left_out, *piece);
    }
    if (drafts.count)
        written.bytes = assemble(&writer, drafts);
    written.piece_count = written.bytes.size ? drafts.count : 0;
    return written;
}
