/* The registers of x86-64, by the parts that they play in the tests. */
#pragma once

#include "jit/x64/assembler.h"

enum { STACK_POINTER = RSP, FRAME_POINTER = RBP, THREAD_POINTER = R15, RETURN_BUFFER = RBX };
enum { KEPT_BY_C = 1 << RBX | 1 << R12 | 1 << R13 | 1 << R14, COUNTS_VECTOR_ARGUMENTS = true };

#define RESULT_REGISTERS RAX, RDX, RCX, RSI
#define JUMP_TO_ITSELF "\xEB\xFE"
