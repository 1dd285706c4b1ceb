/* trace/events/heap_dump.h: the graph of live objects, as the bulk events that dotnet-gcdump reads. */
#pragma once

#include "trace/events/session.h"

/* If the session's keywords ask for it, makes a full collection, with a dump inside it. In MODE_NATIVE. */
void heap_dump_serve(Session *session);
/* For the end of every collection, with the world still stopped. */
void heap_dump_write_if_due(void);
