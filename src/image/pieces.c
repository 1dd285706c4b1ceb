#include "image/pieces.h"

#include "image/identity.h"
#include "types/binding_log.h"

static Mutex lock;
static Arena storage;
static Pieces pieces;

static const void *keep_table(const void *items, size_t size)
{
    return size ? arena_copy(&storage, items, size) : NULL;
}

/* The file may be rewritten while the program runs, so what it holds is noted before it has been used for long. */
static void fingerprint_inlined(const Code *code)
{
    for (uint32_t i = 0; i < code->inline_frame_count; i++)
        image_fingerprint(code->inline_frames[i].method->module);
}

void pieces_keep(const Code *code, Grade grade, const JitResult *result)
{
    Piece piece = {code, result->linkage, binding_log_count(), (uint8_t)grade, result->wants_profile};
    Linkage *linkage = &piece.linkage;
    fingerprint_inlined(code);
    mutex_lock(&lock);
    if (!pieces.capacity)
        storage = arena_open();
    linkage->references = keep_table(linkage->references, linkage->reference_count * sizeof(Reference));
    linkage->relocations = keep_table(linkage->relocations, linkage->relocation_count * sizeof(Relocation));
    VECTOR_PUSH(&storage, &pieces, piece);
    mutex_unlock(&lock);
}

/* A method has one place for each grade, but its two baseline grades share one. Methods are aligned. */
static uint64_t place_of(const Piece *piece)
{
    return (uintptr_t)piece->code->method + MAX(piece->grade, GRADE_PROFILING);
}

uint32_t pieces_count(void)
{
    mutex_lock(&lock);
    uint32_t count = pieces.count;
    mutex_unlock(&lock);
    return count;
}

Pieces pieces_copy(Arena *arena)
{
    Pieces copy = {0};
    Map places = {0};
    mutex_lock(&lock);
    VECTOR_EACH(piece, &pieces) {
        uintptr_t number = (uintptr_t)map_get(&places, place_of(piece));
        if (number) {
            copy.items[number - 1] = *piece;
            continue;
        }
        VECTOR_PUSH(arena, &copy, *piece);
        map_put(arena, &places, place_of(piece), (void *)(uintptr_t)copy.count);
    }
    mutex_unlock(&lock);
    return copy;
}
