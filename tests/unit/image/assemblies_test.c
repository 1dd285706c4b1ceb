/* An image's assembly that only a context of the program's own has. A search that misses it loses its saved code. */
#include "base/text.h"
#include "image/identity.h"
#include "image/image.h"
#include "os/memory.h"
#include "types/binder.h"
#include "types/resolve.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The smallest image with a closure: one assembly, and no bindings. */
typedef struct TinyImage {
    ImageHeader header;
    _Alignas(IMAGE_BLOCK_SIZE) ImageAssembly assembly;
    ImageClosure closure;
    ImageEntry index;
    struct {
        uint32_t binding_count;
        uint32_t name_words;
        char name[32];
    } words;
} TinyImage;

static Arena arena;
static Image *rivals_image;
static bool holds_for_rival;

AssemblyList real_pin(Arena *storage) __asm__("__real_binder_pin_assemblies");
AssemblyList wrapped_pin(Arena *storage) __asm__("__wrap_binder_pin_assemblies");

/* Each search pins the assemblies, so the linker's wrapper can stand in for another thread in the middle of one. */
AssemblyList wrapped_pin(Arena *storage)
{
    Image *image = rivals_image;
    rivals_image = NULL;
    if (image)
        holds_for_rival = image_closure_holds(image, 0, false);
    return real_pin(storage);
}

static const char *path_of(const char *name)
{
    return arena_format(&arena, "%s/%s.dll", getenv("CLARET_TEST_FRAMEWORK"), name);
}

static Image *image_naming(const char *name)
{
    TinyImage *tiny = memory_map(sizeof *tiny);
    tiny->header = (ImageHeader){
        .magic = IMAGE_MAGIC,
        .compatibility = image_compatibility(),
        .size = sizeof *tiny,
        .body_offset = offsetof(TinyImage, assembly),
        .sections = {[SECTION_ASSEMBLIES] = {offsetof(TinyImage, assembly), 1},
                     [SECTION_CLOSURES] = {offsetof(TinyImage, closure), 1},
                     [SECTION_INDEX] = {offsetof(TinyImage, index), 1},
                     [SECTION_WORDS] = {offsetof(TinyImage, words), sizeof tiny->words / sizeof(uint32_t)}},
    };
    tiny->assembly = (ImageAssembly){.fingerprint = image_file_fingerprint(path_of(name)), .name = 1};
    tiny->words.name_words = sizeof tiny->words.name / sizeof(uint32_t);
    memcpy(tiny->words.name, name, strlen(name) + 1);
    image_file_seal((uint8_t *)tiny);
    Error err;
    Image *image = image_open(&arena, (Bytes){(const uint8_t *)tiny, sizeof *tiny}, &err);
    assert_non_null(image);
    return image;
}

static void load_in_new_context(Loader *loader, const char *name)
{
    Error err;
    assert_non_null(binder_load_file(binder_new_context(loader, 1), path_of(name), &err));
}

static void two_threads_that_search_at_once_both_find_it(MAYBE_UNUSED void **state)
{
    Image *image = image_naming("System.Linq");
    load_in_new_context(loader_global(), "System.Linq");
    rivals_image = image;
    assert_true(image_closure_holds(image, 0, false));
    assert_true(holds_for_rival);
}

static void it_is_found_when_it_takes_the_place_of_an_unloaded_one(MAYBE_UNUSED void **state)
{
    Image *image = image_naming("System.Memory");
    Loader *passing = loader_new_collectible(NULL);
    load_in_new_context(passing, "System.Console");
    assert_false(image_closure_holds(image, 0, false));
    loader_free(passing);
    load_in_new_context(loader_global(), "System.Memory");
    assert_true(image_closure_holds(image, 0, false));
}

static int start_with_corelib_alone(MAYBE_UNUSED void **state)
{
    arena = arena_open();
    BinderPaths paths = {.trusted_assemblies = path_of("System.Private.CoreLib")};
    Error err;
    return !(spaces_start(&err) && binder_start(&paths, &err) && types_start(binder_corelib()->module, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_threads_that_search_at_once_both_find_it),
                                       cmocka_unit_test(it_is_found_when_it_takes_the_place_of_an_unloaded_one)};
    return cmocka_run_group_tests(tests, start_with_corelib_alone, NULL);
}
