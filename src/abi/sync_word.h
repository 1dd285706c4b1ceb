/* abi/sync_word.h: what Object.sync holds beside the collector's bits. vm/monitor_table.h says how it changes. */
#pragma once

enum {
    SYNC_TAG_MASK = 3 << 28,
    SYNC_THIN = 0,           /* the owner's managed id, or 0; and how often it has entered again */
    SYNC_HASHED = 1 << 28,   /* the hash */
    SYNC_INFLATED = 2 << 28, /* the monitor's number */
    SYNC_VALUE_MASK = (1 << 28) - 1,
    THIN_REENTRY = 1 << 20,
    THIN_OWNER_MASK = THIN_REENTRY - 1,
};
