/* base/options.h: the settings of this process. They are written before the runtime starts and only read after. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum TierPolicy { TIERS_TIERED, TIERS_BASELINE_ONLY, TIERS_OPTIMIZED_ONLY } TierPolicy;
typedef enum GcStress { GC_STRESS_OFF, GC_STRESS_ALLOC, GC_STRESS_SITES, GC_STRESS_ALL } GcStress;
typedef enum IsaLevel { ISA_NATIVE, ISA_SSE2, ISA_SSE4, ISA_AVX2, ISA_AVX512 } IsaLevel;
typedef enum ShadowStackPolicy {
    SHADOW_STACK_AUTO,
    SHADOW_STACK_OFF,
    SHADOW_STACK_REQUIRE,
    SHADOW_STACK_SOFTWARE, /* the only one that changes generated code */
} ShadowStackPolicy;

typedef struct Options {
    TierPolicy tiers;
    IsaLevel isa; /* a ceiling; os/cpu.h has what comes of it */
    GcStress gc_stress;
    ShadowStackPolicy shadow_stack;
    bool guard_calls;
    uint64_t pause_budget; /* in nanoseconds, or 0 to go by the latency mode */
    bool verify_heap;
    bool verify_jit;             /* check the IR after each pass, and the register allocation and stack maps */
    uint64_t jit_stress;         /* the seed, or 0 */
    const char *jit_stress_only; /* null, a pattern like `dump`, or binary digits that end the hash of a name */
    bool no_image;
    uint64_t cache_limit; /* in megabytes; 0 for the default */
    bool stats;
    bool perf_map;
    bool explain_unload;
    bool check;
    const char *profile; /* the pattern of each process's file name, or null */
    uint64_t profile_rate;
    bool profile_waiting;
    bool profile_allocations;
    bool is_profiling; /* code records the IL offset of every instruction */
    const char *dump;  /* a text_matches pattern over "Namespace.Type::Method", or null */
} Options;

extern Options options;

/* Applies one command-line word, such as "--tier=baseline". */
MUST_USE bool options_parse(Options *target, const char *word, Error *err);
/* A list has blanks between its words, and a backslash before any blank inside one. A null list is empty. */
MUST_USE bool options_parse_list(Options *target, const char *list, Error *err);
void options_add_to_list(Text *list, const char *word);
/* Applies the stock runtime's DOTNET_ settings, then CLARET_OPTIONS. */
MUST_USE bool options_read_environment(Options *target, Error *err);

/* Adds a line for each option. */
void options_describe(Text *help);

/* The environment variable DOTNET_<name>, else COMPlus_<name>. Null if neither has a value. */
const char *options_stock_setting(const char *name);
