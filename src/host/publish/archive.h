/* host/publish/archive.h: what follows claret's own code in a published executable.
 * The file is: claret, the contents of the entries, their table, their texts, and a trailer that locates the table.
 * Guarantees: reading trusts no byte, and touches only the table, so it costs little however much was packed. */
#pragma once

#include "base/text.h"
#include "os/files.h"

typedef enum EntryKind {
    ENTRY_MAIN,     /* the assembly to run */
    ENTRY_ASSEMBLY, /* another that the default load context knows by name */
    ENTRY_FILE,     /* a satellite assembly, native library or symbol file */
    ENTRY_IMAGE,    /* compiled code; starts a page */
    ENTRY_SETTING,  /* a property, and its value */
    ENTRY_OPTION,   /* one of claret's options */
    ENTRY_KIND_COUNT
} EntryKind;

typedef struct ArchiveEntry {
    EntryKind kind;
    const char *name; /* of a file: its path from the executable's folder */
    const char *value;
    uint64_t offset;
    uint64_t size;
    uint64_t deflated_size; /* 0 if it is stored as it is */
} ArchiveEntry;

typedef VECTOR(ArchiveEntry) ArchiveEntries;

/* Start one as `ArchiveWriter writer = {.bytes.arena = arena}`, and add the program to `bytes`. */
typedef struct ArchiveWriter {
    Text bytes;
    ArchiveEntries entries;
} ArchiveWriter;

void archive_add_text(ArchiveWriter *writer, EntryKind kind, const char *name, const char *value);
/* Of two files with one name, the first counts. */
void archive_add_file(ArchiveWriter *writer, EntryKind kind, const char *name, Bytes contents, bool deflates);
/* The whole executable. */
Bytes archive_finish(ArchiveWriter *writer);

bool archive_ends(Bytes file);
MUST_USE bool archive_read(Arena *arena, int descriptor, ArchiveEntries *entries, Error *err);
