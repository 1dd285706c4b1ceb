/* check/report.h: the report of a hole. It runs no managed code and does not collect, so a signal handler may make one.
 * Threads: any. Of several that start a report, all but the first wait for the process to end. */
#pragma once

#include "base/text.h"
#include "types/type.h"

/* A return address in the user's code, or null. Unlike a Method, it is safe to keep after its code is unloaded. */
typedef const uint8_t *Site;

/* The calling thread's innermost. */
Site site_current(void);

/* A type that is safe to keep: null in place of one that can be unloaded. */
const Type *report_lasting_type(const Object *object);

void report_begin(const char *headline);
/* For use in a line of the report. The type may be null. */
const char *report_type_name(const Type *type);
void report_line(const char *label, const char *format, ...) PRINTF_LIKE(2);
void report_site(const char *label, Site site);
/* Adds the advice, whose lines it indents, and the calling thread's stack. */
_Noreturn void report_end(const char *advice);
