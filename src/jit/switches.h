/* jit/switches.h: CLARET_SKIP_PASSES, the list of optimizations to leave out. It serves to find a fault, or to measure
 * what one of them gains. The variable is read once. The optimizer reports names that it does not know.
 * Threads: any. */
#pragma once

#include <stdbool.h>

typedef enum JitSwitch {
#define JIT_SWITCH(name, text) SWITCH_##name,
#include "jit/switches.def"
#undef JIT_SWITCH
    SWITCH_COUNT
} JitSwitch;

extern const char *const jit_switch_names[SWITCH_COUNT];

/* Comma-separated; empty if there are none. */
const char *jit_skipped_names(void);

bool jit_is_off(JitSwitch which);
