#include "gc/alerts.h"

#include "gc/mutators.h"
#include "gc/policy.h"

/* Both are guarded by the heap's lock. */
static struct {
    int percentage;
    bool is_raised[GC_FULL_COMPLETED + 1];
    Condition changed;
} alerts;

static struct {
    uint64_t total;
    GcAlarm function;
    void *context;
} pending_alarm;

static void set_alerts(bool approaches, bool completed)
{
    alerts.is_raised[GC_FULL_APPROACHES] = approaches;
    alerts.is_raised[GC_FULL_COMPLETED] = completed;
    condition_broadcast(&alerts.changed);
}

void gc_ask_for_alerts(int percentage)
{
    mutex_lock(&heap.lock);
    alerts.percentage = percentage;
    set_alerts(false, false);
    mutex_unlock(&heap.lock);
}

static GcAlertStatus await_alert(GcAlert alert, Deadline deadline)
{
    if (alerts.percentage == 0)
        return GC_ALERT_NOT_ASKED_FOR;
    while (!alerts.is_raised[alert]) {
        if (!condition_wait_until(&alerts.changed, &heap.lock, deadline))
            return GC_ALERT_TIMED_OUT;
        if (alerts.percentage == 0)
            return GC_ALERT_CANCELLED;
    }
    return GC_ALERT_RAISED;
}

GcAlertStatus gc_wait_for_alert(GcAlert alert, Deadline deadline)
{
    mutex_lock(&heap.lock);
    GcAlertStatus status = await_alert(alert, deadline);
    mutex_unlock(&heap.lock);
    return status;
}

static void ring(bool is_cancelled)
{
    GcAlarm function = pending_alarm.function;
    pending_alarm.function = NULL;
    if (function)
        function(pending_alarm.context, is_cancelled);
}

void gc_set_alarm(uint64_t total, GcAlarm alarm, void *context)
{
    mutex_lock(&heap.lock);
    pending_alarm.total = total;
    pending_alarm.function = alarm;
    pending_alarm.context = context;
    alerts_note_allocation();
    mutex_unlock(&heap.lock);
}

void gc_cancel_alarm(void)
{
    mutex_lock(&heap.lock);
    ring(true);
    mutex_unlock(&heap.lock);
}

void alerts_note_allocation(void)
{
    if (pending_alarm.function && mutators.bytes_allocated >= pending_alarm.total)
        ring(false);
}

void alerts_note_collection(bool was_full)
{
    ring(true);
    if (alerts.percentage == 0)
        return;
    if (was_full && alerts.is_raised[GC_FULL_APPROACHES])
        set_alerts(false, true);
    else if (!was_full && policy_full_is_near(alerts.percentage))
        set_alerts(true, false);
}
