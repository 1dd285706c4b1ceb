#include "embed/last_error.h"

#include "types/names.h"
#include "vm/call.h"
#include "vm/dispatch.h"
#include "vm/exceptions.h"
#include "vm/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "embed/embed_known.def"

/* Owns the block of the thread's latest error, which lasts until another takes its place. */
static pthread_key_t block_key;

static void make_block_key(void)
{
    pthread_key_create(&block_key, free);
}

static const char *append(char **cursor, const char *text)
{
    const char *start = *cursor;
    *cursor = stpcpy(*cursor, text) + 1;
    return start;
}

static void store(const char *type, const char *message, const char *details)
{
    static const claret_error no_memory = {"System.OutOfMemoryException", "no memory is left to describe an error",
                                           "no memory is left to describe an error"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_block_key);
    claret_error *block = malloc(sizeof *block + strlen(type) + strlen(message) + strlen(details) + 3);
    if (block) {
        char *cursor = (char *)(block + 1);
        block->type = append(&cursor, type);
        block->message = append(&cursor, message);
        block->details = append(&cursor, details);
    }
    free(pthread_getspecific(block_key));
    pthread_setspecific(block_key, block);
    native_entry_failure = block ? block : &no_memory;
}

void last_error_set_text(ErrorKind kind, const char *message)
{
    Arena scratch = arena_open();
    const char *type = error_exception_name(kind);
    store(type, message, arena_format(&scratch, "%s: %s", type, message));
    arena_close(&scratch);
}

void last_error_set(const Error *err)
{
    last_error_set_text(err->kind, err->message);
}

static MAY_GC const char *read_message(Thread *self, Handle exception, Arena *arena)
{
    Error err;
    error_clear(&err);
    Cell *getter = dispatch_target(exception, known_method(&METHOD_GET_MESSAGE), &err);
    uintptr_t receiver = (uintptr_t)handle_get(exception);
    uintptr_t text = 0;
    if (getter && vm_call_cell(getter, &receiver, 1, &text, &err) && text)
        return string_to_utf8(arena, (const String *)text);
    exception_discard(self, &err);
    return "";
}

int32_t last_error_set_exception(Thread *self, Error *err)
{
    Arena scratch = arena_open();
    GcScope scope = gc_scope_open(self);
    Handle exception = gc_root(self, exception_from_error(self, err));
    const char *message = read_message(self, exception, &scratch);
    const char *details = exception_describe(self, exception, &scratch);
    store(names_type(&scratch, type_of(handle_get(exception))), message, details);
    int32_t code = OBJECT_FIELD(int32_t, handle_get(exception), &FIELD_EXCEPTION_RESULT_CODE);
    gc_scope_close(self, scope);
    arena_close(&scratch);
    return code;
}
