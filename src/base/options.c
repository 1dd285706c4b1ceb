#include "base/options.h"

#include "base/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Options options;

typedef enum OptionKind {
    OPTION_FLAG,         /* a bool */
    OPTION_CHOICE,       /* an enum, whose members are in the order of the values */
    OPTION_NUMBER,       /* a uint64_t */
    OPTION_MILLISECONDS, /* a uint64_t of nanoseconds, not 0 */
    OPTION_STRING,
} OptionKind;

typedef struct Option {
    const char *name;
    OptionKind kind;
    size_t offset;
    const char *values; /* the choices, between bars, or a placeholder */
    const char *help;
} Option;

static const Option table[] = {
    {"--tier", OPTION_CHOICE, offsetof(Options, tiers), "tiered|baseline|optimized", "which compilers to use"},
    {"--isa", OPTION_CHOICE, offsetof(Options, isa), "native|sse2|sse4|avx2|avx512", "use no newer instructions"},
    {"--pause-budget", OPTION_MILLISECONDS, offsetof(Options, pause_budget), "MS",
     "aim for collector pauses no longer than this"},
    {"--gc-stress", OPTION_CHOICE, offsetof(Options, gc_stress), "off|alloc|sites|all",
     "collect at allocations or safepoints"},
    {"--verify-heap", OPTION_FLAG, offsetof(Options, verify_heap), NULL, "check the heap at each collection"},
    {"--verify-jit", OPTION_FLAG, offsetof(Options, verify_jit), NULL, "check the IR, registers and stack maps"},
    {"--jit-stress", OPTION_NUMBER, offsetof(Options, jit_stress), "SEED", "make the compiler's choices at random"},
    {"--jit-stress-only", OPTION_STRING, offsetof(Options, jit_stress_only), "PATTERN|BITS", "in these methods only"},
    {"--shadow-stack", OPTION_CHOICE, offsetof(Options, shadow_stack), "auto|off|require|software",
     "protect return addresses"},
    {"--guard-calls", OPTION_FLAG, offsetof(Options, guard_calls), NULL, "check the target of each indirect call"},
    {"--no-image", OPTION_FLAG, offsetof(Options, no_image), NULL, "neither read nor write saved code"},
    {"--cache-limit", OPTION_NUMBER, offsetof(Options, cache_limit), "MB", "the most that cached images take (1000)"},
    {"--stats", OPTION_FLAG, offsetof(Options, stats), NULL, "print compiler and collector totals at exit"},
    {"--perf-map", OPTION_FLAG, offsetof(Options, perf_map), NULL, "name compiled code in /tmp/perf-PID.map"},
    {"--dump", OPTION_STRING, offsetof(Options, dump), "PATTERN", "print the IR and code of matching methods"},
    {"--explain-unload", OPTION_FLAG, offsetof(Options, explain_unload), NULL, "say what keeps a load context alive"},
    {"--check", OPTION_FLAG, offsetof(Options, check), NULL, "as 'claret check', in each process but the SDK's"},
    {"--profile", OPTION_STRING, offsetof(Options, profile), "FILE", "as 'claret profile', with a file per process"},
    {"--profile-rate", OPTION_NUMBER, offsetof(Options, profile_rate), "HZ", "its --rate"},
    {"--profile-waiting", OPTION_FLAG, offsetof(Options, profile_waiting), NULL, "its --waiting"},
    {"--profile-alloc", OPTION_FLAG, offsetof(Options, profile_allocations), NULL, "its --alloc"},
};

static bool equals_prefix(const char *string, const char *other, size_t length)
{
    return strlen(string) == length && memcmp(string, other, length) == 0;
}

static bool parse_choice(const Option *option, const char *value, unsigned *choice, Error *err)
{
    const char *candidate = option->values;
    for (unsigned index = 0; *candidate; index++) {
        size_t length = strcspn(candidate, "|");
        if (equals_prefix(value, candidate, length)) {
            *choice = index;
            return true;
        }
        candidate += length + (candidate[length] == '|');
    }
    return error_set(err, ERR_ARGUMENT, "%s takes %s, not '%s'", option->name, option->values, value);
}

static bool parse_number(const Option *option, const char *value, uint64_t *number, Error *err)
{
    enum { MOST_DIGITS = 19 }; /* so that it cannot overflow */
    size_t digits = strspn(value, "0123456789");
    if (value[digits] || digits > MOST_DIGITS)
        return error_set(err, ERR_ARGUMENT, "%s takes a number of up to %d digits, not '%s'", option->name, MOST_DIGITS,
                         value);
    *number = strtoull(value, NULL, 10);
    return true;
}

