/* jit/jit.h: the compiler's front door. It turns one method into machine code and tables, and installs nothing.
 * Threads: any number may compile at once, each in MODE_NATIVE, and a compilation may nest in another. */
#pragma once

#include "jit/references.h"
#include "jit/runtime.h"

/* Baseline code counts its calls down here, and calls HELPER_TIER_UP with this whenever the count is negative. */
typedef struct TierCounters {
    int32_t calls_left;
    Method *method;
} TierCounters;

typedef struct BaselineFrame BaselineFrame;

enum { TRIPS_BEFORE_REPLACEMENT = 15000 };

/* Baseline code counts one loop's trips down here. At zero and below it calls HELPER_REPLACEMENT, and then calls
 * the cell that comes back, if any, to finish the method's work. The compiler makes these, in the process space. */
typedef struct LoopCounter {
    int32_t trips_left;
    uint32_t il_offset;
    Method *method;
    const BaselineFrame *frame;
    void *replacements; /* the runtime's; null at first */
} LoopCounter;

typedef struct JitRequest {
    Method *method;
    Tier tier;
    /* Where to count calls, in the process space. If null, the code counts nothing, not loops either. Optimized code
     * that counts is provisional: it takes no fact from the process. */
    TierCounters *counters;
    /* Baseline: record branch counts and receiver types. Counting code that has a loop always does. */
    bool record_profile;
    /* Optimized: compile for entry at this loop, with the set from jit_find_shared_locals. */
    const LoopCounter *loop;
    const uint8_t *shared_locals;
    /* The code may be saved, so describe its linkage. Baseline code then takes no fact from the process. */
    bool is_saved;
} JitRequest;

typedef struct JitResult {
    Code code;          /* the bytes and tables are in the scratch arena; copy the bytes to a CODE_ALIGNMENT boundary */
    uint32_t il_size;   /* without inlined methods */
    bool wants_profile; /* baseline code that records nothing, though there is something to record */
    bool has_stuck_loop; /* baseline code with a loop that cannot be left for a replacement: better optimize it now */
    bool has_linkage;
    Linkage linkage; /* in the scratch arena */
} JitResult;

/* Prints the IR and the code on stdout if the method matches options.dump. */
MAY_GC MUST_USE bool jit_compile(Arena *scratch, const JitRequest *request, JitResult *result, Error *err);

/* False for NoOptimization methods and Debug assemblies, which stay in the baseline tier under every policy. */
bool jit_may_optimize(Method *method);

/* The arguments and locals of a running baseline frame that something points at, so that a replacement must use
 * them in place. Returns a set that is equal, byte for byte, for frames that can share one replacement. */
Bytes jit_find_shared_locals(Arena *arena, const LoopCounter *loop, const uint8_t *frame_pointer);

/* Where a call of `method` has its pointers; `boxed` says that `this` is a box rather than a byref. Needs the
 * signature's value types, which the compilation of any caller has loaded. The slots are in `arena`. */
MUST_USE bool jit_describe_arguments(Arena *arena, Method *method, bool boxed, ArgumentMap *map, Error *err);
