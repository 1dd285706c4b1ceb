/* trace/events/nettrace.h: a session's records in the nettrace format, version 4.
 * All events share one sequence of numbers, by whose gaps readers count those that were lost. */
#pragma once

#include "base/map.h"
#include "trace/events/session.h"

typedef struct NettraceWriter {
    int descriptor;
    int failure; /* the errno of the write that failed, after which nothing more is written; or 0 */
    size_t position;
    Arena arena;
    Map metadata_ids; /* by Event */
} NettraceWriter;

void nettrace_begin(NettraceWriter *writer, int descriptor, const Session *session);
void nettrace_add(NettraceWriter *writer, const Batch *batch);
/* Leaves the descriptor open. */
void nettrace_end(NettraceWriter *writer, uint32_t last_sequence);
