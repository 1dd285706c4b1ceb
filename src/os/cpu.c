#include "os/cpu.h"

_Thread_local uint32_t cpu_rare_questions;
