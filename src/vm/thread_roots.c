#include "vm/thread_roots.h"

#include "abi/lifetime.h"
#include "vm/finalizer.h"
#include "vm/gc_stress.h"
#include "vm/heap_report.h"
#include "vm/roots.h"
#include "vm/safepoint.h"
#include "vm/stack_walk.h"

typedef struct Reporter {
    GcRootVisitor visit;
    void *context;
} Reporter;

static void report(const Reporter *reporter, void *slot, SlotKind kind)
{
    if (*(void **)slot)
        reporter->visit(reporter->context, slot, kind);
}

static void report_slots(const Reporter *reporter, void *base, const FrameSlot *slots, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        report(reporter, (uint8_t *)base + frame_slot_offset(slots[i]), frame_slot_kind(slots[i]));
}

static void report_registers(const Reporter *reporter, SavedRegisters *registers, unsigned mask, SlotKind kind)
{
    for (; mask; mask &= mask - 1)
        report(reporter, &registers->general[__builtin_ctz(mask)], kind);
}

static void report_held_up_arguments(const Reporter *reporter, SavedRegisters *registers)
{
    const ArgumentMap *map = registers->arguments;
    report_registers(reporter, registers, map->reference_registers, SLOT_REFERENCE);
    report_registers(reporter, registers, map->byref_registers, SLOT_BYREF);
    report_slots(reporter, registers->stack_arguments, map->slots, map->slot_count);
}

static const Safepoint *find_safepoint(const Code *code, uint32_t offset)
{
    uint32_t low = 0;
    uint32_t high = code->safepoint_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const Safepoint *safepoint = &code->safepoints[middle];
        if (safepoint->offset == offset)
            return safepoint;
        if (safepoint->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void report_frame(const Reporter *reporter, const StackWalk *walk)
{
    const Code *code = walk->code;
    Lifetime *lifetime = lifetime_at(code);
    if (lifetime)
        report(reporter, &lifetime->key, SLOT_REFERENCE);
    if (!walk->in_filter)
        report_slots(reporter, walk->frame, code->slots, code->fixed_slot_count);
    const Safepoint *safepoint = find_safepoint(code, (uint32_t)(walk->pc - code->start));
    if (!safepoint)
        return;
    report_slots(reporter, walk->frame, code->slots + safepoint->first_slot, safepoint->slot_count);
    if (walk->registers) {
        report_registers(reporter, walk->registers, safepoint->reference_registers, SLOT_REFERENCE);
        report_registers(reporter, walk->registers, safepoint->byref_registers, SLOT_BYREF);
    }
}

static void report_stack(const Reporter *reporter, const Thread *thread)
{
    for (StackWalk walk = stack_walk_open(thread); stack_walk_next(&walk);) {
        if (walk.registers && walk.registers->arguments)
            report_held_up_arguments(reporter, walk.registers);
        if (walk.code)
            report_frame(reporter, &walk);
        else
            report(reporter, &walk.boundary->pending_exception, SLOT_REFERENCE);
    }
}

static void report_static_block(const Reporter *reporter, ThreadBlock *block)
{
    for (uint32_t i = 0; block->references && i < block->references->run_count; i++) {
        SlotRun run = block->references->runs[i];
        Object **slots = (Object **)(block->data + run.offset);
        for (uint32_t j = 0; j < run.count; j++)
            report(reporter, &slots[j], SLOT_REFERENCE);
    }
}

static void report_thread(const Reporter *reporter, Thread *thread)
{
    report(reporter, &thread->object, SLOT_REFERENCE);
    report(reporter, &thread->pending_exception, SLOT_REFERENCE);
    for (uint32_t i = 0; i < thread->root_count; i++)
        report(reporter, &thread->roots[i].pointer, thread->roots[i].kind);
    for (const FrameRegistration *frame = thread->registrations; frame; frame = frame->outer) {
        for (uint32_t i = 0; i < frame->count; i++)
            report(reporter, &frame->slots[i], frame->slots_are_byrefs ? SLOT_BYREF : SLOT_REFERENCE);
    }
    for (ThreadBlock *block = thread->static_blocks; block; block = block->next)
        report_static_block(reporter, block);
    report_stack(reporter, thread);
}

static void visit_thread_roots(GcRootVisitor visit, void *context)
{
    Reporter reporter = {visit, context};
    THREAD_EACH(thread)
        report_thread(&reporter, thread);
}

static void stop_world(Mutator *self)
{
    safepoint_stop_world((Thread *)self);
}

static void restart_world(Mutator *self)
{
    safepoint_resume_world((Thread *)self);
}

static bool is_stress_due(Mutator *self, const void *place)
{
    return gc_stress_is_due((Thread *)self, place);
}

const GcCallbacks *thread_gc_callbacks(void)
{
    static const GcCallbacks callbacks = {
        .stop_world = stop_world,
        .restart_world = restart_world,
        .visit_thread_roots = visit_thread_roots,
        .wake_finalizer = finalizer_wake,
        .is_stress_due = is_stress_due,
        .name_type = heap_report_name_type,
        .print_stacks = heap_report_print_stacks,
    };
    return &callbacks;
}
