#include "check/report.h"

#include <stdio.h>
#include <unistd.h>

#include "check/check.h"
#include "check/hooks.h"
#include "types/assembly.h"
#include "types/names.h"
#include "types/source_lines.h"
#include "vm/code_table.h"
#include "vm/stack_walk.h"

enum { LABEL_WIDTH = 14, MOST_FRAMES = 24 };

static Mutex lock; /* never released */
static Arena arena;
static Text text = {.arena = &arena};

Site site_current(void)
{
    const Thread *self = thread_self();
    if (!self)
        return NULL;
    for (StackWalk walk = stack_walk_open(self); stack_walk_next(&walk);) {
        if (walk.code && check_is_users(walk.code->method))
            return walk.pc;
    }
    return NULL;
}

const Type *report_lasting_type(const Object *object)
{
    const Type *type = type_of(object);
    return loader_is_collectible(type->loader) ? NULL : type;
}

static const char *describe_frame(const LogicalFrame *frame)
{
    const char *name = names_method(&arena, frame->method);
    SourceLine line;
    if (method_find_source_line(&arena, frame->method, frame->il_offset, &line))
        return arena_format(&arena, "%s at %s:%u", name, line.path, line.line);
    if (check_is_users(frame->method))
        return arena_format(&arena, "%s at IL offset %#x (no .pdb file gives its line)", name, frame->il_offset);
    return name;
}

void report_begin(const char *headline)
{
    mutex_lock(&lock);
    text_format(&text, "GC hole: %s\n", headline);
}

const char *report_type_name(const Type *type)
{
    return type ? names_type(&arena, type) : "of a type in a collectible assembly";
}

void report_line(const char *label, const char *format, ...)
{
    text_format(&text, "  %-*s", LABEL_WIDTH, *label ? arena_format(&arena, "%s:", label) : "");
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    text_add_char(&text, '\n');
}

void report_site(const char *label, Site site)
{
    const Code *code = site ? code_table_find(site - 1) : NULL;
    InlineWalk walk = code ? inline_walk_open(code, site) : (InlineWalk){0};
    LogicalFrame frame;
    if (inline_walk_next(&walk, &frame))
        report_line(label, "%s", describe_frame(&frame));
}

static void add_stack(const Thread *self)
{
    LogicalWalk walk = logical_walk_open(self);
    LogicalFrame frame;
    for (int count = 0; count <= MOST_FRAMES && logical_walk_next(&walk, &frame); count++)
        report_line(count == 0 ? "stack" : "", "%s", count < MOST_FRAMES ? describe_frame(&frame) : "...");
}

void report_end(const char *advice)
{
    for (const char *label = "to fix"; *advice; label = "") {
        size_t length = strcspn(advice, "\n");
        report_line(label, "%.*s", (int)length, advice);
        advice += length + (advice[length] != '\0');
    }
    if (thread_self())
        add_stack(thread_self());
    dprintf(STDERR_FILENO, "%s", text_string(&text));
    _exit(CHECK_EXIT_STATUS);
}
