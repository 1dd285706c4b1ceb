/* Pointers that outlive their pin. Whenever an object's address leaves the collector's sight, this notes where, and
 * has the object watched, so that it moves as soon as it may. A use of the place that it left is then traced back. */
#include "check/hooks.h"
#include "check/report.h"

#include "base/map.h"
#include "gc/gc.h"
#include "gc/watch.h"

enum { ORIGIN_COUNT = 1 << 15 };

typedef enum Escape { ESCAPE_POINTER, ESCAPE_INTEGER } Escape;

/* The latest escape of the object that is, or was, at `start`. */
typedef struct Origin {
    const uint8_t *start;
    size_t size;
    const Type *type;
    Site site;
    Escape escape;
    uint64_t number;
} Origin;

static const struct {
    const char *headline;
    const char *origin_label;
    const char *advice;
} wordings[] = {
    [ESCAPE_POINTER] = {"a pointer was used after its object had moved or died", "pointer made",
                        "An object stays put only while it is pinned. Use the pointer only inside the `fixed`\n"
                        "block or the native call that pins it. To keep it longer, hold a pinned GCHandle, or\n"
                        "allocate with GC.AllocateArray(..., pinned: true). Unsafe.AsPointer pins nothing."},
    [ESCAPE_INTEGER] = {"a reference was stored as an integer, and used after its object had moved or died",
                        "hidden in",
                        "The collector neither sees nor updates a reference that is kept in an integer or in native\n"
                        "memory. Keep it in a variable of a reference type, or pass GCHandle.ToIntPtr instead."},
};

static Mutex lock;
static Origin origins[ORIGIN_COUNT];
static uint64_t escape_count;

static void note_escape(const Object *object, Escape escape)
{
    if (!object || !gc_watch(object))
        return;
    Site site = site_current();
    if (!site)
        return;
    Origin *origin = &origins[hash_combine(0, (uintptr_t)object) % ORIGIN_COUNT];
    mutex_lock(&lock);
    /* An integer that is merely copied keeps its first origin. */
    if (escape == ESCAPE_POINTER || origin->start != (const uint8_t *)object || origin->escape != ESCAPE_INTEGER) {
        escape_count++;
        *origin = (Origin){
            (const uint8_t *)object, object_size(object), report_lasting_type(object), site, escape, escape_count};
    }
    mutex_unlock(&lock);
    schedule_note_hazard();
}

/* Its `start` is null if there is none. */
static Origin find_origin(const uint8_t *address)
{
    Origin found = {0};
    mutex_lock(&lock);
    for (const Origin *origin = origins; origin < origins + ORIGIN_COUNT; origin++) {
        if ((uintptr_t)address - (uintptr_t)origin->start < origin->size && origin->number > found.number)
            found = *origin;
    }
    mutex_unlock(&lock);
    return found;
}

static _Noreturn void report_stale(const Origin *origin, const char *use_label)
{
    report_begin(wordings[origin->escape].headline);
    if (origin->start)
        report_line("object", "%s", report_type_name(origin->type));
    report_site(wordings[origin->escape].origin_label, origin->site);
    report_site(use_label, site_current());
    report_end(wordings[origin->escape].advice);
}

static void report_if_left_behind(const uint8_t *address, const char *use_label)
{
    Origin origin = find_origin(address);
    if (origin.start)
        report_stale(&origin, use_label);
}

/* A pointer may be to the end of its object. */
static void check_pointer(const uint8_t *address, const char *use_label)
{
    if (gc_is_vacant(address) && !gc_object_at(address - 1))
        report_if_left_behind(address, use_label);
}

void pointers_make(const uint8_t *address)
{
    if (gc_contains(address))
        note_escape(gc_object_at(address - 1), ESCAPE_POINTER);
}

void pointers_lend_object(Object *object)
{
    if (object && !object_table(object)->references)
        note_escape(object, ESCAPE_POINTER);
}

void pointers_load_word(const uint8_t *word)
{
    if (gc_contains(word) && (const uint8_t *)gc_object_at(word) == word)
        note_escape((const Object *)word, ESCAPE_INTEGER);
}

void pointers_store_reference(const uint8_t *slot, Object *object, bool is_through_pointer)
{
    const Object *holder = gc_object_at(slot);
    const Thread *self = thread_self();
    bool is_in_stack = (uintptr_t)slot >= self->stack.low && (uintptr_t)slot < self->stack.high;
    if (holder ? !gc_is_reference_slot(holder, slot) : is_through_pointer && !is_in_stack)
        note_escape(object, ESCAPE_INTEGER);
}

void pointers_use(const uint8_t *address)
{
    if (!gc_contains(address))
        return;
    schedule_after_hazard();
    check_pointer(address, "used in");
}

void pointers_use_reference(const uint8_t *word)
{
    if (gc_is_vacant(word))
        report_if_left_behind(word, "used in");
}

void pointers_pass_to_native(const uint8_t *address)
{
    check_pointer(address, "passed on in");
}

void pointers_explain_fault(const void *address, bool is_managed)
{
    if (!gc_is_sealed(address))
        return;
    Origin origin = find_origin(address);
    report_stale(&origin, is_managed ? "used in" : "native use");
}
