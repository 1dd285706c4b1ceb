/* System.Exception and its kin. Programs can see these texts, so they are .NET's. */
#include "vm/exceptions.h"

#include <stdio.h>

#include "base/text.h"
#include "corelib/entry_points.h"
#include "corelib/reflection/results.h"
#include "os/signals.h"
#include "vm/faults.h"
#include "vm/objects.h"

typedef enum MessageKind { MESSAGE_THREAD_ABORT = 1, MESSAGE_THREAD_INTERRUPTED, MESSAGE_OUT_OF_MEMORY } MessageKind;

static void get_built_in_message(MessageKind kind, StringHandleOnStack result, Error *err)
{
    if (kind == MESSAGE_THREAD_ABORT)
        result_set_string(result, "Thread was being aborted.", err);
    else if (kind == MESSAGE_THREAD_INTERRUPTED)
        result_set_string(result, "Thread was interrupted from a waiting state.", err);
    else
        result_set_string(result, "Insufficient memory to continue the execution of the program.", err);
}

static void get_file_load_format(MAYBE_UNUSED uint32_t code, StringHandleOnStack result, Error *err)
{
    result_set_string(result, "Could not load file or assembly '{0}'. {1}", err);
}

/* The runtime's own TypeLoadExceptions come with their message, so no resource number has a text of its own. */
static void get_type_load_format(MAYBE_UNUSED int32_t resource, StringHandleOnStack result, Error *err)
{
    result_set_string(result, "Could not load type '{0}' from assembly '{1}'.", err);
}

static void continue_next_trace(void)
{
    thread_self()->continues_trace = true;
}

static void print_line(Arena *arena, const uint16_t *text)
{
    if (text)
        (void)fprintf(stderr, "%s\n", utf16_string_to_utf8(arena, text));
}

static void fail_fast(MAYBE_UNUSED StackCrawlMarkHandle mark, const uint16_t *message, ObjectHandleOnStack exception,
                      const uint16_t *source)
{
    Thread *self = thread_self();
    Arena scratch = arena_open();
    (void)fputs("Process terminated.\n", stderr);
    print_line(&scratch, source);
    print_line(&scratch, message);
    faults_print_stack(self);
    if (stack_handle_get(exception))
        (void)fprintf(stderr, "%s\n", exception_describe(self, exception.slot, &scratch));
    signals_abort();
}

#include "corelib/exceptions.def"
