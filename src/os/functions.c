#include "os/functions.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* .eh_frame_hdr (Linux Standard Base, 10.6.2), in the one encoding that linkers write. */
typedef struct UnwindIndex {
    uint8_t format[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start; /* from this structure; ascending */
        int32_t description;
    } rows[];
} UnwindIndex;

static const uint8_t usual_format[] = {1, 0x1B, 0x03, 0x3B};

typedef struct Search {
    uintptr_t address;
    bool is_code;
    bool is_listed;
} Search;

static int compare_start(const void *wanted, const void *row)
{
    intptr_t difference = *(const intptr_t *)wanted - *(const int32_t *)row;
    return (difference > 0) - (difference < 0);
}

static bool lists(const UnwindIndex *index, uintptr_t address)
{
    intptr_t start = (intptr_t)(address - (uintptr_t)index);
    return memcmp(index->format, usual_format, sizeof usual_format) == 0 &&
           bsearch(&start, index->rows, index->count, sizeof index->rows[0], compare_start);
}

static int search_object(struct dl_phdr_info *object, MAYBE_UNUSED size_t size, void *context)
{
    Search *search = context;
    const UnwindIndex *index = NULL;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = (const UnwindIndex *)start;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && search->address - start < segment->p_memsz)
            search->is_code = true;
    }
    search->is_listed = search->is_code && index && lists(index, search->address);
    return search->is_code;
}

bool os_is_function(const void *address)
{
    Search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(search_object, &search);
    Dl_info symbol;
    return search.is_listed || (search.is_code && dladdr(address, &symbol) && symbol.dli_saddr == address);
}

void os_describe_code(const void *address, char *text, size_t capacity)
{
    Dl_info found;
    if (!dladdr(address, &found))
        *text = 0;
    else if (found.dli_sname)
        (void)snprintf(text, capacity, " (%s+%#tx in %s)", found.dli_sname,
                       (const char *)address - (char *)found.dli_saddr, found.dli_fname);
    else
        (void)snprintf(text, capacity, " (%s+%#tx)", found.dli_fname, (const char *)address - (char *)found.dli_fbase);
}
