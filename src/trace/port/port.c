#include "trace/port/port.h"

#include "base/options.h"
#include "os/files.h"
#include "os/thread.h"
#include "trace/port/commands.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 16, REQUEST_SECONDS = 10, RETRY_MILLISECONDS = 100, START_TIME_FIELD = 22 };

static struct sockaddr_un own_address = {.sun_family = AF_UNIX};
static _Atomic pid_t socket_owner; /* 0 while there is no file; a forked child must leave it alone */

static bool is_trusted(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static void *serve(void *connection)
{
    commands_serve((int)(intptr_t)connection);
    return NULL;
}

static void hand_over(int connection)
{
    struct timeval patience = {.tv_sec = REQUEST_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    Error ignored;
    if (!is_trusted(connection) || !os_thread_start(serve, (void *)(intptr_t)connection, 0, &ignored))
        close(connection);
}

static void rest(void)
{
    poll(NULL, 0, RETRY_MILLISECONDS);
}

static void *accept_clients(void *listener)
{
    os_thread_set_name("claret port");
    for (;;) {
        int connection = accept4((int)(intptr_t)listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0)
            hand_over(connection);
        else if (errno == EBADF || errno == ENOTSOCK || errno == EINVAL) /* the program has closed it */
            return NULL;
        else
            rest();
    }
}

/* In clock ticks since boot. It tells the socket from one that an earlier process with this id has left. */
static unsigned long long process_start_time(void)
{
    Arena scratch = arena_open();
    Bytes status;
    Error ignored;
    const char *field = NULL;
    if (file_read(&scratch, "/proc/self/stat", &status, &ignored))
        field = strrchr((const char *)status.data, ')'); /* the end of the second field, which may hold anything */
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    unsigned long long time = field ? strtoull(field, NULL, 10) : 0;
    arena_close(&scratch);
    return time;
}

void port_remove(void)
{
    pid_t self = getpid();
    if (atomic_compare_exchange_strong(&socket_owner, &self, 0))
        unlink(own_address.sun_path);
}

static void remove_and_die(int number)
{
    port_remove();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* The class library takes these signals over when a program asks for them, and passes on those that are to be fatal. */
static void remove_on_signals(void)
{
    static const int fatal_signals[] = {SIGINT, SIGQUIT, SIGTERM};
    for (size_t index = 0; index < COUNT_OF(fatal_signals); index++) {
        struct sigaction action;
        if (sigaction(fatal_signals[index], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        action = (struct sigaction){.sa_handler = remove_and_die, .sa_flags = SA_RESTART};
        sigaction(fatal_signals[index], &action, NULL);
    }
}

static void listen_for_tools(void)
{
    const char *folder = getenv("TMPDIR");
    int length = snprintf(own_address.sun_path, sizeof own_address.sun_path, "%s/dotnet-diagnostic-%d-%llu-socket",
                          folder && *folder ? folder : "/tmp", (int)getpid(), process_start_time());
    int listener = length < (int)sizeof own_address.sun_path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (listener < 0)
        return;
    /* The file gets the socket's permissions, so there is no moment when others may open it. */
    if (fchmod(listener, S_IRUSR | S_IWUSR) == 0 &&
        bind(listener, (const struct sockaddr *)&own_address, sizeof own_address) == 0)
        socket_owner = getpid();
    Error ignored;
    if (socket_owner && listen(listener, BACKLOG) == 0 &&
        os_thread_start(accept_clients, (void *)(intptr_t)listener, 0, &ignored)) {
        remove_on_signals();
        return;
    }
    port_remove();
    close(listener);
}

static bool introduce_self(int connection)
{
    static const char magic[] = "ADVR_V1";
    Arena scratch = arena_open();
    Wire greeting = {.arena = &scratch};
    wire_add_bytes(&greeting, magic, sizeof magic);
    wire_add_bytes(&greeting, commands_cookie(), GUID_SIZE);
    wire_add_number(&greeting, (uint64_t)getpid(), 8);
    wire_add_number(&greeting, 0, 2); /* spare */
    bool is_sent = wire_send(connection, wire_contents(&greeting));
    arena_close(&scratch);
    return is_sent;
}

static bool await_request(int connection)
{
    char first;
    ssize_t count;
    do
        count = recv(connection, &first, 1, MSG_PEEK);
    while (count < 0 && errno == EINTR);
    return count > 0;
}

/* The tool always has one idle connection, on which it sends its next request. */
static void *call_tool(void *address)
{
    os_thread_set_name("claret port");
    for (;;) {
        int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connection >= 0 && connect(connection, address, sizeof(struct sockaddr_un)) == 0 &&
            is_trusted(connection) && introduce_self(connection) && await_request(connection)) {
            hand_over(connection);
            continue;
        }
        if (connection >= 0)
            close(connection);
        rest();
    }
    return NULL;
}

/* An entry is a path, followed by tags after commas. */
static bool start_calling(Arena *arena, char *entry, bool *suspends, Error *err)
{
    const char *path = strsep(&entry, ",");
    bool waits = true;
    for (const char *tag; (tag = strsep(&entry, ","));) {
        if (strcasecmp(tag, "nosuspend") == 0)
            waits = false;
        else if (strcasecmp(tag, "suspend") != 0 && strcasecmp(tag, "connect") != 0)
            return error_set(err, ERR_ARGUMENT,
                             "DOTNET_DiagnosticPorts has the tag '%s'; claret knows connect, suspend and nosuspend",
                             tag);
    }
    struct sockaddr_un *address = ARENA_NEW(arena, struct sockaddr_un);
    address->sun_family = AF_UNIX;
    if (snprintf(address->sun_path, sizeof address->sun_path, "%s", path) >= (int)sizeof address->sun_path)
        return error_set(err, ERR_ARGUMENT, "DOTNET_DiagnosticPorts has a path that is too long for a socket: %s",
                         path);
    *suspends |= waits;
    return os_thread_start(call_tool, address, 0, err);
}

static bool setting_is(const char *name, const char *value)
{
    const char *setting = options_stock_setting(name);
    return setting && strcmp(setting, value) == 0;
}

bool port_start(Error *err)
{
    static Arena addresses;
    if (setting_is("EnableDiagnostics", "0") || setting_is("EnableDiagnostics_IPC", "0"))
        return true;
    listen_for_tools();
    bool suspends = socket_owner && setting_is("DefaultDiagnosticPortSuspend", "1");
    const char *tools = options_stock_setting("DiagnosticPorts");
    addresses = arena_open();
    char *remaining = tools ? arena_string(&addresses, tools) : NULL;
    for (char *entry; (entry = strsep(&remaining, ";"));) {
        if (*entry && !start_calling(&addresses, entry, &suspends, err))
            return false;
    }
    if (suspends)
        commands_wait_for_resume();
    return true;
}
