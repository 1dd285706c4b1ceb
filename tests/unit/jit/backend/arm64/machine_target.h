/* The registers of arm64, by the parts that they play in the tests. */
#pragma once

enum { STACK_POINTER = 31, FRAME_POINTER = 29, THREAD_POINTER = 28, RETURN_BUFFER = 8 };
enum { KEPT_BY_C = (1 << 28) - (1 << 19), COUNTS_VECTOR_ARGUMENTS = false };

#define RESULT_REGISTERS 0, 1, 2, 3
#define JUMP_TO_ITSELF "\0\0\0\x14"
