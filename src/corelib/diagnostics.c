/* corelib/diagnostics.c: debuggers, hot reload and start-up profiles. There are none, and CoreLib is told so. */
#include "corelib/entry_points.h"

/* These two serve many signatures, since a C function may ignore its arguments. */
static WideBool answer_no(void)
{
    return false;
}

static void do_nothing(void)
{
}

static void apply_update(MAYBE_UNUSED QCallAssembly assembly, MAYBE_UNUSED const uint8_t *metadata,
                         MAYBE_UNUSED int32_t metadata_size, MAYBE_UNUSED const uint8_t *il,
                         MAYBE_UNUSED int32_t il_size, MAYBE_UNUSED const uint8_t *symbols,
                         MAYBE_UNUSED int32_t symbols_size, Error *err)
{
    error_set(err, ERR_INVALID_OPERATION, "The assembly cannot be edited: claret does not support hot reload.");
}

#include "corelib/diagnostics.def"
