/* corelib/emit/names.h: the names that the builders pass, as metadata wants them. */
#pragma once

#include "base/text.h"

typedef struct SplitName {
    const char *name_space;
    const char *name;
} SplitName;

/* "" for null. */
char *emit_name(Arena *arena, const uint16_t *name);
/* Splits a type's full name, in place, at its last dot. */
SplitName emit_split_name(char *full_name);
