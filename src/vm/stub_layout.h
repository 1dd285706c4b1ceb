/* vm/stub_layout.h: the offsets that the assembly of every target uses. Each adds its own in its layout.h, and
 * stub_layout.c checks them all against their C definitions. */
#pragma once

#define THREAD_ANCHOR_FRAME 56
#define THREAD_ANCHOR_PC 64
#define THREAD_ANCHOR_REGISTERS 72
#define THREAD_SAMPLING 104
#define THREAD_BOUNDARY 1400

#define SAMPLING_IS_IDLE 1

#define BOUNDARY_FRAME 0
#define CELL_DATA 8
#define TABLE_VTABLE 40

#define GUARD_MARKED_BITS 0x7FFFFFF8
#define GUARD_SHIFT 3
#define GUARD_MARK_CELL 1
#define GUARD_MARK_ENTRY 2
#define GUARD_CACHE_SHIFT 4
#define GUARD_CACHE_COUNT 4096

#define RAW_VECTOR 64
#define RAW_RETURN_BUFFER 192
#define RAW_STACK_ARGUMENTS 200
#define RAW_STACK_SIZE 208
#define RAW_GENERAL_RESULTS 216
#define RAW_VECTOR_RESULTS 248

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
