/* Callbacks whose delegates have been collected. No thunk is reused here, so its address tells who made it. */
#include "check/hooks.h"
#include "check/report.h"

#include "base/map.h"
#include "interop/callbacks.h"

typedef struct Maker {
    const Type *type;
    Site site;
} Maker;

static Mutex lock;
static Arena arena;
static Map makers;

static void note_maker(const void *thunk, const Object *delegate)
{
    mutex_lock(&lock);
    Maker *maker = ARENA_NEW(&arena, Maker);
    *maker = (Maker){report_lasting_type(delegate), site_current()};
    map_put(&arena, &makers, (uintptr_t)thunk, maker);
    mutex_unlock(&lock);
    schedule_note_hazard();
}

static void report_collected(const void *thunk)
{
    const Maker *maker = map_get(&makers, (uintptr_t)thunk);
    report_begin("native code called back through a delegate that had been collected");
    report_line("delegate", "%s", report_type_name(maker->type));
    report_site("handed out", maker->site);
    report_site("called from", site_current());
    report_end("A function pointer does not keep its delegate alive. Keep the delegate in a field for as\n"
               "long as native code may call it, or use a static [UnmanagedCallersOnly] method.");
}

void thunks_start(void)
{
    static const CallbackObserver observer = {note_maker, report_collected};
    callback_observer = &observer;
}
