/* embed/last_error.h: each thread's claret_error. It is text alone, so it holds nothing in the managed heap. */
#pragma once

#include "vm/native_entry.h"

#include <claret.h>

/* Null after a call that succeeded. */
static inline const claret_error *last_error_get(void)
{
    return native_entry_failure;
}

static inline void last_error_clear(void)
{
    native_entry_failure = NULL;
}

/* Makes `err`, which is not ERR_MANAGED, the thread's last error. Needs no runtime. */
void last_error_set(const Error *err);
/* The same for any `err`, which it clears. Returns the HRESULT of the exception. In MODE_MANAGED. */
MAY_GC int32_t last_error_set_exception(Thread *self, Error *err);
/* For a message that may be longer than an Error holds. */
void last_error_set_text(ErrorKind kind, const char *message);
