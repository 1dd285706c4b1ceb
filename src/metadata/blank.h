/* metadata/blank.h: generates the metadata of an assembly that defines nothing but <Module>. */
#pragma once

#include "base/arena.h"

typedef struct BlankAssembly {
    const char *name;
    const char *culture;
    const char *module_name;
    const uint16_t *version; /* four parts */
    const uint8_t *mvid;     /* 16 bytes */
    uint32_t flags;
    uint32_t hash_algorithm;
    Bytes public_key;
} BlankAssembly;

/* The result is a root for md_open. */
Bytes md_generate_blank(Arena *arena, const BlankAssembly *assembly);
