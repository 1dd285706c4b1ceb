/* host/drop_in.h: an environment in which .NET's own hosts start claret where they would start CoreCLR. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Changes this process's environment, for the programs that it goes on to run. The user's install is only read. */
MUST_USE bool drop_in_enter(Arena *arena, Error *err);
