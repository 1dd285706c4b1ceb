/* os/elf_file.h: the few facts that claret needs of a 64-bit ELF file in memory. Trusts no byte. Threads: any. */
#pragma once

#include "os/files.h"

bool elf_is_file(Bytes file);

/* What is loaded at `address`, up to the end of its segment's part of the file. Empty if nothing is. */
Bytes elf_at_address(Bytes file, uint64_t address);

/* The names in its DT_NEEDED entries. */
Strings elf_needed_libraries(Arena *arena, Bytes file);

/* Whether a dynamic symbol or a library that it names has this name, or ends with it. */
bool elf_has_dynamic_name(Bytes file, const char *name);

/* A copy that has only what is loaded: no section table, symbols or debug information. */
Bytes elf_strip(Arena *arena, Bytes file);
