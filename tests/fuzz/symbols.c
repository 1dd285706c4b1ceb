/* symbols.c: a portable PDB, asked for the lines of its first methods. */
#include "fuzz.h"

#include "metadata/pdb.h"

enum { METHOD_COUNT = 16, FAR_TOO_LONG = 10000 };

static void run(Bytes input)
{
    Arena arena = arena_open();
    for (uint32_t row = 0; row <= METHOD_COUNT; row++) {
        SourceLine found;
        uint32_t il_offset = row % 2 ? UINT32_MAX : row;
        if (pdb_find_line(&arena, input, token_make(MD_METHOD_DEF, row), il_offset, &found))
            ASSERT(strlen(found.path) < FAR_TOO_LONG);
    }
    arena_close(&arena);
}

const FuzzTarget fuzz_symbols = {"symbols", NULL, run, NULL};
