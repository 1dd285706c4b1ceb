/* image/writer.h: makes an image of pieces of code. A piece that names something which another process could not
 * find again, such as a stub or a dynamic assembly, is left out. It reads the process, and loads and runs nothing.
 * Threads: any, in either mode. */
#pragma once

#include "image/pieces.h"
#include "types/assembly.h"

typedef struct WrittenImage {
    Bytes bytes; /* in the arena; empty if no piece could be saved */
    uint32_t piece_count;
    Pieces left_out;
} WrittenImage;

/* If `admits` is not null, code that rests on any other module is left out too. */
WrittenImage image_write(Arena *arena, Pieces pieces, bool (*admits)(const Module *module));
