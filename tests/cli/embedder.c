/* A host that uses claret.h as embedding_test.py directs.  usage: embedder CASE PLUGIN [ARGUMENT] */
#include "embed/coreclr.h"

#include <claret.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define METHOD(result, parameters, type, name) ((result(*) parameters)find(type, name))
#define VALUES "Tests.Values"

typedef struct Pair {
    int whole;
    double fraction;
} Pair;

typedef struct Large {
    int64_t first, second, third;
} Large;

static const char *path;
static const char *argument;
static claret_plugin *plugin;

static void expect(bool holds, const char *text, int line)
{
    if (holds)
        return;
    const claret_error *error = claret_last_error();
    fprintf(stderr, "line %d: %s\n%s\n", line, text, error ? error->details : "no error");
    exit(EXIT_FAILURE);
}

static bool failed_with(const char *type, const char *words)
{
    const claret_error *error = claret_last_error();
    return error && strstr(error->type, type) && strstr(error->message, words) && strstr(error->details, words);
}

static claret_function find(const char *type, const char *name)
{
    claret_function function = claret_method(plugin, type, name);
    EXPECT(function);
    return function;
}

static bool take_text(char *text, const char *expected)
{
    bool is_equal = text && strcmp(text, expected) == 0;
    free(text);
    return is_equal;
}

static void start(void)
{
    EXPECT(claret_start(NULL));
    plugin = claret_load(path);
    EXPECT(plugin);
}

static void values(void)
{
    start();
    EXPECT(METHOD(int, (int, int), VALUES, "Add(Int32, Int32)")(2, -5) == -3);
    EXPECT(METHOD(double, (double, float), VALUES, "Add(Double,Single)")(0.5, 2) == 2.5);
    typedef int64_t Many(uint8_t, int16_t, int, int64_t, bool, uint16_t, int, int64_t);
    EXPECT(((Many *)find(VALUES, "Many"))(200, -2, 3, 4, true, 'A', 7, 8) == 286);
    Pair pair = METHOD(Pair, (Pair), VALUES, "Swap")((Pair){1, 2});
    EXPECT(pair.whole == 2 && pair.fraction == 1);
    EXPECT(METHOD(Large, (int64_t), VALUES, "Spread")(2).third == 3);
    int value = 5;
    METHOD(void, (int *, Pair *), VALUES, "Step")(&value, &pair);
    EXPECT(value == 6 && pair.whole == 5);
    EXPECT(take_text(METHOD(char *, (const char *), VALUES, "Shout")("gr\xC3\xBCn"), "GR\xC3\x9CN"));
    EXPECT(!METHOD(char *, (const char *), VALUES, "Shout")(NULL) && !claret_last_error());
    EXPECT(METHOD(int, (void), VALUES "+Inner", "Answer")() == 42);
    EXPECT(find(VALUES, "Length") == find(VALUES, "Length"));
    EXPECT(METHOD(int, (int), "System.Math, System.Runtime", "Abs(Int32)")(-4) == 4);
    EXPECT(((double (*)(double))claret_method(NULL, "System.Math", "Sqrt"))(9) == 3);
    EXPECT(claret_unload(plugin));
}

static void objects(void)
{
    start();
    int (*next)(claret_object *) = METHOD(int, (claret_object *), "Counter", "Next");
    claret_object *counter = METHOD(claret_object *, (int), "Counter", ".ctor")(10);
    claret_object *copy = claret_hold(counter);
    EXPECT(next(counter) == 11);
    claret_release(counter);
    find(VALUES, "Collect")();
    EXPECT(next(copy) == 12 && METHOD(int, (claret_object *), "Counter", "get_Value")(copy) == 12);
    EXPECT(METHOD(int, (claret_object *), "Counter", "FromHandle")(copy) == 12);
    claret_object *made = METHOD(claret_object *, (claret_object *), "Counter", "ToHandle")(copy);
    EXPECT(next(made) == 13);
    claret_object *doubler = METHOD(claret_object *, (void), "Counter", "Doubling")();
    EXPECT(next(doubler) == 2);
    EXPECT(take_text(METHOD(char *, (claret_object *), "Counter", "ToString")(doubler), "Counter+Doubler"));
    EXPECT(METHOD(bool, (claret_object *), "Counter", "IsNull")(NULL));
    claret_object *box = METHOD(claret_object *, (int), VALUES, "Box")(1);
    EXPECT(next(box) == 0 && failed_with("InvalidCastException", "Counter"));
    EXPECT(next(NULL) == 0 && failed_with("NullReferenceException", ""));
    claret_release(made);
    claret_release(doubler);
    EXPECT(!claret_unload(plugin) && failed_with("InvalidOperationException", "claret_object"));
    EXPECT(!claret_method(plugin, "Counter", "Next") && failed_with("InvalidOperationException", "being unloaded"));
    claret_release(copy);
    EXPECT(claret_unload(plugin));
    claret_release(box);
}

