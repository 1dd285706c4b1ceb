/* corelib/environment.c: environment variables, behind the Win32 functions that CoreLib expects.
 * They are a private copy, since `setenv` is not safe beside a native library's `getenv`. */
#include "base/text.h"
#include "base/vector.h"
#include "corelib/entry_points.h"
#include "os/sync.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIN32_NOT_ENOUGH_MEMORY = 8, WIN32_VARIABLE_NOT_FOUND = 203 };

typedef struct Variable {
    char *text; /* "name=value" */
    bool is_ours;
} Variable;

static Mutex lock;
static Arena list_arena;
static VECTOR(Variable) variables;

static void lock_variables(void)
{
    static bool copied;
    mutex_lock(&lock);
    if (copied)
        return;
    copied = true;
    for (char **text = environ; text && *text; text++)
        VECTOR_PUSH(&list_arena, &variables, (Variable){*text, false});
}

static Variable *find_variable(const char *name)
{
    size_t length = strlen(name);
    if (length == 0 || strchr(name, '='))
        return NULL;
    VECTOR_EACH(variable, &variables) {
        if (strncmp(variable->text, name, length) == 0 && variable->text[length] == '=')
            return variable;
    }
    return NULL;
}

/* Returns the value's length; or, if `buffer` is too short, the capacity that it needs. */
static uint32_t get_variable(const uint16_t *name, uint16_t *buffer, uint32_t capacity)
{
    Arena scratch = arena_open();
    size_t length = 0;
    const uint16_t *value = NULL;
    lock_variables();
    const Variable *variable = find_variable(utf16_string_to_utf8(&scratch, name));
    if (variable) {
        const char *text = strchr(variable->text, '=') + 1;
        value = utf8_to_utf16(&scratch, text, strlen(text), &length);
    }
    mutex_unlock(&lock);
    if (value && length < capacity)
        memcpy(buffer, value, (length + 1) * sizeof *value);
    else if (value)
        length++;
    arena_close(&scratch);
    errno = value ? 0 : WIN32_VARIABLE_NOT_FOUND;
    return (uint32_t)length;
}

static void remove_variable(Variable *variable)
{
    if (variable->is_ours)
        free(variable->text);
    variables.count--;
    memmove(variable, variable + 1, (size_t)(variables.items + variables.count - variable) * sizeof *variable);
}

/* A null value removes the variable. */
static WideBool set_variable(const uint16_t *wide_name, const uint16_t *value)
{
    Arena scratch = arena_open();
    const char *name = utf16_string_to_utf8(&scratch, wide_name);
    char *text = value ? strdup(arena_format(&scratch, "%s=%s", name, utf16_string_to_utf8(&scratch, value))) : NULL;
    bool has_memory = text || !value;
    lock_variables();
    Variable *former = find_variable(name);
    if (former && has_memory)
        remove_variable(former);
    if (text)
        VECTOR_PUSH(&list_arena, &variables, (Variable){text, true});
    mutex_unlock(&lock);
    arena_close(&scratch);
    errno = has_memory ? 0 : WIN32_NOT_ENOUGH_MEMORY;
    return has_memory;
}

/* Each variable and its NUL, then another NUL. */
static uint16_t *get_variable_block(void)
{
    Arena scratch = arena_open();
    Text all = {.arena = &scratch};
    lock_variables();
    VECTOR_EACH(variable, &variables) {
        if (*variable->text)
            text_add_bytes(&all, variable->text, strlen(variable->text) + 1);
    }
    mutex_unlock(&lock);
    size_t length;
    const uint16_t *units = utf8_to_utf16(&scratch, text_string(&all), all.length, &length);
    uint16_t *block = calloc(length + 1, sizeof *block);
    if (block)
        memcpy(block, units, length * sizeof *block);
    arena_close(&scratch);
    return block;
}

static WideBool free_variable_block(uint16_t *block)
{
    free(block);
    return true;
}

#include "corelib/environment.def"
