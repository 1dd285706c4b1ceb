/* main.c: libFuzzer's entry points. One program holds all the targets, and --target=NAME picks one. */
#include "fuzz.h"

#include "base/text.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#define TARGET_OPTION "--target="

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const FuzzTarget *const targets[] = {
#define FUZZ_TARGET(name) &fuzz_##name,
#include "targets.def"
#undef FUZZ_TARGET
};

static const FuzzTarget *target;

static const FuzzTarget *find_target(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        if (strcmp(targets[index]->name, name) == 0)
            return targets[index];
    }
    fatal("there is no fuzz target '%s'", name);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    if (*count < 2 || !text_starts_with((*arguments)[1], TARGET_OPTION))
        fatal("usage: fuzz " TARGET_OPTION "NAME [libFuzzer's arguments]");
    target = find_target((*arguments)[1] + strlen(TARGET_OPTION));
    if (target->start)
        target->start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((Bytes){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    fuzz_seed(seed);
    return target->mutate && target->mutate(data, size) ? size : LLVMFuzzerMutate(data, size, capacity);
}

/* `fatal` and failed assertions take SIGABRT away from libFuzzer, but it also saves the input of a target that exits.
 */
void abort(void)
{
    exit(EXIT_FAILURE);
}

void fuzz_touch(Bytes bytes)
{
    if (__asan_region_is_poisoned((void *)bytes.data, bytes.size))
        fatal("a view of %zu bytes at %p reaches outside its block", bytes.size, (const void *)bytes.data);
}

void fuzz_touch_text(const char *text)
{
    fuzz_touch((Bytes){(const uint8_t *)text, strlen(text) + 1});
}
