#include "vm/call.h"

#include <errno.h>

#include "base/limits.h"
#include "os/signals.h"
#include "vm/cells.h"
#include "vm/exceptions.h"
#include "vm/stubs.h"

static void enter_boundary(Thread *self, Boundary *boundary, BoundaryKind kind)
{
    ASSERT(thread_mode(self) == MODE_MANAGED);
    *boundary = (Boundary){
        .outer = self->boundary,
        .anchor = self->mutator.anchor,
        .pending_exception = self->pending_exception,
        .kind = kind,
    };
    self->boundary = boundary;
    self->pending_exception = NULL;
}

static void leave_boundary(Thread *self, const Boundary *boundary)
{
    self->mutator.anchor = boundary->anchor;
    self->pending_exception = boundary->pending_exception;
    self->boundary = boundary->outer;
}

/* Returns the exception that ended the call, or null. */
static Object *call_through_boundary(Thread *self, Cell *cell, RawCall *call, BoundaryKind kind)
{
    Boundary boundary;
    enter_boundary(self, &boundary, kind);
    Object *exception = stub_call(self, cell, call);
    leave_boundary(self, &boundary);
    return exception;
}

/* A runtime call that has already failed may still call managed code, which needs Mutator.error for itself.
 * This is a function of its own so that other calls do not pay for the copy's stack space. */
__attribute__((noinline)) static Object *call_beside_error(Thread *self, Cell *cell, RawCall *call, BoundaryKind kind)
{
    Error saved = self->mutator.error;
    error_clear(&self->mutator.error);
    Object *exception = call_through_boundary(self, cell, call, kind);
    self->mutator.error = saved;
    return exception;
}

Object *vm_call_through(Thread *self, Cell *cell, RawCall *call, BoundaryKind kind)
{
    if (UNLIKELY(self->mutator.error.kind != ERR_NONE))
        return call_beside_error(self, cell, call, kind);
    return call_through_boundary(self, cell, call, kind);
}

bool vm_call_raw(Cell *cell, RawCall *call, Error *err)
{
    int saved_errno = errno;
    Thread *self = thread_self();
    Object *exception = vm_call_through(self, cell, call, BOUNDARY_CATCHING);
    errno = saved_errno;
    return !exception || exception_set_pending(self, exception, err);
}

void vm_call_raw_top(Cell *cell, RawCall *call)
{
    /* The first pass has reported the exception, and the finally blocks have run since. */
    if (vm_call_through(thread_self(), cell, call, BOUNDARY_TOP))
        signals_abort();
}

bool vm_call_filter(Thread *self, const uint8_t *entry, FrameLink *frame, Object *exception)
{
    int32_t verdict = 0;
    Boundary boundary;
    enter_boundary(self, &boundary, BOUNDARY_FILTER);
    stub_call_filter(self, entry, frame, exception, &verdict);
    leave_boundary(self, &boundary);
    return verdict != 0;
}

bool vm_call_cell(Cell *cell, const uintptr_t *arguments, unsigned count, uintptr_t *result, Error *err)
{
    ASSERT(count <= ARGUMENT_REGISTER_COUNT);
    RawCall call = {0};
    for (unsigned i = 0; i < count; i++)
        call.general[i] = arguments[i];
    if (!vm_call_raw(cell, &call, err))
        return false;
    if (result)
        *result = call.general_results[0];
    return true;
}

typedef struct WordCall {
    RawCall raw;
    bool returns_float;
} WordCall;

static bool is_float(const Type *type)
{
    return type->storage == STORAGE_R4 || type->storage == STORAGE_R8;
}

static const Signature *callable_signature(Method *method, Error *err)
{
    const Signature *signature = vm_call_prepare(method, err) ? method_signature(method, err) : NULL;
    if (!signature || signature->parameter_count <= CALL_WORD_LIMIT)
        return signature;
    error_set(err, ERR_NOT_SUPPORTED, "The runtime cannot call '%s' of '%s', which has more than %d parameters.",
              method->name, method->owner->definition->name, CALL_WORD_LIMIT);
    return NULL;
}

/* `stack` has a word for each parameter. */
static void lay_out_call(WordCall *call, const Signature *signature, const uintptr_t *arguments, uintptr_t *stack)
{
    call->raw = (RawCall){.stack_arguments = stack};
    call->returns_float = is_float(signature->return_type);
    unsigned general_count = 0;
    unsigned float_count = 0;
    unsigned stack_count = 0;
    if (signature->has_this && !signature->explicit_this)
        call->raw.general[general_count++] = *arguments++;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        bool wants_float = is_float(signature->parameters[i]);
        if (wants_float && float_count < FLOAT_ARGUMENT_REGISTER_COUNT) {
            call->raw.vector[float_count++][0] = arguments[i];
        } else if (!wants_float && general_count < ARGUMENT_REGISTER_COUNT) {
            call->raw.general[general_count++] = arguments[i];
        } else {
            stack[stack_count++] = arguments[i];
        }
    }
    call->raw.stack_size = stack_count * sizeof *stack;
}

static void take_result(const WordCall *call, uintptr_t *result)
{
    if (result)
        *result = call->returns_float ? call->raw.vector_results[0][0] : call->raw.general_results[0];
}

bool vm_call_prepare(Method *method, Error *err)
{
    return method_prepare_call(method, err);
}

static bool call_method(Method *method, const uintptr_t *arguments, uintptr_t *result, BoundaryKind kind, Error *err)
{
    const Signature *signature = callable_signature(method, err);
    if (!signature)
        return false;
    WordCall call;
    uintptr_t stack[signature->parameter_count + 1];
    lay_out_call(&call, signature, arguments, stack);
    if (kind == BOUNDARY_TOP)
        vm_call_raw_top(method_cell(method), &call.raw);
    else if (!vm_call_raw(method_cell(method), &call.raw, err))
        return false;
    take_result(&call, result);
    return true;
}

bool vm_call(Method *method, const uintptr_t *arguments, uintptr_t *result, Error *err)
{
    return call_method(method, arguments, result, BOUNDARY_CATCHING, err);
}

void vm_call_top(Method *method, const uintptr_t *arguments, uintptr_t *result)
{
    Error err;
    error_clear(&err);
    if (!call_method(method, arguments, result, BOUNDARY_TOP, &err))
        exception_fail_unhandled(thread_self(), &err);
}
