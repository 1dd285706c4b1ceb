#include "jit/switches.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char *const jit_switch_names[SWITCH_COUNT] = {
#define JIT_SWITCH(name, text) text,
#include "jit/switches.def"
#undef JIT_SWITCH
};

const char *jit_skipped_names(void)
{
    static _Atomic(const char *) known;
    const char *names = atomic_load_explicit(&known, memory_order_relaxed);
    if (!names) {
        names = getenv("CLARET_SKIP_PASSES");
        names = names ? names : "";
        atomic_store_explicit(&known, names, memory_order_relaxed);
    }
    return names;
}

bool jit_is_off(JitSwitch which)
{
    const char *name = jit_switch_names[which];
    for (const char *names = jit_skipped_names(); *names; names += *names == ',') {
        size_t length = strcspn(names, ",");
        if (length == strlen(name) && memcmp(names, name, length) == 0)
            return true;
        names += length;
    }
    return false;
}
