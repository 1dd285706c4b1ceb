/* Making exception objects, from errors and from thrown objects that are not exceptions. */
#include "vm/exceptions.h"

#include "gc/handles.h"
#include "types/assembly.h"
#include "types/cast.h"
#include "vm/call.h"
#include "vm/faults.h"
#include "vm/objects.h"

#include "vm/exception_known.def"

#define OUT_OF_MEMORY_RESULT_CODE 0x8007000Eu

/* A constructor looks up its message, which may throw and catch an exception or two of its own. */
enum { CONSTRUCTION_DEPTH_LIMIT = 6 };

typedef struct ExceptionClass {
    KnownType type;
    KnownMethod plain_constructor;
    KnownMethod message_constructor; /* with an inner exception, since a lone string is sometimes a parameter name */
} ExceptionClass;

static ExceptionClass classes[ERR_COUNT] = {
#define ERROR_KIND(kind, class_name)                                                             \
    [ERR_##kind] = {{.name = (class_name)},                                                      \
                    {.owner = &classes[ERR_##kind].type, .name = ".ctor", .parameter_count = 0}, \
                    {.owner = &classes[ERR_##kind].type,                                         \
                     .name = ".ctor",                                                            \
                     .parameter_count = -1,                                                      \
                     .parameters = "String,Exception"}},
#include "base/errors.def"
#undef ERROR_KIND
};

/* Where Error.subject goes. */
static KnownField *const subject_fields[ERR_COUNT] = {
    [ERR_ARGUMENT] = &FIELD_PARAMETER_NAME,
    [ERR_ARGUMENT_NULL] = &FIELD_PARAMETER_NAME,
    [ERR_ARGUMENT_OUT_OF_RANGE] = &FIELD_PARAMETER_NAME,
    [ERR_BAD_IMAGE] = &FIELD_BAD_IMAGE_NAME,
    [ERR_FILE_LOAD] = &FIELD_FILE_LOAD_NAME,
    [ERR_FILE_NOT_FOUND] = &FIELD_FILE_NOT_FOUND_NAME,
    [ERR_TYPE_LOAD] = &FIELD_TYPE_LOAD_NAME,
};

/* An error whose exception this thread is making. */
typedef struct Construction {
    const struct Construction *outer;
    unsigned depth;
    Error error;
} Construction;

static _Thread_local const Construction *newest_construction;
static GcHandle preallocated;

static bool set_text(Thread *self, Handle exception, KnownField *field, const char *text, Error *err)
{
    const String *string = string_from_utf8(self, text, err);
    if (string)
        object_set_reference(handle_get(exception), field, string);
    return string != NULL;
}

/* Runs no constructor, since compiling one or finding its message would take more memory. */
static Object *new_out_of_memory(Thread *self, const char *message, Error *err)
{
    Object *fresh = object_new(self, known_type(&classes[ERR_OUT_OF_MEMORY].type), err);
    if (!fresh)
        return NULL;
    OBJECT_FIELD(uint32_t, fresh, &FIELD_EXCEPTION_RESULT_CODE) = OUT_OF_MEMORY_RESULT_CODE;
    GcScope scope = gc_scope_open(self);
    Handle exception = gc_root(self, fresh);
    bool is_complete = !message[0] || set_text(self, exception, &FIELD_EXCEPTION_MESSAGE, message, err);
    fresh = is_complete ? handle_get(exception) : NULL;
    gc_scope_close(self, scope);
    return fresh;
}

bool exceptions_start(Error *err)
{
    Thread *self = thread_self();
    ThreadMode mode = thread_switch_mode(self, MODE_MANAGED);
    Object *exception = new_out_of_memory(self, "", err);
    if (exception)
        preallocated = gc_handle_new(GC_HANDLE_STRONG, exception);
    thread_switch_mode(self, mode);
    return preallocated != NULL;
}

bool exception_is_preallocated(const Object *exception)
{
    return preallocated && exception == gc_handle_get(preallocated);
}

static Object *out_of_memory(Thread *self, const char *message)
{
    Error ignored;
    error_clear(&ignored);
    Object *exception = new_out_of_memory(self, message, &ignored);
    if (exception)
        return exception;
    if (!preallocated)
        fatal("there is not enough memory to start");
    return gc_handle_get(preallocated);
}

static bool run_constructor(Thread *self, Handle exception, const Error *cause, Error *err)
{
    ExceptionClass *class = &classes[cause->kind];
    Method *constructor = known_method(cause->message[0] ? &class->message_constructor : &class->plain_constructor);
    const String *message = NULL;
    if (cause->message[0]) {
        message = string_from_utf8(self, cause->message, err);
        if (!message)
            return false;
    }
    uintptr_t arguments[] = {(uintptr_t)handle_get(exception), (uintptr_t)message, 0};
    return vm_call(constructor, arguments, NULL, err);
}

static Object *construct(Thread *self, const Error *cause, Error *err)
{
    Object *fresh = object_new(self, known_type(&classes[cause->kind].type), err);
    if (!fresh)
        return NULL;
    GcScope scope = gc_scope_open(self);
    Handle exception = gc_root(self, fresh);
    KnownField *subject_field = cause->subject[0] ? subject_fields[cause->kind] : NULL;
    bool is_complete = run_constructor(self, exception, cause, err) &&
                       (!subject_field || set_text(self, exception, subject_field, cause->subject, err));
    fresh = is_complete ? handle_get(exception) : NULL;
    gc_scope_close(self, scope);
    return fresh;
}

static _Noreturn void fail_to_construct(const Thread *self, const Construction *construction)
{
    faults_print_stack(self);
    const Construction *first = construction;
    while (first->outer)
        first = first->outer;
    fatal("cannot create %s: %s\n  because creating it keeps raising %s: %s", error_exception_name(first->error.kind),
          first->error.message, error_exception_name(construction->error.kind), construction->error.message);
}

Object *exception_from_error(Thread *self, Error *err)
{
    ASSERT(err->kind != ERR_NONE);
    if (err->kind == ERR_MANAGED) {
        Object *pending = self->pending_exception;
        ASSERT(pending);
        exception_discard(self, err);
        return pending;
    }
    const Construction *outer = newest_construction;
    Construction construction = {outer, outer ? outer->depth + 1 : 0, *err};
    exception_discard(self, err);
    if (construction.error.kind == ERR_OUT_OF_MEMORY)
        return out_of_memory(self, construction.error.message);
    if (construction.depth == CONSTRUCTION_DEPTH_LIMIT)
        fail_to_construct(self, &construction);
    newest_construction = &construction;
    Object *exception = construct(self, &construction.error, err);
    if (!exception)
        exception = exception_from_error(self, err);
    newest_construction = outer;
    return exception;
}

bool exception_set_pending(Thread *self, Object *exception, Error *err)
{
    self->pending_exception = exception;
    return error_set_kind(err, ERR_MANAGED);
}

void exception_forget(Error *err)
{
    if (LIKELY(err->kind == ERR_NONE))
        return;
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    exception_discard(self, err);
    thread_switch_mode(self, former);
}

void exception_discard(Thread *self, Error *err)
{
    if (err->kind == ERR_MANAGED)
        self->pending_exception = NULL;
    error_clear(err);
}

Object *exception_wrap(Thread *self, Object *thrown)
{
    if (LIKELY(cast_derives_from(type_of(thrown), known_type(&TYPE_EXCEPTION))))
        return thrown;
    Error err;
    error_clear(&err);
    GcScope scope = gc_scope_open(self);
    Handle inner = gc_root(self, thrown);
    Handle wrapper = gc_root(self, object_new(self, known_type(&TYPE_WRAPPER), &err));
    uintptr_t arguments[] = {(uintptr_t)handle_get(wrapper), (uintptr_t)handle_get(inner)};
    bool is_complete = handle_get(wrapper) && vm_call(known_method(&METHOD_WRAPPER_CONSTRUCTOR), arguments, NULL, &err);
    Object *exception = is_complete ? handle_get(wrapper) : exception_from_error(self, &err);
    gc_scope_close(self, scope);
    return exception;
}

Object *exception_as_seen_by(const Method *method, Object *exception)
{
    if (LIKELY(type_of(exception) != known_type(&TYPE_WRAPPER)) ||
        assembly_has(method->module->assembly, ASSEMBLY_WRAPS_THROWS))
        return exception;
    Object *wrapped = object_get_reference(exception, &FIELD_WRAPPED_OBJECT);
    return wrapped ? wrapped : exception;
}
