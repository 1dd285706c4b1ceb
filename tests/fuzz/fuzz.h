/* fuzz.h: the fuzz targets, and what they share.
 * A target takes any bytes. It has found a fault if it crashes, trips a sanitizer or an assertion, takes too long or
 * too much memory, or meets an internal error. Any other error is a right answer. No code of an input is ever run. */
#pragma once

#include "types/assembly.h"
#include "types/method.h"
#include "vm/thread.h"

typedef struct FuzzTarget {
    const char *name;
    void (*start)(void); /* may be null */
    void (*run)(Bytes input);
    /* Changes an input in place, or returns false to leave that to libFuzzer. May be null. */
    bool (*mutate)(uint8_t *data, size_t size);
} FuzzTarget;

#define FUZZ_TARGET(name) extern const FuzzTarget fuzz_##name;
#include "targets.def"
#undef FUZZ_TARGET

/* Checks that every byte may be read. */
void fuzz_touch(Bytes bytes);
void fuzz_touch_text(const char *text);

/* mutations.c. An assembly's last bytes, which mean nothing to a loader, choose among its methods. */
void fuzz_seed(unsigned seed);
uint32_t fuzz_choice(Bytes file);
bool fuzz_mutate_metadata(uint8_t *data, size_t size);
bool fuzz_mutate_chosen_method(uint8_t *data, size_t size);

/* runtime.c */
/* Leaves the thread in MODE_MANAGED. Without `starts_corelib`, no managed code takes part in binding. */
void fuzz_start_runtime(bool starts_corelib);
/* Passes on whether a step succeeded, and judges its error if it did not. */
bool fuzz_succeeded(bool succeeded, Error *err);
/* Loads the assembly into a loader that is then left to be collected. */
void fuzz_with_module(Bytes file, void (*use)(Module *module, uint32_t choice));
/* These give a generic definition some arguments. Null if that fails. */
Type *fuzz_close_type(Type *type, uint32_t choice);
Method *fuzz_close_method(Method *method, uint32_t choice);
/* Compiles one of the module's methods, and drops the code. */
void fuzz_compile(Module *module, uint32_t choice, bool optimizes);
