/* Loads a plugin, makes an object, calls it, receives an exception, and unloads.  usage: host greeter.dll */
#include <claret.h>
#include <stdio.h>
#include <stdlib.h>

typedef claret_object *NewGreeter(const char *greeting);
typedef char *Greet(claret_object *greeter, const char *name);

static void host_log(const char *text)
{
    printf("log: %s\n", text);
}

static void check(void)
{
    if (claret_last_error()) {
        fprintf(stderr, "%s\n", claret_last_error()->details);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    if (!claret_start(NULL) || !claret_offer("host", "host_log", (claret_function)host_log))
        check();
    claret_plugin *plugin = claret_load(argc > 1 ? argv[1] : "greeter.dll");
    check();
    NewGreeter *new_greeter = (NewGreeter *)claret_method(plugin, "Greeter", ".ctor");
    check();
    Greet *greet = (Greet *)claret_method(plugin, "Greeter", "Greet");
    check();

    claret_object *greeter = new_greeter("Hello");
    char *text = greet(greeter, "C");
    check();
    puts(text);
    free(text);
    if (!greet(greeter, ""))
        printf("caught %s\n", claret_last_error()->type);

    claret_release(greeter);
    claret_unload(plugin);
    check();
    claret_stop();
}
