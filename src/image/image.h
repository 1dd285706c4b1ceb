/* image/image.h: one open image, and what the files that link its code offer one another.
 * Nothing in an image is believed about this process until it has been checked here: its assemblies against those that
 * the binder has or would load, and its symbols by the ordinary loader.
 * Threads: any, in MODE_NATIVE. Answers are remembered without a lock; racing threads work out the same ones. */
#pragma once

#include "image/file.h"
#include "types/assembly.h"

typedef struct AssemblyMatch {
    _Atomic(Module *) module;   /* null until an assembly with these contents is found loaded */
    _Atomic uint8_t in_default; /* a Verdict: whether the default context has these contents, or would load them */
    _Atomic uint32_t missed_at; /* binder_admission_count when a search of all contexts last found nothing */
} AssemblyMatch;

typedef enum Verdict { VERDICT_OPEN, VERDICT_YES, VERDICT_NO } Verdict;

typedef struct Image {
    ImageFile file;
    AssemblyMatch *assemblies;
    _Atomic uint8_t *binding_verdicts;
    _Atomic uint8_t *closure_verdicts;
    _Atomic uintptr_t *symbol_values; /* 0 until resolved */
    _Atomic uint32_t linked_count;
} Image;

/* link.c. Fails with the reason. The arena and the bytes last as long as the process. */
Image *image_open(Arena *arena, Bytes bytes, Error *err);
/* Installs the record's code if it is the method's and is right for this process now. It may load types, and for
 * baseline code also assemblies, as compiling it would. */
MAY_GC LinkedCode image_link(Image *image, uint32_t position, Method *method, Grade grade);

/* assemblies.c. Whether every binding is as it was, and the assembly is loaded and ready to run. */
MAY_GC bool image_closure_holds(Image *image, uint32_t closure, bool may_load);

/* symbols.c. 0 if it does not resolve, which may leave an error. The closures of a record that uses it hold. */
MAY_GC uintptr_t image_resolve_slow(Image *image, uint32_t symbol, Error *err);

MAY_GC static inline uintptr_t image_resolve(Image *image, uint32_t symbol, Error *err)
{
    if (symbol >= image->file.header.sections[SECTION_SYMBOLS].count)
        return 0;
    uintptr_t value = atomic_load_explicit(&image->symbol_values[symbol], memory_order_acquire);
    return LIKELY(value) ? value : image_resolve_slow(image, symbol, err);
}
