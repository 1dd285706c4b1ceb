#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *err, ErrorKind kind, const char *format, ...)
{
    /* The arguments may quote the error that this one replaces. */
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set_kind(err, kind);
    memcpy(err->message, message, strlen(message) + 1);
    return false;
}

bool error_set_kind(Error *err, ErrorKind kind)
{
    err->kind = kind;
    err->subject[0] = '\0';
    err->message[0] = '\0';
    return false;
}

bool error_set_subject(Error *err, const char *subject)
{
    size_t length = strnlen(subject, sizeof err->subject - 1);
    memmove(err->subject, subject, length);
    err->subject[length] = '\0';
    return false;
}

bool error_note(Error *err, const char *format, ...)
{
    size_t length = strnlen(err->message, sizeof err->message);
    if (length + 2 >= sizeof err->message)
        return false;
    if (length)
        err->message[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message + length, sizeof err->message - length, format, arguments);
    va_end(arguments);
    return false;
}

const char *error_exception_name(ErrorKind kind)
{
    static const char *const names[ERR_COUNT] = {
#define ERROR_KIND(name, exception) [ERR_##name] = (exception),
#include "base/errors.def"
#undef ERROR_KIND
    };
    ASSERT(kind < ERR_COUNT && names[kind]);
    return names[kind];
}
