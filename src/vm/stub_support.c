#include "vm/stub_support.h"

#include <errno.h>

#include "vm/call_guard.h"
#include "vm/exceptions.h"

static void enter_stub(Thread *self, SavedRegisters *registers, const FrameLink *link)
{
    registers->arguments = NULL;
    self->mutator.anchor = (Anchor){link->caller, frame_return_address(link), registers};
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
    uintptr_t argument = registers->general[HELPER_REGISTER_NUMBER];
    registers->general[HELPER_REGISTER_NUMBER] = helper(argument, self->mutator.helper_argument, &self->mutator.error);
    leave_stub(self, saved_errno);
}

void stub_support_resolve_call(Thread *self, SavedRegisters *registers, FrameLink *link, CallResolver resolver)
{
    int saved_errno = errno;
    registers->stack_arguments = (uint8_t *)link + FRAME_ARGUMENTS_OFFSET;
    enter_stub(self, registers, link);
    Cell *target = resolver((Cell *)registers->general[CELL_REGISTER_NUMBER], registers, &self->mutator.error);
    if (UNLIKELY(call_guard_marks) && target)
        call_guard_check_cell(target, registers, &self->mutator.error);
    registers->general[CELL_REGISTER_NUMBER] = (uintptr_t)target;
    leave_stub(self, saved_errno);
}

Cell *stub_support_reject_null(MAYBE_UNUSED Cell *cell, MAYBE_UNUSED SavedRegisters *registers, Error *err)
{
    error_set_kind(err, ERR_NULL_REFERENCE);
    return NULL;
}
