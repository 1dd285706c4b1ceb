/* Marshal.GetExceptionCode and GetExceptionPointers, with which a Dispose method asks whether it runs because of an
 * exception. Leaving a catch block tells the runtime nothing, so those are looked for on the stack. */
#include "corelib/entry_points.h"
#include "metadata/il_body.h"
#include "types/method.h"
#include "vm/exceptions.h"
#include "vm/stack_walk.h"

#define CODE_ACCESS_VIOLATION 0xC0000005U
#define CODE_DIVIDE_BY_ZERO 0xC0000094U
#define CODE_MANAGED 0xE0434352U

/* EXCEPTION_RECORD and EXCEPTION_POINTERS. */
typedef struct ExceptionRecord {
    uint32_t code;
    uint32_t flags;
    uintptr_t details[18];
} ExceptionRecord;

typedef struct ExceptionPointers {
    ExceptionRecord *record;
    void *context;
} ExceptionPointers;

static bool is_catching_at(const IlClause *clause, uint32_t offset)
{
    if (clause->kind != IL_CLAUSE_CATCH && clause->kind != IL_CLAUSE_FILTER)
        return false;
    uint32_t start = clause->kind == IL_CLAUSE_FILTER ? clause->filter_offset : clause->handler_offset;
    return offset >= start && offset < clause->handler_offset + clause->handler_length;
}

static bool is_catching(const LogicalFrame *frame, Error *err)
{
    Arena scratch = arena_open();
    IlBody body;
    bool has_body = method_has_body(frame->method) && method_body(frame->method, &scratch, &body, err);
    bool found = false;
    for (uint32_t i = 0; has_body && !found && i < body.clause_count; i++)
        found = is_catching_at(&body.clauses[i], frame->il_offset);
    arena_close(&scratch);
    return found;
}

static bool is_handling_exception(Error *err)
{
    bool found = exception_is_unwinding();
    LogicalWalk walk = logical_walk_open(thread_self());
    for (LogicalFrame frame; !found && logical_walk_next(&walk, &frame);)
        found = is_catching(&frame, err);
    return found;
}

static uint32_t get_code(Error *err)
{
    if (!is_handling_exception(err))
        return 0;
    if (exception_latest_origin() == ERR_NULL_REFERENCE)
        return CODE_ACCESS_VIOLATION;
    return exception_latest_origin() == ERR_DIVIDE_BY_ZERO ? CODE_DIVIDE_BY_ZERO : CODE_MANAGED;
}

static ExceptionPointers *get_pointers(Error *err)
{
    static _Thread_local ExceptionRecord record;
    static _Thread_local ExceptionPointers pointers;
    record.code = get_code(err);
    pointers.record = &record;
    return record.code ? &pointers : NULL;
}

#include "corelib/exception_codes.def"
