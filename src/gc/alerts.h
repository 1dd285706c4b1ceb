/* gc/alerts.h: telling a program what the collector is about to do.
 * Threads: any. The functions named alerts_ are private to src/gc, and need the heap's lock. */
#pragma once

#include "os/sync.h"

/* Each stays raised until the other is. */
typedef enum GcAlert { GC_FULL_APPROACHES, GC_FULL_COMPLETED } GcAlert;

/* The values of System.GCNotificationStatus. */
typedef enum GcAlertStatus {
    GC_ALERT_RAISED = 0,
    GC_ALERT_CANCELLED = 2,
    GC_ALERT_TIMED_OUT = 3,
    GC_ALERT_NOT_ASKED_FOR = 4,
} GcAlertStatus;

/* A full collection approaches once no more than `percentage` of the old space's allowed growth is left. 0 cancels. */
void gc_ask_for_alerts(int percentage);
/* In MODE_NATIVE. */
GcAlertStatus gc_wait_for_alert(GcAlert alert, Deadline deadline);

/* Called with the heap's lock held, so it may neither block nor allocate. */
typedef void (*GcAlarm)(void *context, bool is_cancelled);

/* Calls `alarm` once: when GcStatistics.bytes_allocated is seen to reach `total`, which may be a buffer late for each
 * thread, or else as cancelled by a collection or by gc_cancel_alarm. There must be no other alarm. */
void gc_set_alarm(uint64_t total, GcAlarm alarm, void *context);
void gc_cancel_alarm(void);

void alerts_note_allocation(void);
void alerts_note_collection(bool was_full);
