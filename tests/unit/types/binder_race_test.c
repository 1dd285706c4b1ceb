/* A rival loads an assembly in the middle of a search for it. Each lookup hashes the name, so the linker's wrapper of
 * the hash can stand in for another thread, at any chosen moment. */
#include "framework.h"

#include "types/binder.h"

uint64_t real_hash(const char *name) __asm__("__real_assembly_name_hash");
uint64_t wrapped_hash(const char *name) __asm__("__wrap_assembly_name_hash");

static unsigned lookups_until_rival;
static Module *rivals_module;

uint64_t wrapped_hash(const char *name)
{
    if (lookups_until_rival && --lookups_until_rival == 0)
        rivals_module = framework_module(name);
    return real_hash(name);
}

static void an_assembly_that_a_rival_loads_meanwhile_is_found(MAYBE_UNUSED void **state)
{
    /* A fresh one for each lookup that comes before the binder takes its lock. */
    static const char *const names[] = {"System.Memory", "System.Linq", "System.Console", "System.Threading",
                                        "System.Collections"};
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        lookups_until_rival = i + 1;
        rivals_module = NULL;
        const Module *module = framework_module(names[i]);
        assert_ptr_equal(module, rivals_module);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_assembly_that_a_rival_loads_meanwhile_is_found)};
    return cmocka_run_group_tests(tests, framework_start, NULL);
}
