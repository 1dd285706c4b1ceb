/* base/error.h: how a function says why it failed.
 * A function that can fail takes `Error *` last and returns false or NULL. Nothing jumps over C frames: an error
 * becomes a managed exception only after C has returned to generated code. Setting an error allocates nothing. */
#pragma once

#include "base/common.h"

typedef enum ErrorKind {
    ERR_NONE,
    ERR_MANAGED, /* managed code threw; the object is the thread's pending exception */
#define ERROR_KIND(name, exception) ERR_##name,
#include "base/errors.def"
#undef ERROR_KIND
    ERR_COUNT
} ErrorKind;

/* Only `kind` needs initialising, which error_clear does. Long text is cut. */
typedef struct Error {
    ErrorKind kind;
    char subject[252]; /* the file, type or parameter name, for exceptions that carry one; else empty */
    char message[1024];
} Error;

static inline void error_clear(Error *err)
{
    err->kind = ERR_NONE;
}

/* All of these return false, so that a failing path is one statement. */
bool error_set(Error *err, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
bool error_set_kind(Error *err, ErrorKind kind); /* with no message */
bool error_set_subject(Error *err, const char *subject);
bool error_note(Error *err, const char *format, ...) PRINTF_LIKE(2); /* appends a space and context to the message */

/* The full name of the exception class for `kind`. */
const char *error_exception_name(ErrorKind kind);
