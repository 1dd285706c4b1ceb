/* gc/policy.h: when to collect, how much, and how much memory to keep. Private to src/gc; needs the heap's lock.
 * Decisions follow from counts of work, within the bounds that gc/pacer.h sets. */
#pragma once

#include "gc/gc.h"
#include "gc/sweep.h"

typedef struct Policy {
    size_t limit;          /* on the blocks in use; a collection may exceed it while it copies */
    size_t nursery_budget; /* the bytes to allocate between collections */
    size_t nursery_wanted; /* what that would be without a pause budget */
    size_t old_budget;     /* the size of the old space at which a full collection is to have been made */
    size_t old_growth;     /* how far below that size the last one left it */
    size_t old_live;       /* what that one found alive */
    size_t runway;         /* how much the old space is expected to grow while a cycle marks */
    size_t cycle_start;    /* the size of the old space when the last cycle began */
    size_t cycle_growth;   /* from then until it closed */
    size_t allocated;      /* since the last collection */
    size_t extension;      /* added to the nursery's budget until the next collection */
    size_t grace;          /* added to the limit, so that running out of memory can be reported and handled */
    size_t survivor_room;
    unsigned idle_collections; /* in a row, that had next to nothing to do */
    unsigned since_full;
    unsigned stress_turn;
    int64_t pressure;
    int64_t pressure_budget;
} Policy;

extern Policy policy;

/* The limit that applies, given what the host has configured. */
MUST_USE bool policy_choose_limit(size_t configured, size_t *limit, Error *err);
void policy_start(size_t limit);
MUST_USE bool policy_change_limit(size_t limit);

bool policy_within_budget(size_t size);
bool policy_within_limit(size_t size);
void policy_note_out_of_memory(void);
/* The budget follows the pressure down, so that one peak does not blunt all that comes after it. */
void policy_note_lower_pressure(void);

/* Whether no more than this part of the old space's growth is left. */
bool policy_full_is_near(int percentage);
/* Whether collectible loaders or native memory call for a pause now, to begin a full collection or to close a cycle. */
bool policy_wants_pause(void);
/* For a collection that allocation has called for. */
GcCollection policy_choose_collection(void);
Plan policy_plan(GcCollection collection, bool is_requested);
/* After a full pass: whether a second one, which knows the sparse blocks, is called for. */
bool policy_wants_second_pass(GcCollection collection, bool is_requested);
/* `survivors_before` is the size of generation 1 when the collection began. */
void policy_adapt(GcCollection collection, bool is_requested, size_t survivors_before);

/* The steps of a cycle (gc/cycle.h). The first also chooses its candidates, and the last follows its sweep. */
void policy_begin_cycle(size_t snapshot_bytes);
void policy_close_cycle(size_t marked_bytes);
void policy_finish_cycle(void);
/* Whether memory has grown so much that marking has to close, however long the pause. */
bool policy_cycle_is_overdue(void);
