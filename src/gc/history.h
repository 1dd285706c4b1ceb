/* gc/history.h: how collections feed statistics.h. Private to src/gc; needs the heap's lock. */
#pragma once

#include "gc/statistics.h"

void statistics_start(void);

/* `started` is when the world was asked to stop. */
void history_begin(int generation, bool is_requested, uint64_t started);
void history_add_pass(void);
void history_end(void);
