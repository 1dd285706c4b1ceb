/* host/publish/mentions.h: what may be the names of assemblies, in a module's string literals and custom attributes.
 * Most of what it finds names nothing: the caller keeps what it has an assembly for. */
#pragma once

#include "base/vector.h"
#include "metadata/metadata.h"

typedef struct Mention {
    const char *assembly;
    const char *type; /* the outermost type's full name, or "" */
    bool is_bare;     /* the whole string is the name */
} Mention;

typedef VECTOR(Mention) Mentions;

Mentions mentions_find(Arena *arena, const Metadata *md);
