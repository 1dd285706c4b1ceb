/* vm/x64/layout.h: what the assembly uses besides vm/stub_layout.h. */
#pragma once

#include "vm/stub_layout.h"

/* A SavedRegisters, and after it the size of the vector registers, the masks, and 32 vectors of up to 64 bytes. */
#define SAVED_SIZE 144
#define SAVED_VECTOR_SIZE SAVED_SIZE
#define SAVED_MASKS 192
#define SAVED_VECTORS 256
#define SAVED_FRAME_SIZE (SAVED_VECTORS + 32 * 64)

#define NATIVE_VECTOR 48
#define NATIVE_STACK_ARGUMENTS 176
#define NATIVE_GENERAL_RESULTS 184
#define NATIVE_VECTOR_RESULTS 200
#define NATIVE_SIZE 232

/* What a routine that calls managed code keeps below its frame pointer: five of C's registers and one word. */
#define BOUNDARY_FRAME_SIZE 48

/* The most that a boundary's routine keeps below its frame pointer, all of which must outlast an unwind. */
#define DEEPEST_BOUNDARY_FRAME (BOUNDARY_FRAME_SIZE + 8 + BOUNDARY_SIZE + NATIVE_SIZE)
