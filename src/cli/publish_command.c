/* cli/publish_command.c: `claret publish`. */
#include "base/options.h"
#include "cli/command.h"
#include "host/precompile.h"
#include "host/program.h"
#include "host/publish/publish.h"

#include <stdio.h>
#include <stdlib.h>

static Strings outputs;
static PublishRequest request;

static const CommandOption own_options[] = {
    {"-o", "FILE", "the executable to write", &outputs},
    {"--keep", "PATTERN", "also pack the framework assemblies of these names; '*' is all", &request.patterns},
    {"--plugin", "FILE", "also pack the framework assemblies that this plugin needs", &request.plugins},
    {0},
};

static bool make_image(const Invocation *invocation, const Application *application, Error *err)
{
    PrecompileRequest job = {
        .role = IMAGE_STANDALONE, .training = invocation->training, .training_count = invocation->training_count};
    PrecompileResult result = {0};
    bool uses_image = !options.no_image && !options.check && !options.profile && !options.jit_stress;
    if (!uses_image && invocation->training)
        return error_set(err, ERR_ARGUMENT, "with these options it gets no image, so there is nothing to train");
    bool succeeded = !uses_image || precompile(application, &job, &result, err);
    request.image = result.image;
    return succeeded;
}

static int run(const Invocation *invocation)
{
    request.output = command_value(&outputs);
    if (!request.output)
        return command_misuse("publish needs -o FILE");
    request.options = invocation->runtime_options;
    Application application;
    PublishTotals totals;
    Error err;
    error_clear(&err);
    if (!program_resolve(invocation->arena, invocation->operands[0], &application, &err) ||
        !make_image(invocation, &application, &err) ||
        !publish(invocation->arena, &application, &request, &totals, &err)) {
        fprintf(stderr, "claret: cannot publish %s: %s\n", invocation->operands[0], err.message);
        return EXIT_FAILURE;
    }
    fprintf(stderr, "claret: wrote %s: %.1f MB, with %u assemblies\n", request.output, (double)totals.size / 1e6,
            totals.assembly_count);
    return EXIT_SUCCESS;
}

const Command publish_command = {
    .name = "publish",
    .usage = "app.dll -o FILE [-- arguments]",
    .summary = "write one executable that needs no .NET",
    .form = OPERANDS_BUILD,
    .options = own_options,
    .run = run,
};
