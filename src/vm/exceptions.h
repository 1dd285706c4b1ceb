/* vm/exceptions.h: throwing and catching, in two passes (ECMA-335 I.12.4.2), and errors as exception objects.
 * Invariants:
 *  - A search stops at the nearest boundary (vm/call.h), so nothing unwinds through C.
 *  - The target of an unwind travels in the token that each finally receives. Unwinding needs no other state, so
 *    a finally that throws simply abandons the older exception.
 * Threads: in MODE_MANAGED. C code throws by returning an Error. */
#pragma once

#include "vm/roots.h"

typedef struct Method Method;

/* Makes the exception that is thrown when there is no memory for another. Call it once CoreLib is loaded and the
 * heap and code table work; it runs no managed code. */
MAY_GC MUST_USE bool exceptions_start(Error *err);

/* Makes `exception` the thread's pending one, sets ERR_MANAGED and returns false. When that error is raised, an
 * exception that has a trace adds to it. */
bool exception_set_pending(Thread *self, Object *exception, Error *err);
/* Returns the exception that `err` stands for, never null, and clears both `err` and the pending exception. */
MAY_GC Object *exception_from_error(Thread *self, Error *err);
/* Clears `err` and the pending exception, for a caller that ignores a failure. */
void exception_discard(Thread *self, Error *err);
/* The same in either mode. */
void exception_forget(Error *err);
/* Forgets where an exception was thrown, so that raising it again starts a new trace. */
void exception_clear_trace(Object *exception);
bool exception_is_preallocated(const Object *exception);

/* Reports `err` as an unhandled exception and aborts. */
MAY_GC _Noreturn void exception_fail_unhandled(Thread *self, Error *err);
/* The result of the exception's ToString or, if that throws, what its fields say. */
MAY_GC const char *exception_describe(Thread *self, Handle exception, Arena *arena);

/* How many exceptions the process has thrown. */
uint32_t exception_count(void);

/* Only for Marshal.GetExceptionCode. The origin is ERR_MANAGED for a `throw`, or else the error that was raised. */
ErrorKind exception_latest_origin(void);
/* Whether the calling thread is in a finally that an exception entered. */
bool exception_is_unwinding(void);

/* Throws Mutator.error in the frame that the anchor names. Only stubs call it, since it abandons the C stack. */
_Noreturn void exception_raise(Thread *self);

/* Rows of abi/helpers.def. */
_Noreturn void helper_throw(Object *exception);
_Noreturn void helper_rethrow(Object *exception);
_Noreturn void helper_resume_unwind(Object *exception, uintptr_t token);
uintptr_t helper_throw_kind(uintptr_t kind, uintptr_t unused, Error *err);
void helper_throw_message(ErrorKind kind, const char *message, Error *err);

/* What the two passes need from exception_objects.c and exception_events.c. */

/* `thrown` itself if it is an Exception; else a RuntimeWrappedException around it. */
MAY_GC Object *exception_wrap(Thread *self, Object *thrown);
/* What the handlers of `method` see of an exception: the wrapped object, unless their assembly asks for wrappers. */
Object *exception_as_seen_by(const Method *method, Object *exception);
bool exception_has_first_chance_listener(void);
MAY_GC void exception_announce_first_chance(Thread *self, Handle exception);
/* Raises AppDomain.UnhandledException, then describes the exception on stderr. */
MAY_GC void exception_announce_unhandled(Thread *self, Handle exception);
