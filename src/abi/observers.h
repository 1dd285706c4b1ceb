/* abi/observers.h: how a profiler hears from the layers below it. Each is null until someone listens. */
#pragma once

#include "abi/mutator.h"

typedef struct Observers {
    /* Called in MODE_MANAGED for an object that took a new allocation buffer or is large. It must not collect. */
    void (*allocation)(Mutator *self, const Object *object);
    /* The process is about to end, by exit or by an unhandled exception. */
    void (*process_end)(void);
} Observers;

extern Observers observers;
