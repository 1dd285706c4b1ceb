#include "vm/faults.h"

#include "base/vector.h"
#include "os/functions.h"
#include "os/memory.h"
#include "os/signals.h"
#include "types/names.h"
#include "vm/code_table.h"
#include "vm/stack_walk.h"
#include "vm/stub_support.h"

enum {
    NEAR_NULL = 64 << 10,
    OVERFLOW_REACH = 1 << 20, /* how far below a stack a frame that overflows it may first touch memory */
    LONGEST_FOLDED_CYCLE = 32,
    FEWEST_FOLDED_REPEATS = 3,
    LONGEST_PLACE = 512,
};

static void *map_pages(MAYBE_UNUSED const ArenaSource *source, size_t size)
{
    return memory_map(size);
}

/* The thread that crashed may hold the lock of malloc or of `stderr`, so a report uses neither. */
static const ArenaSource fresh_pages = {.acquire = map_pages, .release = memory_unmap};

void (*faults_observer)(const void *address, bool is_managed);

/* A method that runs has its signature already, so naming it loads nothing. */
static void print_methods(Arena *arena, Method *const *methods, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        print_unlocked("   at %s\n", names_method_with_parameters(arena, methods[i]));
}

/* How many times the first `length` methods come in a row. */
static uint32_t count_repeats(Method *const *methods, uint32_t count, uint32_t length)
{
    uint32_t end = length;
    while (end < count && methods[end] == methods[end - length])
        end++;
    return end / length;
}

/* Prints the first method, or the cycle that starts with it. Returns how many frames that covers. */
static uint32_t print_folded(Arena *arena, Method *const *methods, uint32_t count)
{
    static const char rule[] = "--------------------------------\n";
    uint32_t best_length = 1;
    uint32_t best_repeats = 1;
    for (uint32_t length = 1; length <= LONGEST_FOLDED_CYCLE && length < count; length++) {
        uint32_t repeats = count_repeats(methods, count, length);
        if (repeats >= FEWEST_FOLDED_REPEATS && repeats * length > best_repeats * best_length) {
            best_length = length;
            best_repeats = repeats;
        }
    }
    if (best_repeats > 1)
        print_unlocked("Repeated %u times:\n%s", best_repeats, rule);
    print_methods(arena, methods, best_length);
    if (best_repeats > 1)
        print_unlocked("%s", rule);
    return best_length * best_repeats;
}

typedef VECTOR(Method *) MethodList;

static void print_frames(Arena *arena, MethodList methods)
{
    for (uint32_t done = 0; done < methods.count;)
        done += print_folded(arena, methods.items + done, methods.count - done);
}

void faults_print_callers(const uint8_t *const *return_addresses, size_t count)
{
    Arena scratch = arena_open_from(&fresh_pages);
    MethodList methods = {0};
    for (size_t i = 0; i < count; i++) {
        InlineWalk walk = inline_walk_open(code_table_find(return_addresses[i] - 1), return_addresses[i]);
        for (LogicalFrame frame; inline_walk_next(&walk, &frame);)
            VECTOR_PUSH(&scratch, &methods, frame.method);
    }
    print_frames(&scratch, methods);
    arena_close(&scratch);
}

void faults_print_stack(const Thread *self)
{
    Arena scratch = arena_open_from(&fresh_pages);
    MethodList methods = {0};
    LogicalWalk walk = logical_walk_open(self);
    for (LogicalFrame frame; logical_walk_next(&walk, &frame);)
        VECTOR_PUSH(&scratch, &methods, frame.method);
    print_frames(&scratch, methods);
    arena_close(&scratch);
}

void faults_report_stack_overflow(const Thread *self)
{
    print_unlocked("Stack overflow.\n");
    faults_print_stack(self);
    signals_abort();
}

static bool is_stack_overflow(const Thread *self, const Fault *fault)
{
    if (fault->kind != FAULT_MEMORY || !fault->has_address || fault->address >= self->stack_limit)
        return false;
    bool is_in_frame = fault->stack_pointer < self->stack_limit && fault->address + NEAR_NULL >= fault->stack_pointer;
    return is_in_frame || fault->address + OVERFLOW_REACH >= self->stack.low;
}