/* Not strtod, which follows the locale of a program that embeds us. */
static bool parse_milliseconds(const Option *option, const char *value, uint64_t *nanoseconds, Error *err)
{
    enum { MOST_WHOLE_DIGITS = 6, NANOSECONDS_PER_TENTH = 100000 };
    size_t digits = strspn(value, "0123456789");
    const char *rest = value + digits + (value[digits] == '.');
    uint64_t total = digits <= MOST_WHOLE_DIGITS ? strtoull(value, NULL, 10) * 10 * NANOSECONDS_PER_TENTH : 0;
    for (uint64_t unit = NANOSECONDS_PER_TENTH; *rest >= '0' && *rest <= '9'; unit /= 10)
        total += (uint64_t)(*rest++ - '0') * unit;
    if (*rest || digits > MOST_WHOLE_DIGITS || total == 0)
        return error_set(err, ERR_ARGUMENT, "%s takes milliseconds above 0 and below a million, such as 0.5, not '%s'",
                         option->name, value);
    *nanoseconds = total;
    return true;
}

static bool apply(const Option *option, const char *value, Options *target, Error *err)
{
    void *field = (char *)target + option->offset;
    if (option->kind == OPTION_FLAG) {
        if (value)
            return error_set(err, ERR_ARGUMENT, "%s takes no value", option->name);
        *(bool *)field = true;
        return true;
    }
    if (!value || !*value)
        return error_set(err, ERR_ARGUMENT, "%s needs a value: %s=%s", option->name, option->name, option->values);
    if (option->kind == OPTION_CHOICE)
        return parse_choice(option, value, field, err);
    if (option->kind == OPTION_NUMBER)
        return parse_number(option, value, field, err);
    if (option->kind == OPTION_MILLISECONDS)
        return parse_milliseconds(option, value, field, err);
    *(const char **)field = value;
    return true;
}

static bool suits_target(const Options *target, Error *err)
{
    return target->isa == ISA_NATIVE || strcmp(TARGET_NAME, "x64") == 0 ||
           error_set(err, ERR_ARGUMENT, "--isa names levels of x86-64, and this is " TARGET_NAME);
}

bool options_parse(Options *target, const char *word, Error *err)
{
    size_t length = strcspn(word, "=");
    for (const Option *option = table; option != table + COUNT_OF(table); option++) {
        if (equals_prefix(option->name, word, length))
            return apply(option, word[length] ? word + length + 1 : NULL, target, err) && suits_target(target, err);
    }
    return error_set(err, ERR_ARGUMENT, "unknown option '%s'", word);
}

void options_describe(Text *help)
{
    for (const Option *option = table; option != table + COUNT_OF(table); option++) {
        const char *form =
            option->values ? arena_format(help->arena, "%s=%s", option->name, option->values) : option->name;
        text_format(help, "  %-36s  %s\n", form, option->help);
    }
}

const char *options_stock_setting(const char *name)
{
    static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        char variable[128];
        snprintf(variable, sizeof variable, "%s%s", prefixes[index], name);
        const char *value = getenv(variable);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* The stock runtime reads its numbers as hexadecimal. */
static unsigned long stock_number(const char *name, unsigned long otherwise)
{
    const char *value = options_stock_setting(name);
    return value ? strtoul(value, NULL, 16) : otherwise;
}

static void read_stock_settings(Options *target)
{
    enum { PERF_JITDUMP_ONLY = 2, GC_STRESS_AT_ALLOCATIONS = 1 };
    if (stock_number("TieredCompilation", 1) == 0)
        target->tiers = TIERS_OPTIMIZED_ONLY;
    if (stock_number("ReadyToRun", 1) == 0)
        target->no_image = true;
    unsigned long gc_stress = stock_number("GCStress", 0);
    if (gc_stress != 0) /* the other bits ask for collections at transitions and in generated code */
        target->gc_stress = gc_stress == GC_STRESS_AT_ALLOCATIONS ? GC_STRESS_ALLOC : GC_STRESS_SITES;
    target->jit_stress = stock_number("JitStress", target->jit_stress);
    if (stock_number("HeapVerify", 0) != 0)
        target->verify_heap = true;
    unsigned long perf_map = stock_number("PerfMapEnabled", 0);
    if (perf_map != 0 && perf_map != PERF_JITDUMP_ONLY)
        target->perf_map = true;
    const char *dump = options_stock_setting("JitDisasm");
    if (dump)
        target->dump = dump;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* Takes one word, which may be empty, and the blank after it. */
static const char *take_word(Arena *arena, const char **cursor)
{
    Text word = {.arena = arena};
    const char *at = *cursor;
    for (; *at && !is_blank(*at); at++) {
        if (at[0] == '\\' && is_blank(at[1]))
            at++;
        text_add_char(&word, *at);
    }
    *cursor = *at ? at + 1 : at;
    return text_string(&word);
}

bool options_parse_list(Options *target, const char *list, Error *err)
{
    static Arena words; /* string options point into it */
    while (list && *list) {
        const char *word = take_word(&words, &list);
        if (*word && !options_parse(target, word, err))
            return false;
    }
    return true;
}

void options_add_to_list(Text *list, const char *word)
{
    if (list->length > 0)
        text_add_char(list, ' ');
    for (; *word; word++) {
        if (is_blank(*word))
            text_add_char(list, '\\');
        text_add_char(list, *word);
    }
}

bool options_read_environment(Options *target, Error *err)
{
    read_stock_settings(target);
    return options_parse_list(target, getenv("CLARET_OPTIONS"), err) || error_note(err, "in CLARET_OPTIONS");
}
