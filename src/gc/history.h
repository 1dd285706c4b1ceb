/* gc/history.h: how collections feed statistics.h. Private to src/gc; needs the heap's lock. */
#pragma once

#include "gc/statistics.h"

void statistics_start(void);

/* `started` is when the world was asked to stop. A pause holds one collection, and may begin or close a cycle too. */
void history_begin_pause(uint64_t started);
void history_end_pause(void);

void history_begin(int generation, bool is_requested);
void history_add_pass(unsigned team_size);
void history_end(void);

void history_begin_cycle(void);
void history_close_cycle(size_t dead_bytes);

/* These need no lock. */
void history_set_background_time(uint64_t nanoseconds);
void history_add_assist_time(uint64_t nanoseconds);
