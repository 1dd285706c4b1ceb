#include "trace/profile.h"

#include "abi/observers.h"
#include "gc/statistics.h"
#include "os/clock.h"
#include "os/sampling.h"
#include "trace/events/trace_file.h"
#include "trace/profile_writers.h"
#include "trace/sample_walk.h"
#include "types/names.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct Format {
    const char *ending;
    ProfileWriter *write;
} Format;

static const Format formats[] = {
    {".html", write_flame_graph},
    {".collapsed", write_collapsed_stacks},
    {".speedscope.json", write_speedscope},
    {".nettrace", NULL}, /* written as it goes, by an event session */
};

static const char *const activity_labels[ACTIVITY_COUNT] = {
    [ACTIVITY_COMPILING] = "[compiler]",
    [ACTIVITY_COLLECTING] = "[collector]",
};

static struct {
    Mutex lock; /* for the tree, and for finishing once */
    ProfileRequest request;
    const Format *format;
    FILE *file;
    bool is_recording;
    SampleSink sink;
    CallTree tree;
    uint64_t started;
    uint64_t by_activity[ACTIVITY_COUNT];
    uint64_t waiting;
} profile;

static void receive_sample(MAYBE_UNUSED SampleSink *sink, const Sample *sample)
{
    bool is_waiting = sample->kind == SAMPLE_WAITING;
    /* The runtime's own threads wait for work all the time. */
    if (is_waiting && sample->frame_count == 0)
        return;
    ++*(is_waiting ? &profile.waiting : &profile.by_activity[sample->activity]);
    call_tree_add(&profile.tree, sample, is_waiting ? "[waiting]" : activity_labels[sample->activity], 1);
}

/* The object stands for all that its thread has allocated since the last such one. The chance of being the object
 * that overflows a buffer is in proportion to size, so the weights come out right. */
static void receive_allocation(Mutator *self, const Object *object)
{
    static _Thread_local uint64_t counted;
    static RawSample raw;
    static SampledFrame frames[SAMPLE_MOST_FRAMES];
    uint64_t allocated = gc_bytes_allocated_by(self);
    size_t size = object_size(object);
    /* A large object takes nothing from the buffer, so it stands for itself alone. */
    uint64_t weight = size >= LARGE_OBJECT_SIZE ? size : allocated - MIN(counted, allocated);
    counted += weight;
    Arena scratch = arena_open();
    mutex_lock(&profile.lock);
    if (profile.is_recording && sample_walk_from_anchor((Thread *)self, &raw)) {
        Sample sample = sample_resolve(&raw, 0, frames);
        call_tree_add(&profile.tree, &sample, arena_format(&scratch, "new %s", names_type(&scratch, type_of(object))),
                      weight);
    }
    mutex_unlock(&profile.lock);
    arena_close(&scratch);
}

static void write_totals(FILE *file)
{
    const CallTree *tree = &profile.tree;
    double seconds = (double)(clock_nanoseconds() - profile.started) / NANOSECONDS_PER_SECOND;
    double percent = 100.0 / (double)MAX(tree->total, 1u);
    if (profile.request.counts_allocations) {
        fprintf(file, "\nclaret profile: %.1f MB allocated in %.2f s\n", (double)tree->total / 1e6, seconds);
        return;
    }
    fprintf(file,
            "\nclaret profile: %" PRIu64
            " samples at %u Hz in %.2f s: program %.1f%%, collector %.1f%%, compiler %.1f%%",
            tree->total, profile.request.rate, seconds, (double)profile.by_activity[ACTIVITY_PROGRAM] * percent,
            (double)profile.by_activity[ACTIVITY_COLLECTING] * percent,
            (double)profile.by_activity[ACTIVITY_COMPILING] * percent);
    if (profile.request.includes_waiting)
        fprintf(file, ", waiting %.1f%%", (double)profile.waiting * percent);
    fputc('\n', file);
}

static bool close_file(void)
{
    if (!profile.format->write) {
        trace_file_stop();
        return true;
    }
    profile.format->write(profile.file, &profile.tree);
    bool has_failed = ferror(profile.file);
    return fclose(profile.file) == 0 && !has_failed;
}

static void finish(void)
{
    sampler_remove(&profile.sink);
    mutex_lock(&profile.lock);
    if (profile.is_recording) {
        profile.is_recording = false;
        if (!profile.request.is_one_of_many) {
            write_totals(stderr);
            write_summary(stderr, &profile.tree);
        }
        if (!close_file())
            fprintf(stderr, "\nclaret: cannot write %s: %s\n", profile.request.path, strerror(errno));
        else if (!profile.request.is_one_of_many)
            fprintf(stderr, "\nwritten to %s\n", profile.request.path);
    }
    mutex_unlock(&profile.lock);
}

/* Others join the observer later. */
static void end_process(void)
{
    observers.process_end();
}

static bool open_file(const ProfileRequest *request, Error *err)
{
    if (!profile.format->write)
        return trace_file_start(request->path, request->rate, err);
    profile.file = fopen(request->path, "we");
    return profile.file || error_set(err, ERR_ARGUMENT, "cannot write %s: %s", request->path, strerror(errno));
}

static const Format *find_format(const ProfileRequest *request, Error *err)
{
    const Format *format = formats;
    while (format != formats + COUNT_OF(formats) && !text_ends_with(request->path, format->ending))
        format++;
    if (format == formats + COUNT_OF(formats))
        error_set(err, ERR_ARGUMENT, "the name %s must end in .html, .collapsed, .speedscope.json or .nettrace",
                  request->path);
    else if (!format->write && request->counts_allocations)
        error_set(err, ERR_ARGUMENT, "--alloc writes .html, .collapsed or .speedscope.json, but not .nettrace");
    else
        return format;
    return NULL;
}

bool profile_check_request(const ProfileRequest *request, Error *err)
{
    return find_format(request, err);
}

static const char *path_for_this_process(const ProfileRequest *request, const char *ending)
{
    static Arena storage;
    int stem_length = (int)(strlen(request->path) - strlen(ending));
    return arena_format(&storage, "%.*s.%s.%d%s", stem_length, request->path, request->application, getpid(), ending);
}

bool profile_start(const ProfileRequest *request, Error *err)
{
    profile.request = *request;
    profile.format = find_format(request, err);
    if (profile.format && request->is_one_of_many)
        profile.request.path = path_for_this_process(request, profile.format->ending);
    if (!profile.format || !open_file(&profile.request, err))
        return false;
    profile.is_recording = true;
    call_tree_open(&profile.tree, request->application, request->counts_allocations ? "bytes" : "samples");
    profile.started = clock_nanoseconds();
    observers.process_end = finish;
    os_before_termination(end_process);
    if (request->counts_allocations) {
        observers.allocation = receive_allocation;
        return true;
    }
    profile.sink =
        (SampleSink){.receive = receive_sample, .rate = request->rate, .wants_waiting = request->includes_waiting};
    return sampler_add(&profile.sink, err);
}
