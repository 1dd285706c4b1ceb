/* vm/retention_watch.c: --explain-unload. */
#include "vm/retention.h"

#include <stdio.h>
#include <stdlib.h>

/* Finalizers make a sound unload take two or three collections, and programs commonly try ten. */
enum { COLLECTIONS_BEFORE_REPORT = 5 };

typedef struct Watched {
    struct Watched *next;
    GcHandle key;
    unsigned collections;
} Watched;

static Mutex lock;
static Watched *watched;

static void add(Watched *entry)
{
    mutex_lock(&lock);
    entry->next = watched;
    watched = entry;
    mutex_unlock(&lock);
}

static Watched *take_all(void)
{
    mutex_lock(&lock);
    Watched *all = watched;
    watched = NULL;
    mutex_unlock(&lock);
    return all;
}

void retention_watch(const Loader *loader)
{
    Watched *entry = malloc(sizeof *entry);
    if (!entry)
        fatal("there is not enough memory for --explain-unload");
    *entry = (Watched){.key = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, loader_key(loader))};
    add(entry);
}

static MAY_GC bool report(Thread *self, const Watched *entry)
{
    Arena scratch = arena_open();
    const char *explanation = retention_explain(self, entry->key, &scratch);
    if (explanation)
        fprintf(stderr, "claret: %s\n", explanation);
    arena_close(&scratch);
    return explanation;
}

static MAY_GC void review(Thread *self, unsigned patience)
{
    Watched *next = NULL;
    for (Watched *entry = take_all(); entry; entry = next) {
        next = entry->next;
        if (gc_handle_get(entry->key) && (++entry->collections < patience || !report(self, entry))) {
            add(entry);
        } else {
            gc_handle_free(entry->key);
            free(entry);
        }
    }
}

void retention_note_collection(Thread *self)
{
    review(self, COLLECTIONS_BEFORE_REPORT);
}

void retention_report_remaining(Thread *self)
{
    review(self, 0);
}
