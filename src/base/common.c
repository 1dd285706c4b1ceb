#include "base/common.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 2048 };

void print_unlocked(const char *format, ...)
{
    char text[2 * LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    MAYBE_UNUSED ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

void fatal(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_unlocked("claret: %s\n", message);
    (void)signal(SIGABRT, SIG_DFL); /* it has been reported */
    abort();
}
