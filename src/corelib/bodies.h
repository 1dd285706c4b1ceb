/* corelib/bodies.h: methods whose bodies the runtime writes, and the callbacks that the linker needs from above.
 * An area's table replaces the body of a CoreLib method with a row
 *
 *     BODY("System", "Marvin", "GenerateSeed", fixed_seed)
 *
 * whose function builds a stand-in with vm/il_builder.h. It is asked for each overload and instantiation, in
 * MODE_NATIVE, with the signature loaded, and returns null with `err` clear to leave that one alone. The static linker
 * gathers the rows. Threads: any. */
#pragma once

#include "vm/linker.h"

typedef Method *(*BodyMaker)(Method *method, Error *err);

typedef struct BodyRow {
    const char *name_space;
    const char *type;
    const char *method;
    BodyMaker make;
} BodyRow;

#define BODY_NUMBERED(number, ...) \
    static const BodyRow body_row_##number __attribute__((used, section("body_rows"), aligned(32))) = {__VA_ARGS__};
#define BODY_AT(number, ...) BODY_NUMBERED(number, __VA_ARGS__)
#define BODY(name_space, type, method, make) BODY_AT(__COUNTER__, name_space, type, method, make)

/* What the host passes to linker_start. */
extern const LinkerCallbacks corelib_linker_callbacks;
