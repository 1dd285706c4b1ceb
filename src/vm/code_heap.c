#include "vm/code_heap.h"

#include "base/options.h"
#include "jit/backend.h"
#include "os/memory.h"
#include "types/names.h"
#include "vm/code_table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Bytes executable;
static uint8_t *writable;
static _Atomic size_t used;
static int perf_map = -1;

/* perf looks for this very path, where anyone may have left a link. */
static bool open_perf_map(Error *err)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    perf_map = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);
    return perf_map >= 0 || error_set(err, ERR_INTERNAL, "cannot write the perf map %s: %s", path, strerror(errno));
}

bool code_heap_start(Error *err)
{
    executable = space_range(SPACE_CODE);
    writable = memory_map_code((void *)executable.data, executable.size);
    if (!writable)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot map executable memory for compiled code");
    return code_table_start(executable, err) && (!options.perf_map || open_perf_map(err));
}

static const uint8_t *place(Bytes instructions, Error *err)
{
    size_t size = align_up(instructions.size, CODE_ALIGNMENT);
    size_t offset = atomic_fetch_add_explicit(&used, size, memory_order_relaxed);
    if (offset + size > executable.size) {
        error_set(err, ERR_OUT_OF_MEMORY, "all %zu MB of the space for compiled code are used", executable.size >> 20);
        return NULL;
    }
    memcpy(writable + offset, instructions.data, instructions.size);
    return executable.data + offset;
}

static void add_to_perf_map(const Code *code)
{
    const char *tier = code->tier == TIER_BASELINE ? "baseline" : "optimized";
    Arena arena = arena_open();
    const char *line = arena_format(&arena, "%lx %x %s [%s]\n", (unsigned long)code->start, code->size,
                                    names_method(&arena, code->method), code->is_replacement ? "replacement" : tier);
    /* One write for each line keeps the lines of several threads apart. A full disk only costs the profile names. */
    MAYBE_UNUSED ssize_t written = write(perf_map, line, strlen(line));
    arena_close(&arena);
}

static const void *keep_table(Loader *loader, const void *items, size_t size)
{
    return size ? loader_copy(loader, items, size) : NULL;
}

const Code *code_heap_install(Loader *loader, const Code *draft, Error *err)
{
    const uint8_t *start = place((Bytes){draft->start, draft->size}, err);
    if (!start)
        return NULL;
    Code *code = loader_copy(loader, draft, sizeof *draft);
    code->start = start;
    code->slots = keep_table(loader, draft->slots, draft->slot_count * sizeof(FrameSlot));
    code->safepoints = keep_table(loader, draft->safepoints, draft->safepoint_count * sizeof(Safepoint));
    code->handlers = keep_table(loader, draft->handlers, draft->handler_count * sizeof(Handler));
    code->ranges = keep_table(loader, draft->ranges, draft->range_count * sizeof(HandlerRange));
    code->inline_frames = keep_table(loader, draft->inline_frames, draft->inline_frame_count * sizeof(InlineFrame));
    code->positions = keep_table(loader, draft->positions, draft->position_count * sizeof(Position));
    code_table_add(code);
    if (perf_map >= 0)
        add_to_perf_map(code);
    return code;
}

const uint8_t *code_heap_install_thunk(Bytes instructions, Error *err)
{
    return place(instructions, err);
}
