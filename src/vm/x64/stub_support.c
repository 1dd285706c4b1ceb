#include "vm/x64/stub_support.h"

#include <errno.h>

#include "vm/call_guard.h"
#include "vm/exceptions.h"
#include "vm/x64/layout.h"

#define CHECK_OFFSET(name, T, member) _Static_assert((name) == offsetof(T, member), #name)

CHECK_OFFSET(THREAD_ANCHOR_FRAME, Thread, mutator.anchor.frame);
CHECK_OFFSET(THREAD_ANCHOR_PC, Thread, mutator.anchor.pc);
CHECK_OFFSET(THREAD_ANCHOR_REGISTERS, Thread, mutator.anchor.registers);
CHECK_OFFSET(THREAD_SAMPLING, Thread, mutator.sampling);
_Static_assert(SAMPLING_IS_IDLE == SAMPLING_WATCHED, "no signal is coming in this state or below");
CHECK_OFFSET(THREAD_BOUNDARY, Thread, boundary);
CHECK_OFFSET(BOUNDARY_FRAME, Boundary, frame);
CHECK_OFFSET(CELL_DATA, Cell, data);
CHECK_OFFSET(TABLE_VTABLE, MethodTable, vtable);
CHECK_OFFSET(RAW_VECTOR, RawCall, vector);
CHECK_OFFSET(RAW_RETURN_BUFFER, RawCall, return_buffer);
CHECK_OFFSET(RAW_STACK_ARGUMENTS, RawCall, stack_arguments);
CHECK_OFFSET(RAW_STACK_SIZE, RawCall, stack_size);
CHECK_OFFSET(RAW_GENERAL_RESULTS, RawCall, general_results);
CHECK_OFFSET(RAW_VECTOR_RESULTS, RawCall, vector_results);
CHECK_OFFSET(NATIVE_VECTOR, NativeCall, vector);
CHECK_OFFSET(NATIVE_STACK_ARGUMENTS, NativeCall, stack_arguments);
CHECK_OFFSET(NATIVE_GENERAL_RESULTS, NativeCall, general_results);
CHECK_OFFSET(NATIVE_VECTOR_RESULTS, NativeCall, vector_results);
_Static_assert(GUARD_SHIFT == GUARD_GRANULE_SHIFT && GUARD_MARK_CELL == MARK_CELL && GUARD_MARK_ENTRY == MARK_ENTRY,
               "marks");
_Static_assert(GUARD_CACHE_SHIFT == GUARD_NATIVE_SHIFT && GUARD_CACHE_COUNT == GUARD_NATIVE_COUNT, "the cache");
_Static_assert(SAVED_SIZE == sizeof(SavedRegisters), "SAVED_SIZE");
_Static_assert(NATIVE_SIZE == sizeof(NativeCall), "NATIVE_SIZE");

enum { CELL_REGISTER = 10, HELPER_REGISTER = 11 };

static void enter_stub(Thread *self, SavedRegisters *registers, const FrameLink *link)
{
    registers->arguments = NULL;
    self->mutator.anchor = (Anchor){link->caller, link->return_address, registers};
}

static void leave_stub(Thread *self, int saved_errno)
{
    errno = saved_errno;
    if (UNLIKELY(self->mutator.error.kind != ERR_NONE)) {
        self->mutator.anchor.registers = NULL; /* no handler reads a register */
        exception_raise(self);
    }
    self->mutator.anchor = (Anchor){0};
}

void stub_support_run_helper(Thread *self, SavedRegisters *registers, FrameLink *link, PreservingHelper helper)
{
    int saved_errno = errno;
    enter_stub(self, registers, link);
    uintptr_t argument = registers->general[HELPER_REGISTER];
    registers->general[HELPER_REGISTER] = helper(argument, self->mutator.helper_argument, &self->mutator.error);
    leave_stub(self, saved_errno);
}

void stub_support_resolve_call(Thread *self, SavedRegisters *registers, FrameLink *link, CallResolver resolver)
{
    int saved_errno = errno;
    registers->stack_arguments = (uint8_t *)link + FRAME_ARGUMENTS_OFFSET;
    enter_stub(self, registers, link);
    Cell *target = resolver((Cell *)registers->general[CELL_REGISTER], registers, &self->mutator.error);
    if (UNLIKELY(call_guard_marks) && target)
        call_guard_check_cell(target, registers, &self->mutator.error);
    registers->general[CELL_REGISTER] = (uintptr_t)target;
    leave_stub(self, saved_errno);
}

Cell *stub_support_reject_null(MAYBE_UNUSED Cell *cell, MAYBE_UNUSED SavedRegisters *registers, Error *err)
{
    error_set_kind(err, ERR_NULL_REFERENCE);
    return NULL;
}

/* `jmp [r10]`. The bytes are compared one at a time, since a shorter instruction may end the code. */
static bool is_tail_call(const uint8_t *instruction)
{
    return instruction[0] == 0x41 && instruction[1] == 0xFF && instruction[2] == 0x22;
}

Anchor stub_support_fault_anchor(const Fault *fault)
{
    const uint8_t *instruction = (const uint8_t *)fault->pc;
    FrameLink *frame = (FrameLink *)fault->frame_pointer;
    /* A tail call through a null cell faults after its own frame has gone. */
    if (is_tail_call(instruction))
        return (Anchor){frame, *(const uint8_t **)fault->stack_pointer, NULL};
    return (Anchor){frame, instruction + 1, NULL};
}
