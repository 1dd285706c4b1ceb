#include "embed/contract.h"

#include "base/text.h"
#include "embed/offers.h"
#include "host/bundle.h"
#include "host/install.h"
#include "interop/pinvoke.h"
#include "os/packed_files.h"

#include <stdlib.h>
#include <string.h>

#define TRUSTED_PROPERTY "TRUSTED_PLATFORM_ASSEMBLIES"

/* .NET's host_runtime_contract. An older host has fewer members. */
typedef struct Contract {
    size_t size;
    void *context;
    /* Returns the size that the value needs, with its NUL, or -1 if there is none. */
    size_t (*get_property)(const char *name, char *buffer, size_t buffer_size, void *context);
    bool (*probe_bundle)(const char *path, int64_t *offset, int64_t *size, int64_t *compressed_size);
    const void *(*override_import)(const char *library, const char *name);
} Contract;

static Contract contract;

static void *address_in(const Properties *properties, const char *name)
{
    const char *text = properties_get(properties, name);
    return text ? (void *)(uintptr_t)strtoull(text, NULL, 0) : NULL;
}

/* Before there was a contract, each callback had a property. Those count first. */
static void read_contract(const Properties *properties)
{
    const Contract *given = address_in(properties, "HOST_RUNTIME_CONTRACT");
    contract = (Contract){0};
    if (given)
        memcpy(&contract, given, MIN(given->size, sizeof contract));
    if (address_in(properties, "BUNDLE_PROBE"))
        contract.probe_bundle = address_in(properties, "BUNDLE_PROBE");
    if (address_in(properties, "PINVOKE_OVERRIDE"))
        contract.override_import = address_in(properties, "PINVOKE_OVERRIDE");
}

static const char *ask_host(Arena *arena, const char *name)
{
    char first;
    size_t size = contract.get_property ? contract.get_property(name, &first, 1, contract.context) : 0;
    if (size <= 1 || size == (size_t)-1)
        return NULL;
    char *value = arena_allocate(arena, size);
    return contract.get_property(name, value, size, contract.context) == size ? value : NULL;
}

static const void *override_import(const char *library, const char *name)
{
    const void *function = contract.override_import ? contract.override_import(library, name) : NULL;
    return function ? function : offers_find(library, name);
}

static const char *find_corelib(Arena *arena, const Properties *properties)
{
    Strings trusted = path_split_list(arena, properties_get(properties, TRUSTED_PROPERTY));
    VECTOR_EACH(path, &trusted) {
        if (strcmp(path_file_name(*path), CORELIB_FILE) == 0)
            return *path;
    }
    return NULL;
}

static bool locate_runtime(Arena *arena, Application *application, Error *err)
{
    const char *corelib = find_corelib(arena, &application->properties);
    if (!corelib)
        return error_set(err, ERR_FILE_NOT_FOUND, TRUSTED_PROPERTY " lacks " CORELIB_FILE);
    application->runtime_folder = path_folder(arena, corelib);
    const char *shared = strstr(corelib, "/shared/" BASE_FRAMEWORK "/");
    application->install = shared ? arena_substring(arena, corelib, (size_t)(shared - corelib)) : NULL;
    return true;
}

static void locate_application(Arena *arena, Application *application)
{
    const char *folder = properties_get(&application->properties, "APP_CONTEXT_BASE_DIRECTORY");
    const char *name = ask_host(arena, "ENTRY_ASSEMBLY_NAME");
    application->folder = folder ? path_resolve(arena, folder) : NULL;
    if (application->folder && name)
        application->path = arena_format(arena, "%s/%s.dll", application->folder, name);
    application->package_folders =
        path_split_list(arena, properties_get(&application->properties, "PROBING_DIRECTORIES"));
}

/* The probe would tell of one file at a time what the bundle's own list tells of all. The host leaves the bundled
 * assemblies out of the trusted ones. If it has extracted them, there is nothing to do. */
static bool mount_bundle(Arena *arena, const char *program, Application *application, Error *err)
{
    if (!contract.probe_bundle || (application->path && file_exists(application->path)))
        return true;
    application->executable = path_resolve(arena, program ? program : "/proc/self/exe");
    if (!application->executable)
        return error_set(err, ERR_FILE_NOT_FOUND, "the bundle %s does not exist", program);
    application->path = bundle_mount(arena, application->executable, err);
    if (!application->path)
        return false;
    const char *folder = path_folder(arena, application->path);
    Strings names = {0};
    packed_files_list(arena, folder, &names);
    Text trusted = {.arena = arena};
    VECTOR_EACH(name, &names) {
        if (text_ends_with(*name, ".dll"))
            text_format(&trusted, "%s:", path_join(arena, folder, *name));
    }
    const char *others = properties_get(&application->properties, TRUSTED_PROPERTY);
    text_add(&trusted, others ? others : "");
    properties_set(arena, &application->properties, TRUSTED_PROPERTY, text_string(&trusted));
    return true;
}

bool contract_accept(Arena *arena, const HostOffer *offer, Application *application, Error *err)
{
    *application = (Application){0};
    for (int index = 0; index < offer->property_count; index++)
        properties_set(arena, &application->properties, arena_string(arena, offer->names[index]),
                       arena_string(arena, offer->values[index]));
    read_contract(&application->properties);
    pinvoke_override = override_import;
    locate_application(arena, application);
    return mount_bundle(arena, offer->program, application, err) && locate_runtime(arena, application, err);
}
