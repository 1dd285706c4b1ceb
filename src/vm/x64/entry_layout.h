/* vm/x64/entry_layout.h: what entries.S uses besides layout.h. entry_layout.c checks each against its C definition. */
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
