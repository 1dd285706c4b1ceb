#include "os/thread.h"

#include <inttypes.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/memory.h"
#include "os/sync.h"

enum { DEFAULT_STACK_SIZE = 16 << 20, GUARD_SIZE = 64 << 10, NAME_CAPACITY = 16 };

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static bool has_membarrier;
static pthread_key_t exit_key;
static _Atomic(void (*)(void *)) exit_function;

static void run_exit_function(void *value)
{
    void (*function)(void *) = atomic_load(&exit_function);
    function(value);
}

/* Registering for membarrier takes milliseconds once there is a second thread, so it precedes the first of ours. */
static void prepare(void)
{
    has_membarrier = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
    if (pthread_key_create(&exit_key, run_exit_function) != 0)
        fatal("cannot create a thread-specific key");
}

bool os_thread_start(void *(*function)(void *), void *argument, size_t stack_size, Error *err)
{
    pthread_once(&prepared, prepare);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setguardsize(&attributes, GUARD_SIZE);
    size_t size = stack_size ? align_up(stack_size, MEMORY_PAGE_SIZE) : DEFAULT_STACK_SIZE;
    int status = pthread_attr_setstacksize(&attributes, size);
    pthread_t thread;
    if (status == 0)
        status = pthread_create(&thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    if (status != 0)
        return error_set(err, ERR_OUT_OF_MEMORY, "Cannot start a thread: %s.", strerror(status));
    return true;
}

/* The C library looks this stack up in /proc, which may be missing, or under an emulator incomplete. The kernel puts
 * the program's name at its very top. */
static StackBounds first_thread_stack(void)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    uintptr_t high = align_up((uintptr_t)name + strlen(name), MEMORY_PAGE_SIZE);
    struct rlimit limit;
    bool is_limited = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return (StackBounds){high - (is_limited ? limit.rlim_cur : DEFAULT_STACK_SIZE), high};
}

StackBounds os_thread_stack(void)
{
    pthread_attr_t attributes;
    int status = pthread_getattr_np(pthread_self(), &attributes);
    if (status != 0 && gettid() == getpid())
        return first_thread_stack();
    if (status != 0)
        fatal("cannot find this thread's stack: %s", strerror(status));
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (StackBounds){(uintptr_t)low, (uintptr_t)low + size};
}

uint64_t os_thread_id(void)
{
    return (uint64_t)gettid();
}

/* The first thread's name is the one that `ps` shows for the process. */
static bool may_rename(uint64_t id)
{
    return id != (uint64_t)getpid();
}

void os_thread_set_name(const char *name)
{
    if (!may_rename(os_thread_id()))
        return;
    char cut[NAME_CAPACITY] = {0};
    memcpy(cut, name, strnlen(name, sizeof cut - 1));
    pthread_setname_np(pthread_self(), cut);
}

/* By its file, since the pthread_t of a thread that has ended must not be used. */
void os_thread_rename(uint64_t id, const char *name)
{
    char path[sizeof "/proc/self/task/18446744073709551615/comm"];
    (void)snprintf(path, sizeof path, "/proc/self/task/%" PRIu64 "/comm", id);
    FILE *file = may_rename(id) ? fopen(path, "we") : NULL;
    if (!file)
        return;
    (void)fputs(name, file);
    (void)fclose(file);
}

void os_thread_yield(void)
{
    sched_yield();
}

void os_thread_defer_to_others(void)
{
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

void os_thread_at_exit(void (*function)(void *), void *value)
{
    pthread_once(&prepared, prepare);
    atomic_store(&exit_function, function);
    pthread_setspecific(exit_key, value);
}

/* Taking away access to a dirty page makes the kernel interrupt every processor that is running this process.
 * That is true only of x86-64. On arm64, os/code_memory.h has insisted on membarrier. */
static void fence_by_page_protection(void)
{
    static Mutex lock;
    static volatile uint8_t *page;
    mutex_lock(&lock);
    if (!page)
        page = memory_map(MEMORY_PAGE_SIZE);
    if (!page || !memory_protect((void *)page, MEMORY_PAGE_SIZE, MEMORY_READ_WRITE))
        fatal("cannot map the page that fences other threads");
    *page = 1;
    if (!memory_protect((void *)page, MEMORY_PAGE_SIZE, MEMORY_NONE))
        fatal("cannot protect the page that fences other threads");
    mutex_unlock(&lock);
}

void os_fence_all_threads(void)
{
    pthread_once(&prepared, prepare);
    if (!has_membarrier || syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        fence_by_page_protection();
}
