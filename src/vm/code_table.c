/* No two pieces of code share an aligned granule, so one entry for each granule finds a piece in one step. */
#include "vm/code_table.h"

#include "jit/backend.h"
#include "os/memory.h"

static Bytes code_range;
static _Atomic LowPointer *granules;

bool code_table_start(Bytes range, Error *err)
{
    granules = memory_map(align_up(range.size / CODE_ALIGNMENT * sizeof *granules, MEMORY_PAGE_SIZE));
    if (!granules)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve memory for the code table");
    code_range = range;
    return true;
}

static void set_entries(const Code *code, LowPointer entry)
{
    size_t offset = (size_t)(code->start - code_range.data);
    size_t end = align_up(offset + code->size, CODE_ALIGNMENT) / CODE_ALIGNMENT;
    for (size_t granule = offset / CODE_ALIGNMENT; granule < end; granule++)
        atomic_store_explicit(&granules[granule], entry, memory_order_release);
}

void code_table_add(const Code *code)
{
    set_entries(code, low_pointer(code));
}

void code_table_remove(const Code *code)
{
    set_entries(code, 0);
}

const Code *code_table_find(const void *pc)
{
    size_t offset = (uintptr_t)pc - (uintptr_t)code_range.data;
    if (offset >= code_range.size)
        return NULL;
    LowPointer entry = atomic_load_explicit(&granules[offset / CODE_ALIGNMENT], memory_order_acquire);
    const Code *code = low_pointer_target(entry);
    return code && (const uint8_t *)pc < code->start + code->size ? code : NULL;
}
