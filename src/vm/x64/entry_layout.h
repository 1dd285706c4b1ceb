/* vm/x64/entry_layout.h: what the way in from native code uses besides layout.h.
 * entry_layout.c checks each against its C definition. */
#pragma once

#include "vm/x64/layout.h"

#define THREAD_POLL_LIMIT 0
#define THREAD_MODE (THREAD_ANCHOR_REGISTERS + 8)
#define THREAD_ERROR_KIND (THREAD_BOUNDARY - 1280)
#define THREAD_PENDING_EXCEPTION (THREAD_BOUNDARY + 40)

#define IN_MANAGED_MODE 0
#define IN_NATIVE_MODE 1
#define LOWEST_POLL_REQUEST (-2)

#define BOUNDARY_OUTER 8
#define BOUNDARY_ANCHOR 16
#define BOUNDARY_PENDING_EXCEPTION 40
#define BOUNDARY_KIND 48
#define BOUNDARY_SIZE 56

#define ENTRY_STUB 8
#define ENTRY_TARGET 16
#define ENTRY_CAUGHT 32
#define ENTRY_LOST_TARGET 40

/* The most that a boundary's routine keeps below its frame pointer, all of which must outlast an unwind. */
#define DEEPEST_BOUNDARY_FRAME (BOUNDARY_FRAME_SIZE + 8 + BOUNDARY_SIZE + NATIVE_SIZE)
