/* image/reach.h: compiles ahead of time what a program can reach. The code arrives in image/pieces.h.
 * It follows calls, class constructors, and virtual calls to the types that are allocated. What reflection reaches
 * is found only by a training run, whose methods are among the pieces already.
 * No managed code runs, module initializers included, so the process can do nothing afterwards but exit.
 * Threads: one that is attached, in MODE_NATIVE. */
#pragma once

#include "image/pieces.h"
#include "types/assembly.h"

typedef struct ReachPolicy {
    /* Whether a method is wanted. `distance` counts the calls since the last that had anything of the program's own:
     * a method or a generic argument from a module that is_own. */
    bool (*wants)(const Method *method, uint32_t distance);
    bool (*is_own)(const Module *module);
    void (*show_progress)(uint32_t done, uint32_t known);
} ReachPolicy;

/* Starts from the methods that have run, and from all those of `modules` that are not generic. Returns the pieces,
 * less the baseline code that has been bettered. */
Pieces reach_compile(Arena *arena, const ReachPolicy *policy, Module *const *modules, uint32_t module_count);
