#include "os/elf_file.h"

#include <elf.h>
#include <string.h>

/* Copies, since a packed file may lie at any alignment. */
static bool read_at(Bytes file, uint64_t offset, void *value, size_t size)
{
    if (offset > file.size || size > file.size - offset)
        return false;
    memcpy(value, file.data + offset, size);
    return true;
}

bool elf_is_file(Bytes file)
{
    return file.size >= sizeof(Elf64_Ehdr) && memcmp(file.data, ELFMAG, SELFMAG) == 0 &&
           file.data[EI_CLASS] == ELFCLASS64;
}

/* False after the last, and for one that does not lie inside the file. */
static bool read_segment(Bytes file, unsigned index, Elf64_Phdr *segment)
{
    Elf64_Ehdr header;
    return elf_is_file(file) && read_at(file, 0, &header, sizeof header) && index < header.e_phnum &&
           read_at(file, header.e_phoff + index * sizeof *segment, segment, sizeof *segment) &&
           segment->p_offset <= file.size && segment->p_filesz <= file.size - segment->p_offset;
}

Bytes elf_at_address(Bytes file, uint64_t address)
{
    Elf64_Phdr segment;
    for (unsigned index = 0; read_segment(file, index, &segment); index++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz)
            return (Bytes){file.data + segment.p_offset + offset, segment.p_filesz - offset};
    }
    return (Bytes){0};
}

static Bytes find_dynamic_entries(Bytes file)
{
    Elf64_Phdr segment;
    for (unsigned index = 0; read_segment(file, index, &segment); index++) {
        if (segment.p_type == PT_DYNAMIC)
            return (Bytes){file.data + segment.p_offset, segment.p_filesz};
    }
    return (Bytes){0};
}

static Bytes find_dynamic_strings(Bytes file, Bytes entries)
{
    Bytes strings = {0};
    size_t size = SIZE_MAX;
    Elf64_Dyn entry;
    for (size_t at = 0; read_at(entries, at, &entry, sizeof entry); at += sizeof entry) {
        if (entry.d_tag == DT_STRTAB)
            strings = elf_at_address(file, entry.d_un.d_ptr);
        if (entry.d_tag == DT_STRSZ)
            size = entry.d_un.d_val;
    }
    return (Bytes){strings.data, MIN(strings.size, size)};
}

bool elf_has_dynamic_name(Bytes file, const char *name)
{
    Bytes strings = find_dynamic_strings(file, find_dynamic_entries(file));
    return strings.size > 0 && memmem(strings.data, strings.size, name, strlen(name) + 1);
}

Strings elf_needed_libraries(Arena *arena, Bytes file)
{
    Bytes entries = find_dynamic_entries(file);
    Bytes strings = find_dynamic_strings(file, entries);
    Elf64_Dyn entry;
    Strings names = {0};
    for (size_t at = 0; read_at(entries, at, &entry, sizeof entry); at += sizeof entry) {
        if (entry.d_tag != DT_NEEDED || entry.d_un.d_val >= strings.size)
            continue;
        const char *name = (const char *)strings.data + entry.d_un.d_val;
        VECTOR_PUSH(arena, &names, arena_substring(arena, name, strnlen(name, strings.size - entry.d_un.d_val)));
    }
    return names;
}

Bytes elf_strip(Arena *arena, Bytes file)
{
    ASSERT(elf_is_file(file));
    size_t size = sizeof(Elf64_Ehdr);
    Elf64_Phdr segment;
    for (unsigned index = 0; read_segment(file, index, &segment); index++)
        size = MAX(size, segment.p_offset + segment.p_filesz);
    Elf64_Ehdr *copy = arena_copy(arena, file.data, size);
    copy->e_shoff = 0;
    copy->e_shnum = 0;
    copy->e_shstrndx = SHN_UNDEF;
    return (Bytes){(const uint8_t *)copy, size};
}
