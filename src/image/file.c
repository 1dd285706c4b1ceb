#include "image/file.h"

#include "base/map.h"

#include <string.h>

enum { BLOCK_UNCHECKED, BLOCK_SOUND, BLOCK_DAMAGED };

static const uint8_t item_sizes[SECTION_COUNT] = {
    [SECTION_ASSEMBLIES] = sizeof(ImageAssembly), [SECTION_BINDINGS] = sizeof(ImageBinding),
    [SECTION_CLOSURES] = sizeof(ImageClosure),    [SECTION_SYMBOLS] = sizeof(ImageSymbol),
    [SECTION_WORDS] = sizeof(uint32_t),           [SECTION_INDEX] = sizeof(ImageEntry),
};

/* Checksums */

static size_t block_count(size_t body_size)
{
    return (body_size + IMAGE_BLOCK_SIZE - 1) / IMAGE_BLOCK_SIZE;
}

uint32_t image_file_body_offset(size_t body_size)
{
    return (uint32_t)align_up(sizeof(ImageHeader) + block_count(body_size) * sizeof(uint64_t), IMAGE_BLOCK_SIZE);
}

static uint64_t header_checksum(const ImageHeader *header)
{
    size_t start = offsetof(ImageHeader, compatibility);
    return hash_bytes((const uint8_t *)header + start, sizeof *header - start);
}

static uint64_t block_checksum(const uint8_t *image, const ImageHeader *header, size_t block)
{
    size_t offset = header->body_offset + block * IMAGE_BLOCK_SIZE;
    return hash_combine(hash_bytes(image + offset, MIN(IMAGE_BLOCK_SIZE, header->size - offset)), header->seed + block);
}

void image_file_seal(uint8_t *image)
{
    ImageHeader *header = (ImageHeader *)image;
    uint64_t *checksums = (uint64_t *)(header + 1);
    for (size_t block = 0; block < block_count(header->size - header->body_offset); block++)
        checksums[block] = block_checksum(image, header, block);
    header->checksum = header_checksum(header);
}

static bool is_sound(const ImageFile *file, size_t block)
{
    uint8_t state = atomic_load_explicit(&file->block_states[block], memory_order_relaxed);
    if (UNLIKELY(state == BLOCK_UNCHECKED)) {
        const uint64_t *checksums = (const uint64_t *)(file->bytes.data + sizeof(ImageHeader));
        bool matches = checksums[block] == block_checksum(file->bytes.data, &file->header, block);
        state = matches ? BLOCK_SOUND : BLOCK_DAMAGED;
        atomic_store_explicit(&file->block_states[block], state, memory_order_relaxed);
    }
    return state == BLOCK_SOUND;
}

static const void *read_range(const ImageFile *file, uint64_t offset, uint64_t size)
{
    const ImageHeader *header = &file->header;
    if (offset < header->body_offset || offset + size > header->size)
        return NULL;
    uint64_t start = offset - header->body_offset;
    for (size_t block = start / IMAGE_BLOCK_SIZE; block < block_count(start + size); block++) {
        if (!is_sound(file, block))
            return NULL;
    }
    return file->bytes.data + offset;
}

/* Opening */

static bool is_well_laid_out(const ImageHeader *header)
{
    if (header->size > IMAGE_LARGEST_SIZE || header->body_offset > header->size ||
        header->body_offset != image_file_body_offset(header->size - header->body_offset))
        return false;
    for (ImageSectionKind kind = 0; kind < SECTION_COUNT; kind++) {
        ImageSection section = header->sections[kind];
        if (section.offset % IMAGE_ALIGNMENT ||
            section.offset + (uint64_t)section.count * item_sizes[kind] > header->size)
            return false;
    }
    uint32_t entries = header->sections[SECTION_INDEX].count;
    return entries && (entries & (entries - 1)) == 0;
}

bool image_file_open(ImageFile *file, Arena *arena, Bytes bytes, Error *err)
{
    *file = (ImageFile){.bytes = bytes};
    ImageHeader *header = &file->header;
    if (bytes.size < sizeof *header || memcmp(bytes.data, IMAGE_MAGIC, sizeof header->magic) != 0)
        return error_set(err, ERR_BAD_IMAGE, "it is not an image");
    memcpy(header, bytes.data, sizeof *header);
    if (header->checksum != header_checksum(header) || !is_well_laid_out(header))
        return error_set(err, ERR_BAD_IMAGE, "its header is damaged, or is that of another version");
    if (header->size != bytes.size)
        return error_set(err, ERR_BAD_IMAGE, "it has %zu bytes instead of %u", bytes.size, header->size);
    file->block_states = arena_allocate(arena, block_count(header->size));
    return true;
}

/* Reading */

static const void *read_items(const ImageFile *file, ImageSectionKind kind, uint64_t first, uint64_t count)
{
    ImageSection section = file->header.sections[kind];
    if (first + count > section.count)
        return NULL;
    return read_range(file, section.offset + first * item_sizes[kind], count * item_sizes[kind]);
}

const void *image_file_item(const ImageFile *file, ImageSectionKind section, uint32_t index)
{
    return read_items(file, section, index, 1);
}

WordList image_file_list(const ImageFile *file, uint32_t start)
{
    const uint32_t *count = read_items(file, SECTION_WORDS, start, 1);
    const uint32_t *items = count ? read_items(file, SECTION_WORDS, (uint64_t)start + 1, *count) : NULL;
    return (WordList){items, items ? *count : 0};
}

const char *image_file_name(const ImageFile *file, uint32_t start)
{
    WordList list = image_file_list(file, start);
    return list.count && memchr(list.items, 0, list.count * sizeof *list.items) ? (const char *)list.items : NULL;
}

void image_file_find(const ImageFile *file, uint64_t key, uint32_t positions[GRADE_COUNT])
{
    uint32_t count = file->header.sections[SECTION_INDEX].count;
    for (uint32_t step = 0; step < count; step++) {
        const ImageEntry *entry = read_items(file, SECTION_INDEX, (key + step) & (count - 1), 1);
        if (!entry || !entry->position)
            return;
        if (entry->key == key >> 32)
            positions[entry->grade] = entry->position;
    }
}

static bool relocations_fit(const RecordView *view)
{
    for (uint32_t i = 0; i < view->record->relocation_count; i++) {
        WideField field = view->relocations[i].field;
        if (field.offset + (field.is_long ? sizeof(uint64_t) : sizeof(uint32_t)) > view->record->code.size)
            return false;
    }
    return true;
}

bool image_file_record(const ImageFile *file, uint32_t position, RecordView *view)
{
    uint64_t start = (uint64_t)position * IMAGE_ALIGNMENT;
    const ImageRecord *record = view->record = read_range(file, start, sizeof *record);
    if (!record)
        return false;
    uint64_t end = start + sizeof *record;
#define PART(name, item, count)                                                 \
    view->name = (const item *)(file->bytes.data + MIN(end, file->bytes.size)); \
    end += align_up((uint64_t)record->count * sizeof(item), IMAGE_ALIGNMENT);
    IMAGE_RECORD_PARTS(PART)
#undef PART
    return read_range(file, start, end - start) && relocations_fit(view);
}
