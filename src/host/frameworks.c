#include "host/frameworks.h"

#include "base/text.h"
#include "host/install.h"

#include <stdlib.h>
#include <string.h>

typedef struct Resolver {
    Arena *arena;
    const char *install;
    Frameworks *frameworks; /* one without a folder is still to be resolved */
} Resolver;

static Framework *find_framework(const Frameworks *frameworks, const char *name)
{
    VECTOR_EACH(framework, frameworks) {
        if (strcmp(framework->request.name, name) == 0)
            return framework;
    }
    return NULL;
}

/* Requests only ever get stricter, so resolving a framework again cannot go on for ever. */
static bool merge_request(Framework *framework, const FrameworkRequest *added, Error *err)
{
    const FrameworkRequest *known = &framework->request;
    bool is_higher = framework_version_compare(&added->version, &known->version) > 0;
    const FrameworkRequest *lower = is_higher ? known : added;
    FrameworkRequest merged = is_higher ? *added : *known;
    if (!roll_forward_reaches(lower->policy, &lower->version, &merged.version))
        return error_set(err, ERR_FILE_LOAD, "it needs two versions of %s\n  %s asks for %s\n  %s asks for %s",
                         merged.name, lower->source, lower->version.text, merged.source, merged.version.text);
    merged.policy.range = MIN(merged.policy.range, lower->policy.range);
    merged.policy.to_highest |= lower->policy.to_highest;
    merged.policy.skip_patches |= lower->policy.skip_patches;
    if (is_higher || merged.policy.range != known->policy.range ||
        merged.policy.to_highest != known->policy.to_highest ||
        merged.policy.skip_patches != known->policy.skip_patches)
        *framework = (Framework){.request = merged};
    return true;
}

static bool add_requests(const Resolver *resolver, const FrameworkRequests *requests, Error *err)
{
    VECTOR_EACH(request, requests) {
        Framework *known = find_framework(resolver->frameworks, request->name);
        if (!known)
            VECTOR_PUSH(resolver->arena, resolver->frameworks, (Framework){.request = *request});
        else if (!merge_request(known, request, err))
            return false;
    }
    return true;
}

static const char *advice(Arena *arena, const FrameworkRequest *request)
{
    uint32_t major = request->version.major;
    bool is_too_old = major < SUPPORTED_MAJOR_VERSION;
    if (install_supports(request->name, &request->version) || (is_too_old && request->policy.range == ROLL_MAJOR))
        return "install it, or set DOTNET_ROOT to a folder that has it";
    return arena_format(arena, "build the application for net%d.0%s", SUPPORTED_MAJOR_VERSION,
                        is_too_old ? ", or set DOTNET_ROLL_FORWARD=Major" : "");
}

static bool report_missing(const Resolver *resolver, const FrameworkRequest *request,
                           const FrameworkVersions *installed, Error *err)
{
    Text found = {.arena = resolver->arena};
    VECTOR_EACH(version, installed)
        text_format(&found, "%s%s", found.length ? ", " : "", version->text);
    const char *problem =
        install_supports(request->name, &request->version)
            ? "which was not found"
            : arena_format(resolver->arena, "and claret runs only on version %d", SUPPORTED_MAJOR_VERSION);
    return error_set(err, ERR_FILE_NOT_FOUND,
                     "it needs %s %s, %s\n"
                     "  asked for by: %s\n"
                     "  looked in:    %s/shared (found %s)\n"
                     "  to fix:       %s",
                     request->name, request->version.text, problem, request->source, resolver->install,
                     found.length ? text_string(&found) : "none", advice(resolver->arena, request));
}

static bool choose_version(const Resolver *resolver, Framework *framework, Error *err)
{
    const FrameworkRequest *request = &framework->request;
    FrameworkVersions installed = install_versions(resolver->arena, resolver->install, request->name);
    FrameworkVersions usable = {0};
    VECTOR_EACH(version, &installed) {
        if (install_supports(request->name, version))
            VECTOR_PUSH(resolver->arena, &usable, *version);
    }
    const char *prereleases = getenv("DOTNET_ROLL_FORWARD_TO_PRERELEASE");
    const FrameworkVersion *chosen = roll_forward_choose(request->policy, &request->version, usable.items, usable.count,
                                                         prereleases && strcmp(prereleases, "1") == 0);
    if (!chosen)
        return report_missing(resolver, request, &installed, err);
    framework->version = *chosen;
    framework->folder =
        arena_format(resolver->arena, "%s/shared/%s/%s", resolver->install, request->name, chosen->text);
    return true;
}

static bool resolve(const Resolver *resolver, Framework *framework, Properties *properties, Error *err)
{
    if (!choose_version(resolver, framework, err))
        return false;
    const char *path =
        arena_format(resolver->arena, "%s/%s.runtimeconfig.json", framework->folder, framework->request.name);
    if (!file_exists(path))
        return true;
    RuntimeConfig config = {.properties = *properties};
    if (!runtime_config_read(resolver->arena, path, &config, err))
        return false;
    *properties = config.properties;
    VECTOR_EACH(request, &config.frameworks)
        request->policy.to_highest |= framework->request.policy.to_highest;
    return add_requests(resolver, &config.frameworks, err);
}

static Framework *first_unresolved(const Frameworks *frameworks)
{
    VECTOR_EACH(framework, frameworks) {
        if (!framework->folder)
            return framework;
    }
    return NULL;
}

static bool move_base_to_end(Frameworks *frameworks, Error *err)
{
    Framework *place = find_framework(frameworks, BASE_FRAMEWORK);
    if (!place)
        return error_set(err, ERR_FILE_LOAD, "none of its frameworks is built on " BASE_FRAMEWORK);
    Framework base = *place;
    for (; place != &frameworks->items[frameworks->count - 1]; place++)
        place[0] = place[1];
    *place = base;
    return true;
}

bool frameworks_resolve(Arena *arena, const char *install, RuntimeConfig *config, Frameworks *frameworks, Error *err)
{
    Resolver resolver = {arena, install, frameworks};
    if (!add_requests(&resolver, &config->frameworks, err))
        return false;
    for (Framework *next = first_unresolved(frameworks); next; next = first_unresolved(frameworks)) {
        if (!resolve(&resolver, next, &config->properties, err))
            return false;
    }
    return move_base_to_end(frameworks, err);
}
