/* The meaning of the IR, written down apart from the compiler, for the programs of random_program.h. */
#pragma once

#include "world.h"

/* Runs the function in the world, which observes its calls and its results. Parameters are invented from their
 * locations. Returns the error that it throws, and then the instruction in `thrower`. */
ErrorKind evaluate(const IrFunction *function, const IrInst **thrower);

static inline uint64_t location_salt(IrLocation location)
{
    return location.index * 4 + location.place;
}
