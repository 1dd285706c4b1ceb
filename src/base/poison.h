/* base/poison.h: tells AddressSanitizer which bytes of our own allocators may be touched. Without it, nothing. */
#pragma once

#include "base/common.h"

#ifdef CLARET_SANITIZED
#include <sanitizer/asan_interface.h>

enum { IS_SANITIZED = true };

#define POISON(memory, size) __asan_poison_memory_region(memory, size)
#define UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
enum { IS_SANITIZED = false };

#define POISON(memory, size) ((void)0)
#define UNPOISON(memory, size) ((void)0)
#endif
