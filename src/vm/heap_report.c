#include "vm/heap_report.h"

#include <string.h>

#include "types/names.h"
#include "vm/safepoint.h"
#include "vm/stack_walk.h"

enum { NAME_ROOM = 256 << 10, MOST_FRAMES = 48 };

static void *refuse(MAYBE_UNUSED const ArenaSource *source, MAYBE_UNUSED size_t size)
{
    fatal("the report ends here, at a name that is too long");
}

/* An arena over static memory, which each call empties. */
static Arena open_fixed_arena(void)
{
    static const ArenaSource source = {.acquire = refuse};
    static _Alignas(8) uint8_t room[NAME_ROOM];
    memset(room, 0, sizeof room);
    return (Arena){.next = room, .end = room + sizeof room, .source = &source};
}

const char *heap_report_name_type(const MethodTable *table)
{
    Arena arena = open_fixed_arena();
    return names_type(&arena, (const Type *)table);
}

static bool frame_holds(const StackWalk *walk, const void *slot)
{
    uintptr_t address = (uintptr_t)slot;
    if (walk->registers && address - (uintptr_t)walk->registers < sizeof *walk->registers)
        return true;
    return (uintptr_t)walk->frame - 1 - address < walk->code->frame_size;
}

static void print_frame(const StackWalk *walk, bool holds_slot)
{
    const Code *code = walk->code;
    Arena arena = open_fixed_arena();
    print_unlocked("   at %s, %s code +%#tx", names_method(&arena, code->method),
                   code->tier == TIER_BASELINE ? "baseline" : "optimized", walk->pc - code->start);
    InlineWalk inlined = inline_walk_open(code, walk->pc);
    LogicalFrame innermost;
    if (inline_walk_next(&inlined, &innermost) && innermost.method != code->method)
        print_unlocked(", in the inlined %s", names_method(&arena, innermost.method));
    print_unlocked("%s\n", holds_slot ? "   <- holds the pointer" : "");
}

static void print_stack(const Thread *thread, const void *slot)
{
    unsigned count = 0;
    unsigned omitted = 0;
    for (StackWalk walk = stack_walk_open(thread); stack_walk_next(&walk);) {
        if (!walk.code)
            continue;
        bool holds_slot = frame_holds(&walk, slot);
        if (count++ < MOST_FRAMES || holds_slot)
            print_frame(&walk, holds_slot);
        else
            omitted++;
    }
    if (omitted)
        print_unlocked("   and %u more frames\n", omitted);
    if (!count)
        print_unlocked("   no managed frames\n");
}

void heap_report_print_stacks(const void *slot)
{
    THREAD_EACH(thread) {
        print_unlocked("Thread %d%s:\n", thread->mutator.managed_id,
                       thread == thread_self() ? ", which is collecting" : "");
        print_stack(thread, slot);
    }
}