static int bounce(int depth)
{
    int result = METHOD(int, (int), VALUES, "Descend")(depth);
    EXPECT(depth == 0 ? failed_with("ArgumentException", "the bottom") : !claret_last_error());
    find(VALUES, "Collect")();
    return result;
}

static void exceptions(void)
{
    EXPECT(claret_offer("host", "bounce", (claret_function)bounce));
    EXPECT(!claret_offer("host", "bounce", (claret_function)bounce) && failed_with("ArgumentException", "already"));
    start();
    int (*length)(const char *) = METHOD(int, (const char *), VALUES, "Length");
    METHOD(void, (const char *), VALUES, "Fail")("on purpose");
    EXPECT(failed_with("System.FormatException", "on purpose"));
    EXPECT(strstr(claret_last_error()->details, "the cause") && strstr(claret_last_error()->details, "embedded.cs"));
    EXPECT(length("abc") == 3 && !claret_last_error());
    Large large = METHOD(Large, (int64_t), VALUES, "Spread")(0);
    EXPECT(failed_with("DivideByZeroException", "") && large.first == 0 && large.third == 0);
    EXPECT(bounce(3) == 3);
    EXPECT(length(NULL) == 0 && failed_with("NullReferenceException", ""));
    EXPECT(claret_unload(plugin));
}

static void mistakes(void)
{
    EXPECT(!claret_load(path) && failed_with("InvalidOperationException", "not been started"));
    EXPECT(!claret_start(&(claret_settings){0}) && failed_with("ArgumentException", "size"));
    claret_settings settings = {.size = sizeof settings, .options = "--stats --nonsense"};
    EXPECT(!claret_start(&settings) && failed_with("ArgumentException", "--nonsense"));
    settings = (claret_settings){.size = sizeof settings, .dotnet_root = "/nowhere"};
    EXPECT(!claret_start(&settings) && failed_with("FileNotFoundException", "/nowhere"));
    struct {
        claret_settings known;
        long newer;
    } future = {{.size = sizeof future}, 1};
    EXPECT(!claret_start(&future.known) && failed_with("NotSupportedException", "newer"));
    start();
    EXPECT(!claret_start(NULL) && failed_with("InvalidOperationException", "already"));
    EXPECT(!claret_load("/nowhere.dll") && failed_with("FileNotFoundException", "/nowhere.dll"));
    EXPECT(!claret_load("/proc/self/exe") && failed_with("BadImageFormatException", ""));
    EXPECT(!claret_load(NULL) && failed_with("ArgumentNullException", "path"));
    EXPECT(!claret_method(plugin, "Tests.Absent", "Add") && failed_with("TypeLoadException", "Tests.Absent"));
    EXPECT(!claret_method(plugin, "A, Absent", "Add") && failed_with("FileNotFoundException", "Absent"));
    EXPECT(!claret_method(plugin, VALUES, "Absent") && failed_with("MissingMethodException", "Absent"));
    EXPECT(!claret_method(plugin, VALUES, "Add") && failed_with("AmbiguousMatchException", "Add(Double,Single)"));
    EXPECT(!claret_method(plugin, VALUES, "Generic") && failed_with("NotSupportedException", "generic"));
    EXPECT(!claret_method(plugin, VALUES, "TakesSpan") && failed_with("MarshalDirectiveException", "Span"));
    EXPECT(METHOD(int, (int), VALUES, "Descend")(1) == 0 && failed_with("DllNotFoundException", "host"));
    claret_stop();
    EXPECT(!claret_load(path) && failed_with("InvalidOperationException", "stopped"));
}

