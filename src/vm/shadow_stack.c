#include "vm/shadow_stack.h"

#include "base/options.h"
#include "os/memory.h"
#include "os/return_stack.h"
#include "os/signals.h"
#include "vm/code_table.h"
#include "vm/faults.h"
#include "vm/stack_walk.h"
#include "vm/stubs.h"

/* A stack without a limit reaches to the next mapping, which may be terabytes away. */
#define LARGEST_SIZE ((size_t)4 << 30)

static _Thread_local ShadowTop software_base; /* above the oldest entry */
static _Atomic size_t deepest;
static _Atomic size_t left_over;
static Error refusal; /* why the process could not be given the processor's stack */

/* Starting */

void shadow_stack_request(const Strings *native_folders)
{
    bool is_required = options.shadow_stack == SHADOW_STACK_REQUIRE;
    if (return_stack_finish_restart()) {
        error_set(&refusal, ERR_NOT_SUPPORTED, "glibc did not turn it on when asked to");
        return;
    }
    if (return_stack_top() || (!is_required && options.shadow_stack != SHADOW_STACK_AUTO))
        return;
    if (return_stack_is_offered(&refusal) && (is_required || return_stack_suits_libraries(native_folders)))
        return_stack_restart(&refusal);
}

bool shadow_stack_start(Error *err)
{
    if (options.shadow_stack != SHADOW_STACK_REQUIRE || return_stack_top())
        return true;
    if (refusal.kind == ERR_NONE && return_stack_is_offered(&refusal))
        error_set(&refusal, ERR_NOT_SUPPORTED, "the host process started without one");
    return error_set(err, ERR_NOT_SUPPORTED,
                     "--shadow-stack=require needs a hardware shadow stack, but %s\n"
                     "  to fix: use --shadow-stack=software, which works on any machine",
                     refusal.message);
}

/* The software stack */

/* A frame is at least its link, so the thread's own stack overflows first. */
static size_t software_size(const Thread *self)
{
    size_t most_frames = (self->stack.high - self->stack.low) / sizeof(FrameLink);
    return MIN(align_up(most_frames * sizeof *software_base, MEMORY_PAGE_SIZE), LARGEST_SIZE);
}

void shadow_stack_open(Thread *self)
{
    if (options.shadow_stack != SHADOW_STACK_SOFTWARE)
        return;
    size_t size = software_size(self);
    uint8_t *mapping = memory_reserve(MEMORY_PAGE_SIZE + size + MEMORY_PAGE_SIZE, 0);
    if (!mapping || !memory_protect(mapping + MEMORY_PAGE_SIZE, size, MEMORY_READ_WRITE))
        fatal("out of memory: cannot map %zu KiB for a thread's shadow stack", size >> 10);
    software_base = (ShadowTop)(mapping + MEMORY_PAGE_SIZE + size);
    self->mutator.shadow_top = software_base;
}

static size_t software_depth(const Thread *self)
{
    return (size_t)(software_base - self->mutator.shadow_top);
}

/* Popping clears nothing, so the entries that were ever used are those that are not null. */
static void note_deepest(const Thread *self)
{
    size_t capacity = software_size(self) / sizeof *software_base;
    size_t used = 0;
    while (used < capacity && *(software_base - used - 1))
        used++;
    for (size_t known = deepest; known < used;)
        atomic_compare_exchange_weak(&deepest, &known, used);
}

void shadow_stack_close(Thread *self)
{
    if (!software_base)
        return;
    if (options.stats)
        note_deepest(self);
    left_over += software_depth(self);
    size_t size = software_size(self);
    memory_unmap((uint8_t *)software_base - size - MEMORY_PAGE_SIZE, MEMORY_PAGE_SIZE + size + MEMORY_PAGE_SIZE);
    software_base = NULL;
    self->mutator.shadow_top = NULL;
}

ShadowTotals shadow_stack_totals(void)
{
    const Thread *self = thread_self();
    if (!software_base)
        return (ShadowTotals){deepest, left_over};
    note_deepest(self);
    size_t frames = 0;
    for (StackWalk walk = stack_walk_open(self); stack_walk_next(&walk);)
        frames += walk.code != NULL;
    return (ShadowTotals){deepest, left_over + software_depth(self) - frames};
}

/* Reports */

static bool returns_to_boundary(const uint8_t *address)
{
    return address == stub_call_return || address == stub_filter_return;
}

/* The frame at `pc` has the wrong return address, so its callers are named from the shadow stack. */
static _Noreturn void report(ShadowTop top, const uint8_t *pc, const void *found)
{
    print_unlocked("Fatal error.\nA return address was overwritten: the shadow stack has %p, but the stack has %p.\n",
                   (const void *)*top, found);
    size_t depth = 0;
    while (!returns_to_boundary(top[depth]))
        depth++;
    faults_print_callers(&pc, 1);
    faults_print_callers(top, depth);
    signals_abort();
}

uintptr_t helper_bad_return(uintptr_t found, MAYBE_UNUSED uintptr_t unused, MAYBE_UNUSED Error *err)
{
    const Mutator *mutator = &thread_self()->mutator;
    report(mutator->shadow_top, mutator->anchor.pc, (const void *)found);
}

/* Unwinding */

/* Passes the entry of each frame that is left. */
static ShadowTop pass_frames(const Thread *self, ShadowTop top, const FrameLink *target)
{
    for (StackWalk walk = stack_walk_open(self); stack_walk_next(&walk) && walk.code; top++) {
        if (walk.frame == target && !walk.in_filter)
            break;
        const uint8_t *found = walk.in_filter ? stub_filter_return : frame_return_address(walk.frame);
        if (*top != found)
            report(top, walk.pc, found);
    }
    return top;
}

/* The processor also has entries for the C frames of the unwinder, and for the call that the anchor names, unless the
 * throw began with a fault or after that call had returned. Then no managed frame returns to the anchor's address. */
static ShadowTop pass_runtime(const Thread *self, ShadowTop top)
{
    while (!code_table_find(*top - 1) && !returns_to_boundary(*top))
        top++;
    return *top == self->mutator.anchor.pc ? top + 1 : top;
}

/* An unwind skips the epilogs that would have checked these. Signing again and comparing gives a report that names the
 * frame, where authenticating would trap in here. A filter's own link leads to no handler. */
static void check_signatures(const Thread *self, const FrameLink *target)
{
    for (StackWalk walk = stack_walk_open(self); stack_walk_next(&walk) && walk.code && !walk.in_filter;) {
        const FrameLink *frame = walk.frame;
        if (frame == target)
            break;
        if (frame->return_address == with_signature(frame_return_address(frame), frame + 1))
            continue;
        print_unlocked("Fatal error.\nA return address was overwritten: %p lacks its signature.\n",
                       (const void *)frame->return_address);
        faults_print_callers(&walk.pc, 1);
        signals_abort();
    }
}

ShadowTop shadow_stack_unwind(Thread *self, const FrameLink *target)
{
    if (return_stack_is_signed())
        check_signatures(self, target);
    if (self->mutator.shadow_top)
        self->mutator.shadow_top = pass_frames(self, self->mutator.shadow_top, target);
    ShadowTop top = return_stack_top();
    return top ? pass_frames(self, pass_runtime(self, top), target) : NULL;
}
