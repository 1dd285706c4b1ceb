/* image/file.h: reading an image's bytes.
 * Guarantees: whatever is returned lies inside the file, is aligned, and has the checksum that its writer gave it.
 * A block is checked when it is first read, so opening costs the same for any size. Damage gives null or false.
 * The checksums find accidents. An image holds machine code, so it is trusted as a shared library is.
 * Threads: any. */
#pragma once

#include "image/format.h"

typedef struct ImageFile {
    Bytes bytes;
    ImageHeader header;
    _Atomic uint8_t *block_states;
} ImageFile;

typedef struct WordList {
    const uint32_t *items; /* null if the list cannot be read */
    uint32_t count;
} WordList;

/* Fails with the reason. `bytes` is aligned to IMAGE_ALIGNMENT, and outlives the file. */
MUST_USE bool image_file_open(ImageFile *file, Arena *arena, Bytes bytes, Error *err);

const void *image_file_item(const ImageFile *file, ImageSectionKind section, uint32_t index);
WordList image_file_list(const ImageFile *file, uint32_t start);
const char *image_file_name(const ImageFile *file, uint32_t start);

/* Fills `positions`, by grade, for the records that may be those of the method with this key. Leaves the rest. */
void image_file_find(const ImageFile *file, uint64_t key, uint32_t positions[GRADE_COUNT]);
/* The relocations lie inside the instructions. */
MUST_USE bool image_file_record(const ImageFile *file, uint32_t position, RecordView *view);

/* For the writer. `image` is complete but for the checksums. */
void image_file_seal(uint8_t *image);
/* Where a body of this size starts. */
uint32_t image_file_body_offset(size_t body_size);
