#include "vm/stack_walk.h"

#include <string.h>

#include "metadata/flags.h"
#include "types/method.h"
#include "vm/code_table.h"
#include "vm/stubs.h"

/* In a table of `count` rows that each begin with an ascending offset, the last row at or before `offset`; or null. */
static const void *find_row(const void *rows, uint32_t count, size_t row_size, uint32_t offset)
{
    const uint8_t *found = NULL;
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const uint8_t *row = (const uint8_t *)rows + middle * row_size;
        if (*(const uint32_t *)row <= offset) {
            found = row;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static uint32_t instruction_offset(const Code *code, const uint8_t *return_address)
{
    return (uint32_t)(return_address - 1 - code->start);
}

static const HandlerRange *range_at(const Code *code, const uint8_t *pc)
{
    return find_row(code->ranges, code->range_count, sizeof(HandlerRange), instruction_offset(code, pc));
}

bool stack_walk_is_in_filter(const Code *code, const uint8_t *pc)
{
    const HandlerRange *range = range_at(code, pc);
    return range && range->in_filter;
}

StackWalk stack_walk_open(const Thread *thread)
{
    return (StackWalk){.boundary = thread->boundary, .next = thread->mutator.anchor};
}

static void enter_managed_frame(StackWalk *walk)
{
    const Code *code = code_table_find(walk->pc - 1);
    if (!code)
        fatal("internal error: the return address %p belongs to no compiled method", (const void *)walk->pc);
    walk->code = code;
    const HandlerRange *range = range_at(code, walk->pc);
    walk->in_filter = range && range->in_filter;
    if (walk->in_filter) {
        walk->next = (Anchor){walk->boundary->frame, stub_call_return, NULL};
        return;
    }
    if (range)
        walk->handler = range->handler;
    walk->next = (Anchor){walk->frame->caller, frame_return_address(walk->frame), NULL};
}

bool stack_walk_next(StackWalk *walk)
{
    if (!walk->next.pc)
        return false;
    if (walk->pc == stub_call_return)
        walk->boundary = walk->boundary->outer;
    walk->is_replaced = walk->code && walk->code->is_replacement && !walk->in_filter;
    walk->frame = walk->next.frame;
    walk->pc = walk->next.pc;
    walk->registers = walk->next.registers;
    walk->handler = NO_HANDLER;
    if (walk->pc == stub_call_return) {
        walk->code = NULL;
        walk->in_filter = false;
        walk->next = walk->boundary->anchor;
    } else {
        enter_managed_frame(walk);
    }
    return true;
}

InlineWalk inline_walk_open(const Code *code, const uint8_t *pc)
{
    uint32_t offset = instruction_offset(code, pc);
    const Position *position = find_row(code->positions, code->position_count, sizeof *position, offset);
    return (InlineWalk){
        .code = code,
        .inline_frame = position ? position->inline_frame : 0,
        .il_offset = position ? position->il_offset : NO_IL_OFFSET,
        .native_offset = offset + 1,
    };
}

/* The methods of delegates and arrays are the runtime's work too. */
static bool is_stub(const Method *method)
{
    if (method->kind == METHOD_KIND_SYNTHETIC)
        return !method_is_dynamic(method);
    return method->kind != METHOD_KIND_DEFINED || method->owner->is_delegate;
}

/* Such a method's own code only takes the lock. Its IL runs in a stub, which stands for it. */
static bool is_synchronized(const Method *method)
{
    return method->impl_attributes & IMPL_ATTR_SYNCHRONIZED;
}

static bool is_unlocked_body(const Method *method)
{
    return method->kind == METHOD_KIND_SYNTHETIC && is_synchronized(method);
}

bool inline_walk_next(InlineWalk *walk, LogicalFrame *frame)
{
    while (walk->code) {
        *frame = (LogicalFrame){walk->code->method, walk->il_offset, walk->native_offset, NULL};
        if (walk->inline_frame == 0) {
            walk->code = NULL;
        } else {
            const InlineFrame *inlined = &walk->code->inline_frames[walk->inline_frame];
            frame->method = inlined->method;
            walk->inline_frame = inlined->parent;
            walk->il_offset = inlined->parent_il_offset;
        }
        if (is_unlocked_body(frame->method)) {
            frame->method = method_synthetic_data(frame->method);
            return true;
        }
        if (!is_stub(frame->method) && !is_synchronized(frame->method))
            return true;
    }
    return false;
}

LogicalWalk logical_walk_open(const Thread *thread)
{
    return (LogicalWalk){.physical = stack_walk_open(thread)};
}

bool logical_walk_next(LogicalWalk *walk, LogicalFrame *frame)
{
    StackWalk *physical = &walk->physical;
    while (!inline_walk_next(&walk->inlined, frame)) {
        if (!stack_walk_next(physical))
            return false;
        if (physical->code && !physical->is_replaced)
            walk->inlined = inline_walk_open(physical->code, physical->pc);
    }
    frame->frame = physical->frame;
    return true;
}

static const struct {
    const char *name_space;
    const char *name;
} reflection_classes[] = {
#define REFLECTION_CLASS(name_space, name) {name_space, name},
#define INVOKER_PREFIX(prefix)
#include "vm/reflection_frames.def"
#undef REFLECTION_CLASS
#undef INVOKER_PREFIX
};

#define REFLECTION_CLASS(name_space, name)
#define INVOKER_PREFIX(prefix) static const char invoker_prefix[] = prefix;
#include "vm/reflection_frames.def"

static bool is_reflection(const Method *method)
{
    if (method->kind == METHOD_KIND_SYNTHETIC)
        return strncmp(method->name, invoker_prefix, strlen(invoker_prefix)) == 0;
    const Type *owner = method->owner;
    if (owner->module != core_types.module)
        return false;
    for (size_t i = 0; i < COUNT_OF(reflection_classes); i++) {
        if (strcmp(owner->name, reflection_classes[i].name) == 0 &&
            strcmp(owner->name_space, reflection_classes[i].name_space) == 0)
            return true;
    }
    return false;
}

Method *stack_crawl_find(const Thread *self, const int32_t *mark)
{
    /* The mark is a local, so its frame is the first whose pointer lies above it. Its method is never inlined. */
    LogicalWalk walk = logical_walk_open(self);
    do {
        if (!stack_walk_next(&walk.physical))
            return NULL;
    } while (!walk.physical.code || (uintptr_t)walk.physical.frame < (uintptr_t)mark);
    LogicalFrame frame = {.method = walk.physical.code->method};
    for (int32_t callers = *mark; callers > 0;) {
        if (!logical_walk_next(&walk, &frame))
            return NULL;
        if (!is_reflection(frame.method))
            callers--;
    }
    return frame.method;
}
