/* jit/profile.h: what warm baseline code records for the optimizing tier.
 * Running code updates a profile without synchronisation while the optimizer reads it, so every figure is a hint:
 * counts may be lost, and need not add up. Profiles live in the process space. */
#pragma once

#include "jit/runtime.h"

enum { RECEIVER_SAMPLES = 16 };

/* The latest targets of one call: receiver types, or for a delegate its cells. */
typedef struct ReceiverSite {
    struct ReceiverSite *next;
    uint32_t il_offset;
    uint32_t calls; /* also picks the sample to overwrite */
    LowPointer samples[RECEIVER_SAMPLES];
} ReceiverSite;

struct MethodProfile {
    ReceiverSite *sites;
    uint32_t era; /* of abi/lifetime.h, when recording began */
    uint32_t entries;
    uint32_t block_count;
    uint32_t block_runs[]; /* by IL block, as jit/import/scan.h numbers them */
};

static inline size_t profile_size(uint32_t block_count)
{
    return sizeof(MethodProfile) + block_count * sizeof(uint32_t);
}

MethodProfile *profile_new(Method *method, uint32_t block_count);
ReceiverSite *profile_add_site(Method *method, MethodProfile *profile, uint32_t il_offset);

typedef struct LikelyTarget {
    void *target;
    float share; /* of all samples */
} LikelyTarget;

/* The targets seen at a call, commonest first. Returns how many. Targets that could be unloaded before `user`, the
 * method that is being compiled, are left out; the samples that name them may be dangling already. */
uint32_t profile_likely_targets(const MethodProfile *profile, uint32_t il_offset, const Method *user,
                                LikelyTarget targets[RECEIVER_SAMPLES]);
