/* vm/saved_code.h: how tiering reaches images, which lie in a higher layer.
 * Threads: the callbacks are MAY_GC, and are called in MODE_NATIVE with no lock held. */
#pragma once

#include "jit/jit.h"

/* The kinds of code that a method can have, from worst to best. */
typedef enum Grade {
    GRADE_BASELINE,
    GRADE_PROFILING,   /* baseline code that was compiled to record a profile */
    GRADE_PROVISIONAL, /* see Code.is_provisional */
    GRADE_OPTIMIZED,
    GRADE_COUNT
} Grade;

typedef unsigned GradeSet; /* bit n is grade n */

typedef struct LinkedCode {
    const Code *code; /* installed, but not yet in the method's cell */
    bool wants_profile;
} LinkedCode;

typedef struct SavedCodeCallbacks {
    /* The best code of those grades that an image has and that is right for this process as it is now, if any. */
    LinkedCode (*link)(Method *method, GradeSet grades);
    /* Told of new code that has a linkage. Null if nothing is going to be saved. */
    void (*keep)(const Code *code, Grade grade, const JitResult *result);
    /* Called as the process ends in an orderly way, while other threads still run. May be null. */
    void (*finish)(void);
} SavedCodeCallbacks;

/* Set before any code is compiled. All are null if images are off. */
extern SavedCodeCallbacks saved_code;
