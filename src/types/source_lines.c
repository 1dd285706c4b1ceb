#include "types/source_lines.h"

#include "abi/code.h"
#include "os/files.h"
#include "types/assembly.h"

bool method_find_source_line(Arena *arena, const Method *method, uint32_t il_offset, SourceLine *line)
{
    if (!method->token || il_offset == NO_IL_OFFSET)
        return false;
    const Bytes *given = method->module->symbols;
    if (given)
        return pdb_find_line(arena, *given, method->token, il_offset, line);
    const char *path = method->module->assembly->path;
    Bytes file;
    Error ignored;
    error_clear(&ignored);
    if (!path || !file_map(arena_format(arena, "%s.pdb", path_without_extension(arena, path)), &file, &ignored))
        return false;
    bool is_found = pdb_find_line(arena, file, method->token, il_offset, line);
    file_unmap(file);
    return is_found;
}
