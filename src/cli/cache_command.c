/* cli/cache_command.c: `claret cache`. */
#include "cli/command.h"
#include "image/cache.h"
#include "os/writing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int show(Arena *arena, const char *root)
{
    CacheTotals totals = image_cache_totals();
    printf("folder: %s\nimages: %u, %.1f MB of at most %.0f MB\n", root, totals.image_count, (double)totals.size / 1e6,
           (double)image_cache_limit() / 1e6);
    Strings names = folder_list(arena, root);
    VECTOR_EACH(name, &names) {
        const char *folder = path_join(arena, root, *name);
        if (strcmp(folder, image_cache_folder(arena)) != 0)
            printf("%s: %u\n", *name, folder_list(arena, folder).count);
    }
    return EXIT_SUCCESS;
}

static int clear(const char *root)
{
    folder_remove(root);
    if (!folder_exists(root))
        return EXIT_SUCCESS;
    fprintf(stderr, "claret: cannot remove all of %s\n", root);
    return EXIT_FAILURE;
}

static int run(const Invocation *invocation)
{
    bool clears = invocation->operand_count == 1 && strcmp(invocation->operands[0], "clear") == 0;
    if (invocation->operand_count != clears)
        return command_misuse("cache takes 'clear' or nothing, not '%s'",
                              invocation->operands[invocation->operand_count - 1]);
    const char *images = image_cache_folder(invocation->arena);
    if (!images) {
        fputs("claret: there is no cache, since neither XDG_CACHE_HOME nor HOME is set\n", stderr);
        return EXIT_FAILURE;
    }
    const char *root = path_folder(invocation->arena, images);
    return clears ? clear(root) : show(invocation->arena, root);
}

const Command cache_command = {
    .name = "cache",
    .usage = "[clear]",
    .summary = "show what is kept between runs, or remove it",
    .form = OPERANDS_FREE,
    .run = run,
};
