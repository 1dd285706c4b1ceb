/* importer.c: one method of an assembly, through both tiers and their verifiers. */
#include "fuzz.h"

#include "base/options.h"

static void start(void)
{
    fuzz_start_runtime(false);
    options.verify_jit = true;
}

static void compile_chosen(Module *module, uint32_t choice)
{
    fuzz_compile(module, choice, true);
}

static void run(Bytes input)
{
    fuzz_with_module(input, compile_chosen);
}

const FuzzTarget fuzz_importer = {"importer", start, run, fuzz_mutate_chosen_method};
