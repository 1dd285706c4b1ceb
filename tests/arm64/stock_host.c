/* usage: stock_host FRAMEWORK PROGRAM.dll [ARGUMENT...]
 * Runs a program on the stock runtime in the folder FRAMEWORK, whose package comes without the `dotnet` command. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef int HostMain(int count, char **arguments, const char *host, const char *root, const char *program);

int main(int count, char **arguments)
{
    char path[PATH_MAX];
    if (count < 3 || snprintf(path, sizeof path, "%s/libhostfxr.so", arguments[1]) < 0)
        return EXIT_FAILURE;
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        (void)fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    HostMain *run = (HostMain *)dlsym(library, "hostfxr_main_startupinfo");
    return run(count - 2, arguments + 2, arguments[0], getenv("DOTNET_ROOT"), arguments[2]);
}
