#include "host/version.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static int compare_numbers(size_t left, size_t right)
{
    return (left > right) - (left < right);
}

static bool parse_number(const char **cursor, uint32_t *number)
{
    enum { DIGIT_LIMIT = 9 };
    size_t length = strspn(*cursor, DIGITS);
    *number = (uint32_t)strtoul(*cursor, NULL, 10);
    *cursor += length;
    return length >= 1 && length <= DIGIT_LIMIT;
}

bool framework_version_parse(const char *text, FrameworkVersion *version)
{
    *version = (FrameworkVersion){.text = text};
    if (!parse_number(&text, &version->major) || *text++ != '.' || !parse_number(&text, &version->minor) ||
        *text++ != '.' || !parse_number(&text, &version->patch))
        return false;
    if (*text == '-')
        version->prerelease = text + 1;
    return *text == '\0' || ((*text == '-' || *text == '+') && text[1]);
}

/* Semantic Versioning 2.0, item 11: numbers compare by value, and come before words. */
static int compare_identifiers(const char *left, size_t left_length, const char *right, size_t right_length)
{
    bool left_is_number = strspn(left, DIGITS) == left_length;
    bool right_is_number = strspn(right, DIGITS) == right_length;
    if (left_is_number != right_is_number)
        return left_is_number ? -1 : 1;
    int by_length = compare_numbers(left_length, right_length);
    if (left_is_number && by_length)
        return by_length;
    int by_text = strncmp(left, right, MIN(left_length, right_length));
    return by_text ? by_text : by_length;
}

static int compare_prereleases(const char *left, const char *right)
{
    if (!left || !right)
        return compare_numbers(!left, !right);
    for (;; left++, right++) {
        size_t left_length = strcspn(left, ".+");
        size_t right_length = strcspn(right, ".+");
        int order = compare_identifiers(left, left_length, right, right_length);
        left += left_length;
        right += right_length;
        if (order || *left != '.' || *right != '.')
            return order ? order : compare_numbers(*left == '.', *right == '.');
    }
}

int framework_version_compare(const FrameworkVersion *left, const FrameworkVersion *right)
{
    if (left->major != right->major)
        return compare_numbers(left->major, right->major);
    if (left->minor != right->minor)
        return compare_numbers(left->minor, right->minor);
    if (left->patch != right->patch)
        return compare_numbers(left->patch, right->patch);
    return compare_prereleases(left->prerelease, right->prerelease);
}

bool roll_forward_parse(const char *name, RollForward *policy)
{
    static const struct {
        const char *name;
        RollForward policy;
    } policies[] = {
        {"Disable", {.range = ROLL_EXACT}}, {"LatestPatch", {.range = ROLL_PATCH}},
        {"Minor", {.range = ROLL_MINOR}},   {"LatestMinor", {.range = ROLL_MINOR, .to_highest = true}},
        {"Major", {.range = ROLL_MAJOR}},   {"LatestMajor", {.range = ROLL_MAJOR, .to_highest = true}},
    };
    for (size_t index = 0; index < COUNT_OF(policies); index++) {
        if (strcasecmp(name, policies[index].name) == 0) {
            *policy = policies[index].policy;
            return true;
        }
    }
    return false;
}

static RollRange distance(const FrameworkVersion *from, const FrameworkVersion *to)
{
    if (from->major != to->major)
        return ROLL_MAJOR;
    if (from->minor != to->minor)
        return ROLL_MINOR;
    return framework_version_compare(from, to) ? ROLL_PATCH : ROLL_EXACT;
}

bool roll_forward_reaches(RollForward policy, const FrameworkVersion *requested, const FrameworkVersion *candidate)
{
    RollRange range = policy.range == ROLL_PATCH && policy.skip_patches ? ROLL_EXACT : policy.range;
    return framework_version_compare(requested, candidate) <= 0 && distance(requested, candidate) <= range;
}

static const FrameworkVersion *find_extreme(RollForward policy, const FrameworkVersion *requested,
                                            const FrameworkVersion *installed, size_t count, bool releases_only)
{
    const FrameworkVersion *best = NULL;
    for (const FrameworkVersion *candidate = installed; candidate != installed + count; candidate++) {
        if ((releases_only && candidate->prerelease) || !roll_forward_reaches(policy, requested, candidate))
            continue;
        if (!best || (framework_version_compare(candidate, best) > 0) == policy.to_highest)
            best = candidate;
    }
    return best;
}

const FrameworkVersion *roll_forward_choose(RollForward policy, const FrameworkVersion *requested,
                                            const FrameworkVersion *installed, size_t count, bool prereleases_compete)
{
    bool releases_only = !requested->prerelease && !prereleases_compete;
    const FrameworkVersion *best = find_extreme(policy, requested, installed, count, releases_only);
    if (!best)
        return releases_only ? find_extreme(policy, requested, installed, count, false) : NULL;
    if (policy.range == ROLL_EXACT || policy.skip_patches || best->prerelease)
        return best;
    RollForward latest_patch = {.range = ROLL_PATCH, .to_highest = true};
    return find_extreme(latest_patch, best, installed, count, releases_only);
}
