/* os/files.h: reading files and folders, and taking paths apart. Symbolic links are followed, and
 * packed files (os/packed_files.h) are seen.
 * A failure is ERR_FILE_NOT_FOUND or ERR_FILE_LOAD, with the path as its subject. Threads: any. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) Strings;

bool file_exists(const char *path); /* and is not a folder */
bool folder_exists(const char *path);

/* Maps a whole file, read-only and private. An empty file gives an empty view. */
MUST_USE bool file_map(const char *path, Bytes *contents, Error *err);
void file_unmap(Bytes contents);

/* Reads to the end, so it serves for /proc too. A NUL follows the contents. */
MUST_USE bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err);

/* The names in a folder, sorted, without "." and "..". Empty if it cannot be read. */
Strings folder_list(Arena *arena, const char *path);

char *path_join(Arena *arena, const char *folder, const char *name);
/* Absolute and free of links; null if nothing is there. */
char *path_resolve(Arena *arena, const char *path);
/* What precedes the last slash: "/" for a file in the root, "." if there is no slash. */
char *path_folder(Arena *arena, const char *path);
/* What follows the last slash. */
const char *path_file_name(const char *path);
char *path_without_extension(Arena *arena, const char *path);
/* The paths that are not empty in a list with colons between them. The list may be null. */
Strings path_split_list(Arena *arena, const char *list);
