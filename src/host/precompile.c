#include "host/precompile.h"

#include "base/options.h"
#include "corelib/process.h"
#include "host/images.h"
#include "host/run.h"
#include "image/images.h"
#include "image/reach.h"
#include "image/writer.h"
#include "types/binder.h"
#include "vm/exceptions.h"
#include "vm/linker.h"

#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Further in, the framework's code is mostly for cases that a given program never meets. */
    CALLS_INTO_FRAMEWORK = 2,
    METHODS_BETWEEN_REPORTS = 128,
};

/* In memory that the child shares with its parent. */
typedef struct Outcome {
    bool is_written;
    uint32_t method_count;
    size_t size;
    Error err;
    alignas(IMAGE_ALIGNMENT) uint8_t image[IMAGE_LARGEST_SIZE];
} Outcome;

static const Application *subject;
static const PrecompileRequest *job;
static Outcome *outcome;

/* The child */

static bool is_framework_module(const Module *module)
{
    return host_is_framework_file(subject, module->assembly->path);
}

static bool is_own_module(const Module *module)
{
    return job->role != IMAGE_FRAMEWORK && !is_framework_module(module);
}

/* The framework's image holds what programs commonly run. */
static bool wants(const Method *method, uint32_t distance)
{
    if (job->role == IMAGE_FRAMEWORK || distance == 0)
        return job->role != IMAGE_FRAMEWORK;
    if (images_mention(method))
        return job->role == IMAGE_STANDALONE;
    return distance <= CALLS_INTO_FRAMEWORK;
}

static void show_progress(uint32_t done, uint32_t known)
{
    if (done == known && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    else if (done % METHODS_BETWEEN_REPORTS == 0 && isatty(STDERR_FILENO))
        fprintf(stderr, "\rclaret: compiled %u of %u methods", done, known);
}

static Pieces compile_reachable(Arena *arena)
{
    static const ReachPolicy policy = {wants, is_own_module, show_progress};
    VECTOR(Module *) modules = {0};
    linker_leave_modules_alone();
    if (job->role != IMAGE_FRAMEWORK) {
        host_images_add_framework();
        VECTOR_EACH(path, &subject->trusted_assemblies) {
            Error err;
            error_clear(&err);
            Assembly *assembly =
                host_is_framework_file(subject, *path) ? NULL : binder_load_file(binder_default_context(), *path, &err);
            exception_forget(&err);
            if (assembly)
                VECTOR_PUSH(arena, &modules, assembly->module);
        }
    }
    return reach_compile(arena, &policy, modules.items, modules.count);
}

static void write_image(void)
{
    Arena arena = arena_open();
    binder_set_callbacks(NULL); /* the program has ended, and its resolvers and event handlers with it */
    Pieces pieces = compile_reachable(&arena);
    WrittenImage written = image_write(&arena, pieces, job->role == IMAGE_FRAMEWORK ? is_framework_module : NULL);
    outcome->method_count = written.piece_count;
    outcome->size = written.bytes.size;
    if (written.bytes.size)
        memcpy(outcome->image, written.bytes.data, written.bytes.size);
    outcome->is_written = true;
    arena_close(&arena);
}

static _Noreturn void run_child(void)
{
    saved_code = (SavedCodeCallbacks){.keep = pieces_keep, .finish = write_image};
    /* The training's profile would tie the framework's code to the training's types. */
    options.tiers = job->role == IMAGE_FRAMEWORK ? TIERS_BASELINE_ONLY : TIERS_TIERED;
    Error *err = &outcome->err;
    Thread *self = host_start(subject, err);
    if (self && (job->training ? host_execute(self, subject, job->training_count, job->training, err)
                               : host_rehearse(subject, err)))
        process_exit(self);
    _exit(EXIT_FAILURE);
}

/* The parent */

static bool judge(int status, Error *err)
{
    if (outcome->is_written)
        return true;
    if (outcome->err.kind != ERR_NONE)
        return error_set(err, outcome->err.kind, "%s", outcome->err.message);
    const char *stage = job->training ? "the training run" : "compiling";
    if (WIFSIGNALED(status))
        return error_set(err, ERR_INVALID_OPERATION, "%s was ended by a signal: %s", stage,
                         strsignal(WTERMSIG(status)));
    return error_set(err, ERR_INVALID_OPERATION, "%s left without shutting down, with status %d", stage,
                     WEXITSTATUS(status));
}

static bool run_and_wait(Error *err)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_child();
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (child < 0)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot start a process: %s", strerror(errno));
    return judge(status, err);
}

bool precompile(const Application *application, const PrecompileRequest *request, PrecompileResult *result, Error *err)
{
    if (options.check || options.profile || options.jit_stress)
        return error_set(err, ERR_ARGUMENT, "code for --check, --profile or --jit-stress cannot be saved");
    subject = application;
    job = request;
    outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (outcome == MAP_FAILED)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot map memory: %s", strerror(errno));
    if (!run_and_wait(err))
        return false;
    *result = (PrecompileResult){{outcome->image, outcome->size}, outcome->method_count};
    return true;
}
