/* images.c: an image's header, sections, index and records. The machine code in it is trusted, and is not linked. */
#include "fuzz.h"

#include "image/file.h"

/* Items past these hold nothing new. */
enum { MOST_ITEMS = 32 };

static void read_record(const ImageFile *file, uint32_t position)
{
    RecordView view;
    if (!image_file_record(file, position, &view))
        return;
#define PART(name, item, count) fuzz_touch((Bytes){(const uint8_t *)view.name, view.record->count * sizeof(item)});
    IMAGE_RECORD_PARTS(PART)
#undef PART
}

static void read_entry(const ImageFile *file, const ImageEntry *entry, uint32_t index)
{
    uint32_t positions[GRADE_COUNT] = {0};
    image_file_find(file, (uint64_t)entry->key << 32 | index, positions);
    for (size_t grade = 0; grade < GRADE_COUNT; grade++)
        read_record(file, positions[grade]);
}

static void read_list(const ImageFile *file, uint32_t start)
{
    WordList list = image_file_list(file, start);
    fuzz_touch((Bytes){(const uint8_t *)list.items, list.count * sizeof *list.items});
    const char *name = image_file_name(file, start);
    if (name)
        fuzz_touch_text(name);
}

static void read_image(Arena *arena, Bytes bytes)
{
    ImageFile file;
    Error err;
    if (!image_file_open(&file, arena, bytes, &err))
        return;
    for (uint32_t index = 0; index < MOST_ITEMS; index++) {
        const ImageAssembly *assembly = image_file_item(&file, SECTION_ASSEMBLIES, index);
        const ImageBinding *binding = image_file_item(&file, SECTION_BINDINGS, index);
        const ImageClosure *closure = image_file_item(&file, SECTION_CLOSURES, index);
        const ImageSymbol *symbol = image_file_item(&file, SECTION_SYMBOLS, index);
        const ImageEntry *entry = image_file_item(&file, SECTION_INDEX, index);
        fuzz_touch((Bytes){(const uint8_t *)binding, binding ? sizeof *binding : 0});
        read_list(&file, assembly ? assembly->name : index);
        read_list(&file, closure ? closure->bindings : index);
        read_list(&file, symbol ? symbol->detail : index);
        if (entry)
            read_entry(&file, entry, index);
    }
}

/* A changed input fails its checksums, so it is read again with the size and the checksums that a writer would give. */
static void run(Bytes input)
{
    Arena arena = arena_open();
    uint8_t *copy = arena_copy(&arena, input.data, input.size);
    read_image(&arena, (Bytes){copy, input.size});
    uint32_t body_offset = image_file_body_offset(input.size);
    if (input.size >= body_offset) {
        ImageHeader *header = (ImageHeader *)copy;
        header->size = (uint32_t)input.size;
        header->body_offset = body_offset;
        image_file_seal(copy);
        read_image(&arena, (Bytes){copy, input.size});
    }
    arena_close(&arena);
}

const FuzzTarget fuzz_images = {"images", NULL, run, NULL};
