/* gc/team.h: threads that share the work of one pause. Private to src/gc.
 * The collecting thread is member 0. The others start when first needed, and join a job if they wake up in time: nobody
 * waits for a member that has no work in hand. */
#pragma once

#include "gc/work_stack.h"

enum { LARGEST_TEAM = 8 };

/* Calls team_take until that returns false, and does nothing afterwards. */
typedef void (*TeamJob)(unsigned member);

/* True while a member waits for work and there is none to take. */
extern _Atomic bool team_is_hungry;

/* Runs `job` on the caller and on up to `size - 1` other threads. */
void team_run(TeamJob job, unsigned size);
/* Gives the older half of a member's work to the others. */
void team_offer(WorkStack *own);
/* For a member whose stack is empty: waits for more work. False once no member has any. */
bool team_take(unsigned member, WorkStack *own);
