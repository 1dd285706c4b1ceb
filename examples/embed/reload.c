/* Runs a plugin again whenever its file changes, until standard input ends.  usage: reload greeter.dll */
#include <claret.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

typedef char *Describe(void);

static void report(const char *action)
{
    printf("cannot %s: %s\n", action, claret_last_error()->message);
}

static void run(claret_plugin *plugin)
{
    Describe *describe = (Describe *)claret_method(plugin, "Greeter", "Describe");
    char *text = describe ? describe() : NULL;
    if (claret_last_error())
        report("run the plugin");
    else
        printf("running %s\n", text);
    free(text);
}

static bool has_event_for(int watcher, const char *name)
{
    _Alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    ssize_t size = read(watcher, events, sizeof events);
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + offset);
        if (event->len > 0 && strcmp(event->name, name) == 0)
            return true;
        offset += (ssize_t)(sizeof *event + event->len);
    }
    return false;
}

/* False once standard input has ended. */
static bool wait_for_change(int watcher, const char *name)
{
    for (;;) {
        struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = watcher, .events = POLLIN}};
        poll(sources, 2, -1);
        char ignored;
        if (sources[0].revents && read(STDIN_FILENO, &ignored, 1) <= 0)
            return false;
        if (sources[1].revents && has_event_for(watcher, name))
            return true;
    }
}

/* A build may replace the file rather than write to it, so it is the folder that is watched. */
static int watch_folder_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int watcher = inotify_init1(IN_CLOEXEC);
    if (watcher < 0 || inotify_add_watch(watcher, dirname(copy), IN_CLOSE_WRITE | IN_MOVED_TO) < 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return watcher;
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "greeter.dll";
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    int watcher = watch_folder_of(path);
    if (!claret_start(NULL)) {
        report("start");
        return EXIT_FAILURE;
    }
    for (bool goes_on = true; goes_on;) {
        claret_plugin *plugin = claret_load(path);
        if (plugin)
            run(plugin);
        else
            report("load the plugin");
        fflush(stdout);
        goes_on = wait_for_change(watcher, name);
        if (plugin && !claret_unload(plugin))
            report("unload the plugin");
    }
    claret_stop();
}
