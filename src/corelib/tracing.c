/* corelib/tracing.c: EventPipe, as it is when no session is open. None can be opened, so events go nowhere.
 * An EventListener still hears managed event sources, since CoreLib serves those itself. */
#include "corelib/entry_points.h"
#include "vm/thread.h"

#include <string.h>

enum { ACTIVITY_GET = 1, ACTIVITY_SET = 2, ACTIVITY_EXCHANGE = 4, ACTIVITY_ID_SIZE = 16 };

/* These two serve many signatures, since a C function may ignore its arguments. */
static uintptr_t no_session(void)
{
    return 0;
}

static void do_nothing(void)
{
}

/* CoreLib takes a null provider for a lack of memory. */
static const void *create_provider(void)
{
    static const char provider;
    return &provider;
}

/* Returns 0 for success. */
static int32_t control_activity_id(uint32_t operation, uint8_t *id)
{
    if (operation != ACTIVITY_GET && operation != ACTIVITY_SET && operation != ACTIVITY_EXCHANGE)
        return 1;
    uint8_t *current = thread_self()->activity_id;
    uint8_t former[ACTIVITY_ID_SIZE];
    memcpy(former, current, sizeof former);
    if (operation != ACTIVITY_GET)
        memcpy(current, id, sizeof former);
    if (operation != ACTIVITY_SET)
        memcpy(id, former, sizeof former);
    return 0;
}

#include "corelib/tracing.def"