static void settings(void)
{
    const char *properties[] = {"from.host", "one", NULL};
    EXPECT(claret_start(&(claret_settings){sizeof(claret_settings), argument, NULL, "--stats", properties}));
    plugin = claret_load(path);
    EXPECT(take_text(METHOD(char *, (const char *), VALUES, "Property")("from.host"), "one"));
    EXPECT(take_text(METHOD(char *, (const char *), VALUES, "Property")("from.file"), "two"));
    find(VALUES, "SayGoodbye")();
    claret_stop();
    puts("the host goes on");
}

static void *work(void *unused)
{
    for (int round = 0; round < 10; round++) {
        claret_plugin *own = claret_load(path);
        int (*length)(const char *) = (int (*)(const char *))claret_method(own, VALUES, "Length");
        for (int call = 0; call < 3000; call++)
            EXPECT(length("four") == 4 && !claret_last_error());
        EXPECT(length(NULL) == 0 && failed_with("NullReferenceException", ""));
        EXPECT(claret_unload(own));
    }
    return unused;
}

static void *start_and_end(void *unused)
{
    start();
    return unused;
}

static void threads(void)
{
    pthread_t workers[4];
    pthread_create(&workers[0], NULL, start_and_end, NULL);
    pthread_join(workers[0], NULL);
    for (int index = 0; index < 4; index++)
        pthread_create(&workers[index], NULL, work, NULL);
    for (int index = 0; index < 4; index++)
        pthread_join(workers[index], NULL);
    EXPECT(claret_unload(plugin));
    claret_stop();
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void signals(void)
{
    static volatile int *volatile nowhere;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = recover}, NULL);
    start();
    if (sigsetjmp(recovery, true) == 0)
        EXPECT(*nowhere && false);
    if (sigsetjmp(recovery, true) == 0)
        EXPECT(raise(SIGPIPE) && false);
    EXPECT(sigsetjmp(recovery, true) == 0);
    EXPECT(METHOD(int, (const char *), VALUES, "Length")(NULL) == 0 && failed_with("NullReferenceException", ""));
}

static void leak(void)
{
    start();
    find("Tests.Leaks", argument)();
    EXPECT(!claret_unload(plugin));
    puts(claret_last_error()->message);
    puts(claret_unload(plugin) ? "gone" : "still there");
}

static int square(int value)
{
    return value * value;
}

static const void *override_import(const char *library, const char *name)
{
    return strcmp(library, "host") == 0 && strcmp(name, "bounce") == 0 ? (const void *)square : NULL;
}

/* The argument is the folder of the framework, and the environment has the list of trusted assemblies. */
static void coreclr(void)
{
    char address[32];
    snprintf(address, sizeof address, "%p", (void *)override_import);
    const char *names[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "NATIVE_DLL_SEARCH_DIRECTORIES", "PINVOKE_OVERRIDE"};
    const char *texts[] = {getenv("TRUSTED"), argument, address};
    void *host = NULL;
    unsigned domain = 0;
    EXPECT(coreclr_initialize(NULL, "test", 3, names, texts, &host, &domain) == 0);
    void *function = NULL;
    EXPECT(coreclr_create_delegate(host, domain, "embedded, Version=0.0.0.0", VALUES, "Descend", &function) == 0);
    EXPECT(((int (*)(int))function)(4) == 10);
    EXPECT(coreclr_create_delegate(host, domain, "embedded", VALUES, "Length", &function) == 0);
    EXPECT(((int (*)(const char *))function)("four") == 4);
    EXPECT(coreclr_create_delegate(host, domain, "embedded", VALUES, "Absent", &function) == (int)0x80131513);
    EXPECT(coreclr_create_delegate(host, domain, "absent", VALUES, "Length", &function) == (int)0x80070002);
    unsigned exit_code = 0;
    EXPECT(coreclr_execute_assembly(host, domain, 1, (const char *[]){"fail"}, path, &exit_code) == 0);
    int latched = 0;
    EXPECT(coreclr_shutdown_2(host, domain, &latched) == 0 && exit_code == 7 && latched == 7);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"values", values},     {"objects", objects},   {"exceptions", exceptions},
                 {"mistakes", mistakes}, {"settings", settings}, {"threads", threads},
                 {"signals", signals},   {"leak", leak},         {"coreclr", coreclr}};
    EXPECT(argc >= 3);
    path = argv[2];
    argument = argv[3];
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(cases[index].name, argv[1]) == 0) {
            cases[index].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
