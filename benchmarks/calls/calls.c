/* Times calls between C and managed code, on any library that has CoreCLR's hosting interface.
 * usage: calls LIBRARY TRUSTED_ASSEMBLIES NATIVE_FOLDER. Prints a line for each kind of call: name, tab, nanoseconds.
 */
#include <claret.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS_IN_ROUND = 200000 };

/* Long enough for both runtimes to reach their last tier. */
static const double SECONDS_FOR_EACH = 0.8;

typedef int Add(int left, int right);
typedef int Loop(int count, Add *add);
typedef int Initialize(const char *, const char *, int, const char **, const char **, void **, unsigned *);
typedef int CreateDelegate(void *, unsigned, const char *, const char *, const char *, void **);

static void *library;
static void *host;
static unsigned domain;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "calls: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static int host_add(int left, int right)
{
    return left + right;
}

static const void *find_import(const char *library_name, const char *name)
{
    return strcmp(library_name, "host") == 0 && strcmp(name, "host_add") == 0 ? (const void *)host_add : NULL;
}

static int loop_in_c(int count, Add *add)
{
    int sum = 0;
    for (int index = 0; index < count; index++)
        sum = add(sum, 1);
    return sum;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void measure(const char *name, Loop *loop, Add *add)
{
    double best = 1;
    for (double end = seconds() + SECONDS_FOR_EACH; seconds() < end;) {
        double start = seconds();
        require(loop(CALLS_IN_ROUND, add) == CALLS_IN_ROUND, name);
        double taken = seconds() - start;
        best = taken < best ? taken : best;
    }
    printf("%s\t%.2f\n", name, best * 1e9 / CALLS_IN_ROUND);
}

static void *managed(const char *method)
{
    CreateDelegate *create = (CreateDelegate *)dlsym(library, "coreclr_create_delegate");
    void *function = NULL;
    require(create(host, domain, "calls", "Calls", method, &function) == 0, method);
    return function;
}

int main(int argc, char **argv)
{
    require(argc == 4, "reading the arguments");
    library = dlopen(argv[1], RTLD_NOW);
    require(library, argv[1]);
    char override[32];
    snprintf(override, sizeof override, "%p", (void *)find_import);
    const char *names[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "NATIVE_DLL_SEARCH_DIRECTORIES", "PINVOKE_OVERRIDE"};
    const char *values[] = {argv[2], argv[3], override};
    Initialize *initialize = (Initialize *)dlsym(library, "coreclr_initialize");
    require(initialize(argv[0], "calls", 3, names, values, &host, &domain) == 0, "starting");

    measure("C calls an [UnmanagedCallersOnly] method", loop_in_c, (Add *)managed("AddForNative"));
    measure("C calls a plain static method", loop_in_c, (Add *)managed("Add"));
    __typeof__(claret_method) *method = (__typeof__(claret_method) *)dlsym(library, "claret_method");
    if (method)
        measure("C calls it through claret_method", loop_in_c, (Add *)method(NULL, "Calls, calls", "Add"));
    measure("Managed code calls a [DllImport]", (Loop *)managed("LoopOverImport"), NULL);
    measure("Managed code calls a function pointer", (Loop *)managed("LoopOverPointer"), host_add);
}
