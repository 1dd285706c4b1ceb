/* vm/arm64/layout.h: what the assembly uses besides vm/stub_layout.h. */
#pragma once

#include "vm/stub_layout.h"

/* A SavedRegisters, and after it the vector registers that can hold a value. */
#define SAVED_SIZE 272
#define SAVED_VECTORS SAVED_SIZE
#define SAVED_FRAME_SIZE (SAVED_VECTORS + 24 * 16)

#define NATIVE_RESULT_ADDRESS 64
#define NATIVE_VECTOR 72
#define NATIVE_STACK_ARGUMENTS 200
#define NATIVE_GENERAL_RESULTS 208
#define NATIVE_VECTOR_RESULTS 224
#define NATIVE_SIZE 288

/* What a routine that calls managed code keeps below its frame pointer, all of which must outlast an unwind: 18 of
 * C's registers, one word, and padding. */
#define BOUNDARY_FRAME_SIZE 160
#define DEEPEST_BOUNDARY_FRAME BOUNDARY_FRAME_SIZE
