/* The exceptions and messages that stand for HRESULTs. Programs can see these texts, so they are .NET's. */
#include "base/text.h"
#include "corelib/entry_points.h"
#include "types/method.h"
#include "types/resolve.h"
#include "vm/call.h"
#include "vm/objects.h"

#include <string.h>

#include "corelib/statuses_known.def"

#define STATUS_FAILED 0x80004005U
#define STATUS_FILE_NOT_FOUND 0x80070002U
#define STATUS_PATH_NOT_FOUND 0x80070003U
#define STATUS_ACCESS_DENIED 0x80070005U
#define STATUS_BAD_FORMAT 0x8007000BU

typedef struct StatusText {
    uint32_t status;
    const char *text;
    const char *symbol;
} StatusText;

static const StatusText status_texts[] = {
#define STATUS_TEXT(status, text, symbol) {status, text, symbol},
#include "corelib/status_texts.def"
#undef STATUS_TEXT
};

static const struct {
    const char *name;
    const uint32_t *statuses; /* ends in 0 */
} status_exceptions[] = {
#define STATUS_EXCEPTION(name, ...) {name, (const uint32_t[]){__VA_ARGS__, 0}},
#include "corelib/status_exceptions.def"
#undef STATUS_EXCEPTION
};

static Type *exception_type_for(uint32_t wanted)
{
    for (size_t i = 0; i < COUNT_OF(status_exceptions); i++) {
        for (const uint32_t *status = status_exceptions[i].statuses; *status; status++) {
            if (*status == wanted)
                return resolve_core_type(status_exceptions[i].name);
        }
    }
    return NULL;
}

static StatusText text_for(uint32_t status)
{
    for (size_t i = 0; i < COUNT_OF(status_texts); i++) {
        if (status_texts[i].status == status)
            return status_texts[i];
    }
    return (StatusText){.status = status};
}

static MAY_GC String *describe(uint32_t status, Error *err)
{
    StatusText known = text_for(status);
    Arena scratch = arena_open();
    const char *text = known.text ? known.text : arena_format(&scratch, "Error %u", status);
    const char *symbol = known.symbol ? arena_format(&scratch, " (%s)", known.symbol) : "";
    String *message =
        string_from_utf8(thread_self(), arena_format(&scratch, "%s (0x%08X%s)", text, status, symbol), err);
    arena_close(&scratch);
    return message;
}

/* The everyday reasons go without their number. */
static void get_load_failure_text(uint32_t status, StringHandleOnStack result, Error *err)
{
    bool is_plain = status == STATUS_FILE_NOT_FOUND || status == STATUS_PATH_NOT_FOUND ||
                    status == STATUS_ACCESS_DENIED || status == STATUS_BAD_FORMAT;
    stack_handle_set(result,
                     is_plain ? string_from_utf8(thread_self(), text_for(status).text, err) : describe(status, err));
}

/* The other classes keep their default message. */
static bool describes_its_status(const Type *type)
{
    static const char *const names[] = {
        "BadImageFormatException", "COMException",      "DirectoryNotFoundException", "FileLoadException",
        "FileNotFoundException",   "SecurityException", "UnauthorizedAccessException"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(type->name, names[i]) == 0)
            return true;
    }
    return false;
}

static MAY_GC void set_message(Handle exception, uint32_t status, Error *err)
{
    static const char unexplained[] = "Unexpected HRESULT has been returned from a call to a COM component.";
    const String *message =
        status == STATUS_FAILED ? string_from_utf8(thread_self(), unexplained, err) : describe(status, err);
    object_set_reference(handle_get(exception), &FIELD_EXCEPTION_MESSAGE, message);
}

/* Linux has no IErrorInfo. A class with no default constructor is treated as unknown. */
static void exception_for_status(uint32_t status, MAYBE_UNUSED void *error_info, ObjectHandleOnStack result, Error *err)
{
    Type *type = exception_type_for(status);
    if (!type || !type_default_constructor(type))
        type = known_type(&TYPE_COM_EXCEPTION);
    stack_handle_set(result, object_new(thread_self(), type, err));
    uintptr_t receiver = (uintptr_t)stack_handle_get(result);
    if (!receiver || !vm_call(type_default_constructor(type), &receiver, NULL, err))
        return;
    OBJECT_FIELD(uint32_t, stack_handle_get(result), &FIELD_EXCEPTION_STATUS) = status;
    if (describes_its_status(type))
        set_message(result.slot, status, err);
}

#include "corelib/statuses.def"
