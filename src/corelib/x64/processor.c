#include "corelib/entry_points.h"
#include "os/x64/cpu.h"

static void identify_processor(uint32_t *words, uint32_t leaf, uint32_t subleaf)
{
    cpu_identify(leaf, subleaf, words);
}

#include "corelib/x64/processor.def"