static ErrorKind exception_for(const Fault *fault)
{
    if (fault->kind == FAULT_ARITHMETIC)
        return ERR_DIVIDE_BY_ZERO; /* generated code tests for the quotient that overflows */
    if (fault->kind == FAULT_MEMORY && fault->has_address && fault->address < NEAR_NULL)
        return ERR_NULL_REFERENCE;
    return fault->kind == FAULT_ALIGNMENT ? ERR_DATA_MISALIGNED : ERR_NONE;
}

static void tell_observer(Thread *self, const Fault *fault)
{
    bool is_managed = self && code_table_find((const void *)fault->pc);
    if (is_managed)
        self->mutator.anchor = stub_support_fault_anchor(fault);
    faults_observer((const void *)fault->address, is_managed);
    if (is_managed)
        self->mutator.anchor = (Anchor){0};
}

static bool handle_fault(Fault *fault)
{
    Thread *self = thread_self();
    if (faults_observer && fault->kind == FAULT_MEMORY && fault->has_address)
        tell_observer(self, fault);
    if (!self)
        return false;
    bool is_managed = code_table_find((const void *)fault->pc) != NULL;
    if (is_stack_overflow(self, fault)) {
        if (is_managed)
            self->mutator.anchor = stub_support_fault_anchor(fault);
        faults_report_stack_overflow(self);
    }
    if (!is_managed || exception_for(fault) == ERR_NONE)
        return false;
    self->mutator.anchor = stub_support_fault_anchor(fault);
    error_set_kind(&self->mutator.error, exception_for(fault));
    fault->pc = (uintptr_t)stub_raise;
    return true;
}

static void report_managed_crash(Thread *self, const Fault *fault, const Code *code)
{
    if (fault->kind == FAULT_MEMORY)
        print_unlocked("Fatal error.\nSystem.AccessViolationException: Attempted to read or write protected "
                       "memory. This is often an indication that other memory is corrupt.\n");
    else
        print_unlocked("Fatal error.\nThe processor refused an instruction.\n");
    print_unlocked("   (address %#zx, at offset %#zx of the %s code that starts at %p)\n", fault->address,
                   fault->pc - (uintptr_t)code->start, code->tier == TIER_BASELINE ? "baseline" : "optimized",
                   (const void *)code->start);
    self->mutator.anchor = stub_support_fault_anchor(fault);
    faults_print_stack(self);
    signals_abort();
}

/* The stack is damaged, so only the method that was returning can be named. */
static void report_refused_return(const Fault *fault)
{
    const uint8_t *after = (const uint8_t *)fault->pc + 1;
    print_unlocked("Fatal error.\nA return address was overwritten: the processor refused the return at %#zx.\n",
                   fault->pc);
    if (code_table_find(after - 1))
        faults_print_callers(&after, 1);
}

static void report_crash(const Fault *fault)
{
    Thread *self = thread_self();
    if (fault->kind == FAULT_CONTROL_FLOW) {
        report_refused_return(fault);
        return;
    }
    const Code *code = self ? code_table_find((const void *)fault->pc) : NULL;
    if (code)
        report_managed_crash(self, fault, code);
    char place[LONGEST_PLACE];
    os_describe_code((const void *)fault->pc, place, sizeof place);
    print_unlocked("Fatal error.\nNative code at %#zx%s faulted on address %#zx.\n", fault->pc, place, fault->address);
    if (self)
        faults_print_stack(self);
}

static void report_abort(void)
{
    const Thread *self = thread_self();
    if (!self || !self->mutator.anchor.pc)
        return;
    print_unlocked("Fatal error.\nNative code called abort().\n");
    faults_print_stack(self);
}

void faults_start(void)
{
    static const FaultHandlers handlers = {handle_fault, report_crash, report_abort};
    signals_start(&handlers);
}
