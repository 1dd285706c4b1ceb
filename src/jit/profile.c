#include "jit/profile.h"

#include "types/loader.h"
#include "types/method.h"

MethodProfile *profile_new(Method *method, uint32_t block_count)
{
    MethodProfile *profile = loader_allocate_process(method->loader, profile_size(block_count));
    profile->era = lifetimes.era;
    profile->block_count = block_count;
    return profile;
}

ReceiverSite *profile_add_site(Method *method, MethodProfile *profile, uint32_t il_offset)
{
    ReceiverSite *site = loader_allocate_process(method->loader, sizeof *site);
    site->il_offset = il_offset;
    site->next = profile->sites;
    profile->sites = site;
    return site;
}

/* Counts one sample, keeping the list in order. */
static uint32_t tally(LikelyTarget *targets, uint32_t count, void *target)
{
    uint32_t at = 0;
    while (at < count && targets[at].target != target)
        at++;
    if (at == count)
        targets[count++] = (LikelyTarget){target, 0};
    LikelyTarget counted = {target, targets[at].share + 1};
    for (; at > 0 && targets[at - 1].share < counted.share; at--)
        targets[at] = targets[at - 1];
    targets[at] = counted;
    return count;
}

static bool outlives(const MethodProfile *profile, const void *target, const Method *user)
{
    const Granule *granule = lifetime_granule(target);
    if (!granule)
        return true;
    const Lifetime *owner = lifetime_at(target);
    const Lifetime *own = &user->loader->lifetime;
    /* Memory that has changed hands since recording began may hold anything where the target was. */
    return owner && (owner == own || lifetime_keeps(own, owner)) && granule->era <= profile->era;
}

uint32_t profile_likely_targets(const MethodProfile *profile, uint32_t il_offset, const Method *user,
                                LikelyTarget targets[RECEIVER_SAMPLES])
{
    const ReceiverSite *site = profile->sites;
    while (site && site->il_offset != il_offset)
        site = site->next;
    uint32_t count = 0;
    uint32_t samples = 0;
    for (uint32_t i = 0; site && i < RECEIVER_SAMPLES; i++) {
        LowPointer sample = __atomic_load_n(&site->samples[i], __ATOMIC_RELAXED);
        if (sample && outlives(profile, low_pointer_target(sample), user))
            count = tally(targets, count, low_pointer_target(sample));
        samples += sample != 0;
    }
    for (uint32_t i = 0; i < count; i++)
        targets[i].share /= (float)samples;
    return count;
}
