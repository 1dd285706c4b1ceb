/* gc/lifetimes.h: deciding which lifetimes (abi/lifetime.h) have ended. Private to src/gc; for full collections and
 * the closing of a cycle only, since keys are born old. The steps are in order. */
#pragma once

#include "abi/lifetime.h"

/* Takes the lifetimes' lock, and traces the keys that pins and the threads' byrefs keep. Comes before the threads'
 * roots are updated. Returns false, with the lock free, if there is no lifetime: the other steps are then left out. */
bool lifetimes_begin(void);
/* Traces what belongs to the lifetimes whose keys have been reached. Returns whether that may have reached more. */
bool lifetimes_trace_reached(void);
/* Ends the others, and returns whether there were any. */
bool lifetimes_end(void);
/* In place of the last step: decides nothing. */
void lifetimes_postpone(void);
