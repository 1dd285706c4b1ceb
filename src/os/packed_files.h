/* os/packed_files.h: files that lie inside an executable, and that the runtime finds as if they lay beside it.
 * Guarantees: a packed file hides a real one of the same path, from the runtime only; the class library sees the disk.
 * Nothing is written to any disk. While no file is packed, a search costs one test.
 * Threads: files are added before the runtime starts; after that, any. */
#pragma once

#include "os/files.h"

typedef struct PackedFile {
    const char *path; /* absolute */
    int container;    /* a descriptor that stays open */
    uint64_t offset;  /* the caller has checked that the file lies inside the container */
    uint64_t size;
    uint64_t deflated_size; /* 0 if it is stored as it is */
    bool hides_path;        /* as an assembly, it reports that it has no location */
    /* For packed_file_as_library. */
    const char *library_path;
} PackedFile;

/* `file.path` must stay valid for good. Of two files with one path, the first counts. */
void packed_files_add(PackedFile file);
const PackedFile *packed_files_find(const char *path);
/* Adds the names of those in `folder` that `names` lacks. */
void packed_files_list(Arena *arena, const char *folder, Strings *names);

/* A private and writable view, which file_unmap ends. It need not start a page. Fails with ERR_FILE_LOAD. */
MUST_USE bool packed_file_map(const PackedFile *file, Bytes *contents, Error *err);

/* A path that dlopen can take, always the same one. Packed libraries that this one needs have been loaded. */
const char *packed_file_as_library(const PackedFile *file, Error *err);
