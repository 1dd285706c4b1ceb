#include "corelib/emit/names.h"

#include <string.h>

char *emit_name(Arena *arena, const uint16_t *name)
{
    return name ? utf16_string_to_utf8(arena, name) : arena_string(arena, "");
}

SplitName emit_split_name(char *full_name)
{
    char *dot = strrchr(full_name, '.');
    if (dot && dot != full_name && dot[-1] == '.') /* as in "A..ctor", the name keeps its own leading dot */
        dot--;
    if (!dot || dot == full_name)
        return (SplitName){"", full_name};
    *dot = '\0';
    return (SplitName){full_name, dot + 1};
}
