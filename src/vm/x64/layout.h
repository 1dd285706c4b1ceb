/* vm/x64/layout.h: the offsets that the assembly uses. stub_support.c checks each against its C structure. */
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

/* A SavedRegisters, and after it the size of the vector registers, the masks, and 32 vectors of up to 64 bytes. */
#define SAVED_SIZE 144
#define SAVED_VECTOR_SIZE SAVED_SIZE
#define SAVED_MASKS 192
#define SAVED_VECTORS 256
#define SAVED_FRAME_SIZE (SAVED_VECTORS + 32 * 64)

#define RAW_VECTOR 64
#define RAW_RETURN_BUFFER 192
#define RAW_STACK_ARGUMENTS 200
#define RAW_STACK_SIZE 208
#define RAW_GENERAL_RESULTS 216
#define RAW_VECTOR_RESULTS 248

#define NATIVE_VECTOR 48
#define NATIVE_STACK_ARGUMENTS 176
#define NATIVE_GENERAL_RESULTS 184
#define NATIVE_VECTOR_RESULTS 200
#define NATIVE_SIZE 232

/* What a routine that calls managed code keeps below its frame pointer: five of C's registers and one word. */
#define BOUNDARY_FRAME_SIZE 48
