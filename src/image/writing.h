/* image/writing.h: the state of image_write, and what its files offer one another. */
#pragma once

#include "image/format.h"
#include "image/pieces.h"
#include "types/binding_log.h"

enum { NOT_SAVED = UINT32_MAX }; /* in place of a number */

typedef VECTOR(uint32_t) Words;

typedef struct Writer {
    Arena *arena;
    bool (*admits)(const Module *module);
    VECTOR(ImageAssembly) assemblies;
    VECTOR(ImageBinding) bindings;
    VECTOR(ImageClosure) closures;
    VECTOR(ImageSymbol) symbols;
    Words words;

    BoundReferences log;
    VECTOR(Module *) assembly_modules;
    /* Each map gives a number plus one, and is keyed by what its name says. */
    Map modules;
    Map fingerprints;
    Map logged_bindings;
    Map roots_and_counts;
    Map roots_and_lists;
    Map lists;
    Map recipes;

    Words roots; /* the assemblies that the current piece has named */
} Writer;

static inline bool number_find(const Map *map, uint64_t key, uint32_t *number)
{
    uintptr_t found = (uintptr_t)map_get(map, key);
    *number = (uint32_t)(found - 1);
    return found;
}

static inline uint32_t number_keep(Writer *writer, Map *map, uint64_t key, uint32_t number)
{
    map_put(writer->arena, map, key, (void *)((uintptr_t)number + 1));
    return number;
}

/* writer.c. Equal lists are shared. `size` is in bytes. */
uint32_t write_list(Writer *writer, const void *items, size_t size);

/* write_assemblies.c */
uint32_t write_assembly(Writer *writer, Module *module);
uint32_t write_closure(Writer *writer, uint32_t root, uint32_t binding_count);

/* write_symbols.c. These add to `roots`. */
uint32_t write_method(Writer *writer, Method *method);
uint32_t write_reference(Writer *writer, const Linkage *linkage, const Reference *reference);
