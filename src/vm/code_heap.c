#include "vm/code_heap.h"

#include "abi/runtime_events.h"
#include "base/extents.h"
#include "base/options.h"
#include "jit/backend.h"
#include "os/code_memory.h"
#include "os/memory.h"
#include "types/names.h"
#include "vm/call_guard.h"
#include "vm/code_table.h"
#include "vm/debugger_symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { UNIT = 64 };

_Static_assert(UNIT % CODE_ALIGNMENT == 0, "every unit can start a piece of code");

/* The units that one piece of collectible code takes. */
typedef struct Lot {
    uint32_t first;
    uint32_t count;
} Lot;

static Bytes executable;
static uint8_t *writable;
/* Permanent code grows up from the start of the space. Collectible code takes units that count down from its end. */
static _Atomic size_t permanent_size;
static _Atomic size_t collectible_size;
static Mutex units_lock;
static Extents units;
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
    writable = code_memory_map((void *)executable.data, executable.size, options.guard_calls);
    if (!writable)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot map executable memory for compiled code");
    units.capacity = (uint32_t)(executable.size / UNIT);
    units.used = memory_map(align_up(units.capacity / 8, MEMORY_PAGE_SIZE));
    if (!units.used)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve memory for the map of compiled code");
    return code_table_start(executable, err) && (!options.perf_map || open_perf_map(err));
}

static size_t offset_of(Lot lot)
{
    return executable.size - ((size_t)lot.first + lot.count) * UNIT;
}

static void free_lot(void *data)
{
    const Lot *lot = data;
    call_guard_forget_code((Bytes){executable.data + offset_of(*lot), (size_t)lot->count * UNIT});
    memset(writable + offset_of(*lot), TRAP_BYTE, (size_t)lot->count * UNIT);
    mutex_lock(&units_lock);
    extents_give_back(&units, lot->first, lot->count);
    mutex_unlock(&units_lock);
}

/* Each end announces its growth before it looks at the other's, so they cannot both take the same bytes. */
static bool take_permanent(size_t size, size_t *offset)
{
    size = align_up(size, CODE_ALIGNMENT);
    *offset = atomic_fetch_add(&permanent_size, size);
    return *offset + size + collectible_size <= executable.size;
}

static bool take_collectible(Loader *loader, size_t size, size_t *offset)
{
    Lot lot = {.count = (uint32_t)(align_up(MAX(size, 1), UNIT) / UNIT)};
    mutex_lock(&units_lock);
    lot.first = extents_take(&units, lot.count);
    if (lot.first != NO_EXTENT)
        collectible_size = MAX(collectible_size, executable.size - offset_of(lot));
    mutex_unlock(&units_lock);
    *offset = offset_of(lot);
    if (lot.first == NO_EXTENT || *offset < permanent_size)
        return false;
    loader_on_free(loader, free_lot, loader_copy(loader, &lot, sizeof lot));
    return true;
}

static const uint8_t *place(Loader *loader, Bytes instructions, Error *err)
{
    size_t offset = 0;
    bool fits = loader_is_collectible(loader) ? take_collectible(loader, instructions.size, &offset)
                                              : take_permanent(instructions.size, &offset);
    if (!fits) {
        error_set(err, ERR_OUT_OF_MEMORY, "all %zu MB of the space for compiled code are used", executable.size >> 20);
        return NULL;
    }
    memcpy(writable + offset, instructions.data, instructions.size);
    return executable.data + offset;
}

static void forget_code(void *code)
{
    code_table_remove(code);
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

static const Code *install(Loader *loader, const Code *draft, Error *err)
{
    const uint8_t *start = place(loader, (Bytes){draft->start, draft->size}, err);
    if (!start)
        return NULL;
    Code *code = loader_copy(loader, draft, sizeof *draft);
    code->start = start;
    code->handlers = keep_table(loader, draft->handlers, draft->handler_count * sizeof(Handler));
    code->inline_frames = keep_table(loader, draft->inline_frames, draft->inline_frame_count * sizeof(InlineFrame));
    code_table_add(code);
    /* Last, since a thread that jumps here has acquired nothing, and will look its own address up in the table. */
    code_memory_publish((Bytes){start, code->size}, loader_is_collectible(loader));
    loader_on_free(loader, forget_code, code);
    if (perf_map >= 0)
        add_to_perf_map(code);
    debugger_symbols_note(loader, code);
    RUNTIME_EVENT(code_installed, code);
    return code;
}

const Code *code_heap_install(Loader *loader, const Code *draft, Error *err)
{
    Code kept = *draft;
    kept.slots = keep_table(loader, draft->slots, draft->slot_count * sizeof(FrameSlot));
    kept.safepoints = keep_table(loader, draft->safepoints, draft->safepoint_count * sizeof(Safepoint));
    kept.ranges = keep_table(loader, draft->ranges, draft->range_count * sizeof(HandlerRange));
    kept.positions = keep_table(loader, draft->positions, draft->position_count * sizeof(Position));
    return install(loader, &kept, err);
}

const Code *code_heap_install_saved(const Code *draft, Error *err)
{
    return install(loader_global(), draft, err);
}

static void visit_range(size_t start, size_t end, CodeVisitor visit, void *context)
{
    for (size_t offset = start; offset < end; offset += CODE_ALIGNMENT) {
        const Code *code = code_table_find(executable.data + offset);
        if (code && code->start == executable.data + offset)
            visit(code, context);
    }
}

void code_heap_visit(bool includes_collectible, CodeVisitor visit, void *context)
{
    size_t collectible_start = executable.size - collectible_size;
    visit_range(0, MIN(permanent_size, collectible_start), visit, context);
    if (includes_collectible)
        visit_range(collectible_start, executable.size, visit, context);
}

const uint8_t *code_heap_install_thunk(Loader *loader, Bytes instructions, Error *err)
{
    const uint8_t *thunk = place(loader, instructions, err);
    if (!thunk)
        return NULL;
    call_guard_add_thunk(thunk);
    code_memory_publish((Bytes){thunk, instructions.size}, loader_is_collectible(loader));
    return thunk;
}
