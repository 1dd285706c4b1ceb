/* irtool [--pass=a,b | --optimize | --emit=TIER] FILE: parses each function of an IR file, verifies it, runs the named
 * passes, the whole optimizer or the back end, and prints the result.
 * A function that fails is reported in its place, and the exit code is 1. */
#include "jit/backend.h"
#include "jit/ir/text.h"
#include "jit/opt/opt.h"
#include "jit/verify/barriers.h"
#include "jit/verify/verify.h"

#include <stdio.h>
#include <string.h>

static const char *read_file(Arena *arena, const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        return NULL;
    Text text = {.arena = arena};
    char buffer[4096];
    for (size_t count; (count = fread(buffer, 1, sizeof buffer, file)) > 0;)
        text_add_bytes(&text, buffer, count);
    fclose(file);
    return text_string(&text);
}

static bool verify(const IrFunction *function, Error *err)
{
    return ir_verify(function, err) && verify_barriers(function, err);
}

static bool transform(IrFunction *function, const char *option, Error *err)
{
    if (!verify(function, err))
        return false;
    if (!option)
        return true;
    if (strcmp(option, "--optimize") == 0)
        return opt_run(function, true, err);
    if (strncmp(option, "--pass=", strlen("--pass=")) == 0)
        return opt_run_passes(function, option + strlen("--pass="), err);
    return error_set(err, ERR_ARGUMENT, "unknown option %s", option);
}

static bool emit(Text *text, IrFunction *function, Tier tier, Error *err)
{
    static const void *slots[HELPER_COUNT];
    helper_table = slots;
    function->tier = tier;
    Code code = {0};
    if (!verify(function, err) || !backend_generate(function, &code, NULL, err))
        return false;
    text_format(text, "; %s\n", function->name);
    backend_print(text, &code);
    return true;
}

static bool process(Text *text, IrFunction *function, const char *option, Error *err)
{
    if (option && strcmp(option, "--emit=baseline") == 0)
        return emit(text, function, TIER_BASELINE, err);
    if (option && strcmp(option, "--emit=optimized") == 0)
        return emit(text, function, TIER_OPTIMIZED, err);
    if (!transform(function, option, err))
        return false;
    ir_print(text, function);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: irtool [--pass=a,b | --optimize | --emit=baseline|optimized] FILE\n", stderr);
        return 2;
    }
    Arena arena = arena_open();
    const char *cursor = read_file(&arena, argv[argc - 1]);
    if (!cursor) {
        perror(argv[argc - 1]);
        return 2;
    }
    int status = 0;
    for (bool can_continue = true; can_continue && *cursor;) {
        Error err;
        Text text = {.arena = &arena};
        IrFunction *function = ir_parse(&arena, &cursor, &err);
        can_continue = function != NULL;
        if (!function || !process(&text, function, argc == 3 ? argv[1] : NULL, &err)) {
            text_format(&text, "error: %s\n", err.message);
            status = 1;
        }
        puts(text_string(&text));
    }
    arena_close(&arena);
    return status;
}
