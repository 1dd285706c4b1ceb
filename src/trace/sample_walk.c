#include "trace/sample_walk.h"

#include "base/text.h"
#include "os/clock.h"
#include "types/method.h"
#include "vm/code_table.h"
#include "vm/stack_walk.h"
#include "vm/stub_states.h"

#include TARGET_FILE(vm, frame_state.h)

#include <string.h>

typedef struct Walker {
    StackBounds stack;
    const Boundary *boundary;
    uintptr_t floor; /* frames at and below this have been visited */
    RawSample *sample;
} Walker;

static bool is_in_stack(const Walker *walker, const void *start, size_t size)
{
    uintptr_t address = (uintptr_t)start;
    return address % 8 == 0 && address >= walker->stack.low && address <= walker->stack.high - size;
}

static bool is_return_address(const uint8_t *pc)
{
    return code_table_find(pc - 1) != NULL;
}

/* Crosses the C frames beyond the nearest call from C that has managed frames behind it. */
static Anchor cross_boundary(Walker *walker)
{
    while (is_in_stack(walker, walker->boundary, sizeof(Boundary))) {
        const Boundary *boundary = walker->boundary;
        walker->boundary = boundary->outer > boundary ? boundary->outer : NULL;
        if ((uintptr_t)boundary->anchor.frame > walker->floor && is_return_address(boundary->anchor.pc))
            return boundary->anchor;
    }
    return (Anchor){0};
}

static void walk(Walker *walker, Anchor next)
{
    RawSample *sample = walker->sample;
    while (sample->count < COUNT_OF(sample->pcs)) {
        const Code *code = code_table_find(next.pc - 1);
        if (!code || !is_in_stack(walker, next.frame, sizeof(FrameLink)) || (uintptr_t)next.frame <= walker->floor) {
            next = cross_boundary(walker);
            if (!next.pc)
                return;
            continue;
        }
        sample->pcs[sample->count++] = next.pc;
        if (stack_walk_is_in_filter(code, next.pc)) {
            next = (Anchor){0}; /* the frame pointer is its method's, further up */
            continue;
        }
        walker->floor = (uintptr_t)next.frame;
        next = (Anchor){next.frame->caller, frame_return_address(next.frame), NULL};
    }
}

static Walker start_walk(const Thread *thread, SampleKind kind, RawSample *sample)
{
    sample->time = clock_nanoseconds();
    sample->kind = kind;
    sample->activity = kind == SAMPLE_MANAGED ? ACTIVITY_PROGRAM : thread->mutator.activity;
    sample->count = 0;
    return (Walker){thread->stack, __atomic_load_n(&thread->boundary, __ATOMIC_RELAXED), 0, sample};
}

/* The return address of a routine that has no frame. */
static const uint8_t *frameless_caller(const Walker *walker, Interruption at, int return_offset)
{
    if (HAS_LINK_REGISTER)
        return at.link;
    const uint8_t *const *word = (const uint8_t *const *)(at.stack_pointer + (uintptr_t)return_offset);
    return is_in_stack(walker, word, sizeof *word) ? *word : NULL;
}

/* For a stub, or C that one called, in the few instructions for which there is no anchor. */
static Anchor caller_of_stub(const Walker *walker, Interruption at)
{
    enum { MOST_UNANCHORED_FRAMES = 3 };
    FrameLink *frame = (FrameLink *)at.frame_pointer;
    int return_offset = stub_return_offset(at.pc);
    if (return_offset >= 0)
        return (Anchor){frame, frameless_caller(walker, at, return_offset), NULL};
    for (int i = 0; i < MOST_UNANCHORED_FRAMES && is_in_stack(walker, frame, sizeof *frame); i++) {
        if (is_return_address(frame_return_address(frame)))
            return (Anchor){frame->caller, frame_return_address(frame), NULL};
        frame = frame->caller;
    }
    return (Anchor){0};
}

void sample_walk_interrupted(const Thread *self, Interruption at, RawSample *sample)
{
    const Code *code = code_table_find(at.pc);
    Anchor anchor = self->mutator.anchor;
    bool is_external = !code && ((anchor.pc && anchor.frame) || !self->boundary);
    Walker walker = start_walk(self, is_external ? SAMPLE_EXTERNAL : SAMPLE_MANAGED, sample);
    if (!code) {
        walk(&walker, is_external ? anchor : caller_of_stub(&walker, at));
        return;
    }
    int return_offset = frameless_return_offset(code, at.pc);
    if (return_offset < 0) {
        walk(&walker, (Anchor){(FrameLink *)at.frame_pointer, at.pc + 1, NULL});
        return;
    }
    sample->pcs[sample->count++] = at.pc + 1;
    const uint8_t *caller = frameless_caller(&walker, at, return_offset);
    walk(&walker, (Anchor){(FrameLink *)at.frame_pointer, caller, NULL});
}

static Anchor read_anchor(const Thread *thread)
{
    const Anchor *anchor = &thread->mutator.anchor;
    return (Anchor){__atomic_load_n(&anchor->frame, __ATOMIC_ACQUIRE), __atomic_load_n(&anchor->pc, __ATOMIC_ACQUIRE),
                    NULL};
}

bool sample_walk_from_anchor(const Thread *thread, RawSample *sample)
{
    Anchor before = read_anchor(thread);
    Walker walker = start_walk(thread, SAMPLE_EXTERNAL, sample);
    walk(&walker, before);
    Anchor after = read_anchor(thread);
    return before.frame == after.frame && before.pc == after.pc;
}

bool sample_is_polling_helper(const Method *method)
{
    if (method->module != core_types.module)
        return false;
#define POLLING_HELPER(class, pattern)                                                  \
    if (strcmp(method->owner->name, class) == 0 && text_matches(pattern, method->name)) \
        return true;
#include "trace/polling.def"
#undef POLLING_HELPER
    return false;
}

Sample sample_resolve(const RawSample *raw, uint64_t os_thread_id, SampledFrame *frames)
{
    Sample sample = {raw->time, os_thread_id, raw->kind, raw->activity, raw->count > SAMPLE_MOST_FRAMES, 0, frames};
    bool is_replaced = false;
    for (uint32_t i = 0; i < MIN(raw->count, (uint32_t)SAMPLE_MOST_FRAMES); i++) {
        const Code *code = code_table_find(raw->pcs[i] - 1);
        if (code && !is_replaced && (sample.frame_count > 0 || !sample_is_polling_helper(code->method)))
            frames[sample.frame_count++] = (SampledFrame){code, raw->pcs[i]};
        is_replaced = code && code->is_replacement && !stack_walk_is_in_filter(code, raw->pcs[i]);
    }
    return sample;
}
