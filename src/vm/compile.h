/* vm/compile.h: getting one piece of code, from the compiler or from an image. It is installed, counted and offered for
 * saving, but not put in a cell: vm/tiering.h decides what runs.
 * Threads: any that is attached, in MODE_NATIVE. */
#pragma once

#include "vm/saved_code.h"

static inline bool code_is_final(const Code *code)
{
    return code->tier == TIER_OPTIMIZED && !code->is_provisional;
}

/* `result` keeps only its flags. */
MAY_GC const Code *compile_and_install(const JitRequest *request, JitResult *result, Error *err);
/* Reports an ERR_INTERNAL of the compiler. */
_Noreturn void compile_fail_internally(Method *method, const Error *err);

/* For code that the program can do without. Null on failure. */
MAY_GC const Code *compile_if_possible(const JitRequest *request);
MAY_GC const Code *compile_optimized_if_possible(Method *method);

MAY_GC LinkedCode compile_from_image(Method *method, GradeSet grades);

/* The best code that is right in any process, for SavedCodeCallbacks.keep alone: nothing will call it. The linkage is
 * in the arena, and is empty on failure. */
MAY_GC Linkage compile_ahead(Arena *scratch, Method *method);
