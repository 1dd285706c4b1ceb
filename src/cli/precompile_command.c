/* cli/precompile_command.c: `claret precompile`. */
#include "base/options.h"
#include "cli/command.h"
#include "host/images.h"
#include "host/precompile.h"
#include "host/program.h"
#include "os/writing.h"

#include <stdio.h>
#include <stdlib.h>

enum { IMAGE_FILE_MODE = 0644 };

static Strings framework_images;

static const CommandOption own_options[] = {
    {"--framework-image", "FILE", "save only the framework's code that the training runs, as the build does",
     &framework_images},
    {0},
};

static bool write_image(const Invocation *invocation, Error *err)
{
    Application application;
    if (!program_resolve(invocation->arena, invocation->operands[0], &application, err))
        return false;
    if (application.is_published)
        return error_set(err, ERR_ARGUMENT, "it is a published executable, which holds its image already");
    const char *output = command_value(&framework_images);
    PrecompileRequest request = {output ? IMAGE_FRAMEWORK : IMAGE_BESIDE, invocation->training,
                                 invocation->training_count};
    PrecompileResult result;
    if (!output)
        output = host_image_path(invocation->arena, &application);
    if (!precompile(&application, &request, &result, err) || !file_write(output, result.image, IMAGE_FILE_MODE, err))
        return false;
    fprintf(stderr, "claret: wrote %s: %.1f MB, with %u methods\n", output, (double)result.image.size / 1e6,
            result.method_count);
    return true;
}

static int run(const Invocation *invocation)
{
    if (options.no_image)
        return command_misuse("precompile cannot write an image under --no-image or DOTNET_ReadyToRun=0");
    Error err;
    error_clear(&err);
    if (write_image(invocation, &err))
        return EXIT_SUCCESS;
    fprintf(stderr, "claret: cannot precompile %s: %s\n", invocation->operands[0], err.message);
    return EXIT_FAILURE;
}

const Command precompile_command = {
    .name = "precompile",
    .usage = "app.dll [-- arguments]",
    .summary = "compile it into an image beside it; with --, after a training run",
    .form = OPERANDS_BUILD,
    .options = own_options,
    .run = run,
};
