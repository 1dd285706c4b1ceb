/* corelib/entry_points.h: how the C functions that CoreLib calls are declared and found.
 * An area's file defines them as static functions and ends by including its own table,
 *
 *     #include "corelib/process.def"
 *
 * whose rows are
 *
 *     QCALL("Environment_Exit", environment_exit)                 the P/Invoke's entry point name
 *     FCALL("System.Environment::get_TickCount64", tick_count)    an InternalCall method
 *
 * The static linker gathers the rows of all areas, so there is no central list. Rows of types/known.h are needed
 * before the functions, and go in a second table, `<area>_known.def`.
 *
 * Both kinds are runtime calls (abi/helpers.h): they take the managed arguments (corelib/arguments.h), then an
 * `Error *` if they can fail. They run in MODE_MANAGED, and switch to MODE_NATIVE around anything that blocks.
 * Threads: any. */
#pragma once

#include "base/error.h"
#include "corelib/arguments.h"

typedef struct EntryPoint {
    const char *name;
    void (*function)(void);
} EntryPoint;

#define ENTRY_POINT_NUMBERED(number, name, function) \
    static const EntryPoint entry_point_##number     \
        __attribute__((used, section("entry_points"), aligned(16))) = {name, (void (*)(void))(function)};
#define ENTRY_POINT(number, name, function) ENTRY_POINT_NUMBERED(number, name, function)

#define QCALL(name, function) ENTRY_POINT(__COUNTER__, name, function)
#define FCALL(name, function) ENTRY_POINT(__COUNTER__, name, function)

/* The function of the row with this name, or null. Only an FCall's name contains "::", so the kinds cannot clash. */
const void *entry_point_find(const char *name);
