/* os/writing.h: making and removing files and folders. A failure is ERR_FILE_LOAD. Threads: any. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Others see the former file or the whole new one, never a part. The umask narrows `mode`. */
MUST_USE bool file_write(const char *path, Bytes contents, unsigned mode, Error *err);

/* Returns 0 or an errno value. */
int file_write_descriptor(int descriptor, Bytes contents);

/* Makes the folder and those above it, open to their owner alone. It may exist already. */
MUST_USE bool folder_make(const char *path, Error *err);

/* Removes as much of the folder and its contents as it can. Links are not followed. */
void folder_remove(const char *path);

/* $XDG_CACHE_HOME/claret/NAME, else ~/.cache/claret/NAME. It need not exist. Null if the user has no home. */
const char *user_cache_folder(Arena *arena, const char *name);
