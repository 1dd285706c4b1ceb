#include "gc/team.h"

#include "os/sync.h"
#include "os/thread.h"

enum { MEMBER_STACK_SIZE = 256 << 10, SPINS_BEFORE_SLEEP = 2000, MOST_OFFERED = 4096 };

_Alignas(64) _Atomic bool team_is_hungry;

static _Alignas(64) struct {
    Mutex lock; /* guards the rest */
    Condition job_posted;
    Condition changed; /* there is work in the pool, or the job is done */
    TeamJob job;
    uint64_t job_number;
    uint64_t joined[LARGEST_TEAM]; /* the number of each member's last job */
    unsigned size;
    unsigned helpers;  /* the threads that have been started */
    unsigned busy;     /* the members with work in hand; 0 between jobs */
    unsigned waiting;  /* the other members of this job */
    unsigned sleeping; /* on `changed` */
    WorkStack pool;
} team;

static void *serve(void *argument)
{
    unsigned member = (unsigned)(uintptr_t)argument;
    os_thread_set_name("claret gc");
    for (;;) {
        mutex_lock(&team.lock);
        while (team.busy == 0 || member >= team.size || team.joined[member] == team.job_number)
            condition_wait(&team.job_posted, &team.lock);
        team.joined[member] = team.job_number;
        team.busy++;
        TeamJob job = team.job;
        mutex_unlock(&team.lock);
        job(member);
    }
    return NULL;
}

/* If the system refuses a thread, the team is smaller. */
static void recruit(unsigned helpers)
{
    Error ignored;
    while (team.helpers < helpers &&
           os_thread_start(serve, (void *)(uintptr_t)(team.helpers + 1), MEMBER_STACK_SIZE, &ignored))
        team.helpers++;
}

void team_run(TeamJob job, unsigned size)
{
    ASSERT(size >= 1 && size <= LARGEST_TEAM);
    recruit(size - 1);
    mutex_lock(&team.lock);
    team.job = job;
    team.joined[0] = ++team.job_number;
    team.size = size;
    team.busy = 1;
    team.waiting = 0;
    team_is_hungry = false;
    mutex_unlock(&team.lock);
    condition_broadcast(&team.job_posted);
    job(0);
}

static void announce_change(void)
{
    if (team.sleeping)
        condition_broadcast(&team.changed);
    else
        team.changed.sequence++;
}

void team_offer(WorkStack *own)
{
    mutex_lock(&team.lock);
    work_stack_transfer(&team.pool, own, MIN(work_stack_depth(own) / 2, (size_t)MOST_OFFERED));
    team_is_hungry = false;
    announce_change();
    mutex_unlock(&team.lock);
}

/* Work usually comes within microseconds, which is less than it takes to wake a thread. */
static void await_change(void)
{
    uint32_t seen = team.changed.sequence;
    mutex_unlock(&team.lock);
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && team.changed.sequence == seen; spin++)
        spin_pause();
    mutex_lock(&team.lock);
    if (team.changed.sequence == seen) {
        team.sleeping++;
        condition_wait(&team.changed, &team.lock);
        team.sleeping--;
    }
}

static bool is_running(unsigned member)
{
    return team.joined[member] == team.job_number && (team.busy > 0 || !work_stack_is_empty(&team.pool));
}

bool team_take(unsigned member, WorkStack *own)
{
    mutex_lock(&team.lock);
    team.busy--;
    team.waiting++;
    if (!is_running(member))
        announce_change();
    while (is_running(member) && work_stack_is_empty(&team.pool)) {
        team_is_hungry = true;
        await_change();
    }
    bool has_work = is_running(member);
    if (has_work) {
        work_stack_transfer(own, &team.pool, (work_stack_depth(&team.pool) + team.waiting - 1) / team.waiting);
        team.busy++;
        team.waiting--;
    }
    mutex_unlock(&team.lock);
    return has_work;
}
