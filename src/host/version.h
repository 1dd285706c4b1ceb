/* host/version.h: the semantic versions of frameworks, and which of them a request accepts. */
#pragma once

#include "base/common.h"

typedef struct FrameworkVersion {
    const char *text;
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
    const char *prerelease; /* in `text`, after the hyphen; null for a release */
} FrameworkVersion;

/* How far above the requested version a framework may be; each includes those before it. */
typedef enum RollRange { ROLL_EXACT, ROLL_PATCH, ROLL_MINOR, ROLL_MAJOR } RollRange;

typedef struct RollForward {
    RollRange range;
    bool to_highest;   /* else to the lowest major and minor version in range */
    bool skip_patches; /* else to the highest patch of those */
} RollForward;

/* The version keeps `text`. */
MUST_USE bool framework_version_parse(const char *text, FrameworkVersion *version);
int framework_version_compare(const FrameworkVersion *left, const FrameworkVersion *right);

/* `name` is a value of the rollForward setting, in any case. */
MUST_USE bool roll_forward_parse(const char *name, RollForward *policy);
bool roll_forward_reaches(RollForward policy, const FrameworkVersion *requested, const FrameworkVersion *candidate);

/* The best of `installed`, or null. A request for a release gets a prerelease only if no release will do, or if
 * `prereleases_compete`. */
const FrameworkVersion *roll_forward_choose(RollForward policy, const FrameworkVersion *requested,
                                            const FrameworkVersion *installed, size_t count, bool prereleases_compete);
