/* host/source_program.h: a program in one C# file. The SDK's compiler runs on claret, in a child process, when the text
 * has changed; what it makes is kept in the user's cache, where a whole folder appears at once or not at all. */
#pragma once

#include "host/application.h"

/* Whether the first line starts with "#!" and names claret. */
bool source_program_is_script(Bytes file);

/* `path` is absolute, and `source` is what it holds. The compiler's messages go to stderr. */
MUST_USE bool source_program_resolve(Arena *arena, const char *path, Bytes source, Application *application,
                                     Error *err);
