#include "cli/profile_options.h"

#include "trace/sampler.h"

#include <stdlib.h>
#include <string.h>

static const char RATE_OPTION[] = "--rate=";

ProfileRequest profile_options_default(void)
{
    return (ProfileRequest){.path = "profile.html", .rate = SAMPLER_DEFAULT_RATE};
}

static bool parse_rate(const char *text, uint32_t *rate, Error *err)
{
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > SAMPLER_HIGHEST_RATE)
        return error_set(err, ERR_ARGUMENT, "--rate takes a number from 1 to %d, not '%s'", SAMPLER_HIGHEST_RATE, text);
    *rate = (uint32_t)value;
    return true;
}

int profile_options_parse(char **words, ProfileRequest *request, Error *err)
{
    const char *word = words[0];
    if (strcmp(word, "-o") == 0) {
        request->path = words[1];
        return words[1] || error_set(err, ERR_ARGUMENT, "-o needs a file name") ? 2 : -1;
    }
    if (strncmp(word, RATE_OPTION, strlen(RATE_OPTION)) == 0)
        return parse_rate(word + strlen(RATE_OPTION), &request->rate, err) ? 1 : -1;
    if (strcmp(word, "--alloc") == 0)
        request->counts_allocations = true;
    else if (strcmp(word, "--waiting") == 0)
        request->includes_waiting = true;
    else
        return 0;
    return 1;
}

void profile_options_describe(Text *help)
{
    static const char *const lines[][2] = {
        {"-o FILE", "profile.html, or .collapsed, .speedscope.json, .nettrace"},
        {"--rate=HZ", "samples a second (1000)"},
        {"--waiting", "sample waiting threads too"},
        {"--alloc", "profile allocations instead of time"},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        text_format(help, "  %-34s%s\n", lines[i][0], lines[i][1]);
}
