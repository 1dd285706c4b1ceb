#include "host/publish/publish.h"

#include "host/publish/archive.h"
#include "host/publish/published.h"
#include "host/publish/selection.h"
#include "metadata/pe_strip.h"
#include "os/elf_file.h"
#include "os/writing.h"

#include <sys/stat.h>

typedef struct Publisher {
    Arena *arena;
    const Application *application;
    Selection selection;
    ArchiveWriter writer;
} Publisher;

static bool add_file(Publisher *publisher, const char *path, const char *name, bool deflates, Error *err)
{
    Bytes contents;
    if (!file_map(path, &contents, err))
        return false;
    archive_add_file(&publisher->writer, ENTRY_FILE, name, contents, deflates);
    file_unmap(contents);
    return true;
}

static bool add_symbols(Publisher *publisher, const Candidate *assembly, Error *err)
{
    const char *path =
        arena_format(publisher->arena, "%s.pdb", path_without_extension(publisher->arena, assembly->path));
    return !file_exists(path) || add_file(publisher, path, path_file_name(path), false, err);
}

/* A framework's folder also holds the stock runtime, so only the libraries that its assemblies import are taken. */
static bool add_shims(Publisher *publisher, const Candidate *assembly, Error *err)
{
    for (uint32_t row = 1; row <= md_row_count(&assembly->md, MD_MODULE_REF); row++) {
        const char *name = arena_format(publisher->arena, "%s.so", md_string(&assembly->md, MD_MODULE_REF_NAME, row));
        if (!text_starts_with(name, SHIM_PREFIX))
            continue;
        VECTOR_EACH(folder, &publisher->application->native_folders) {
            const char *path = path_join(publisher->arena, *folder, name);
            if (file_exists(path) && !add_file(publisher, path, name, assembly->need != NEED_LIKELY, err))
                return false;
        }
    }
    return true;
}

static bool add_assemblies(Publisher *publisher, Error *err)
{
    VECTOR_EACH(item, &publisher->selection.chosen) {
        const Candidate *assembly = *item;
        Arena scratch = arena_open();
        archive_add_file(&publisher->writer,
                         assembly->path == publisher->application->path ? ENTRY_MAIN : ENTRY_ASSEMBLY,
                         path_file_name(assembly->path), pe_strip(&scratch, &assembly->image, &assembly->md),
                         assembly->need != NEED_LIKELY && !assembly->is_in_image);
        arena_close(&scratch);
        if (!add_shims(publisher, assembly, err) || (!assembly->is_framework && !add_symbols(publisher, assembly, err)))
            return false;
    }
    return true;
}

static bool add_libraries_in(Publisher *publisher, const char *folder, Error *err)
{
    Strings names = folder_list(publisher->arena, folder);
    VECTOR_EACH(name, &names) {
        const char *path = path_join(publisher->arena, folder, *name);
        bool is_library = text_matches("*.so", *name) || text_matches("*.so.*", *name);
        if (!is_library || !file_exists(path) ||
            selection_is_framework_file(&publisher->selection, publisher->application, path))
            continue;
        if (!add_file(publisher, path, *name, false, err))
            return false;
    }
    return true;
}

/* An import is also looked for beside the assembly that declares it. */
static bool add_libraries(Publisher *publisher, Error *err)
{
    VECTOR_EACH(folder, &publisher->application->native_folders) {
        if (!add_libraries_in(publisher, *folder, err))
            return false;
    }
    return add_libraries_in(publisher, publisher->application->folder, err);
}

static bool add_satellites_in(Publisher *publisher, const char *root, Error *err)
{
    Arena *arena = publisher->arena;
    Strings cultures = folder_list(arena, root);
    VECTOR_EACH(culture, &cultures) {
        if (!folder_exists(path_join(arena, root, *culture)))
            continue;
        VECTOR_EACH(assembly, &publisher->selection.chosen) {
            const char *name = arena_format(arena, "%s/%s.resources.dll", *culture, (*assembly)->name);
            const char *path = path_join(arena, root, name);
            if (file_exists(path) && !add_file(publisher, path, name, true, err))
                return false;
        }
    }
    return true;
}

static bool add_satellites(Publisher *publisher, Error *err)
{
    VECTOR_EACH(root, &publisher->application->resource_folders) {
        if (!add_satellites_in(publisher, *root, err))
            return false;
    }
    return add_satellites_in(publisher, publisher->application->folder, err);
}

static void add_settings(Publisher *publisher, const PublishRequest *request)
{
    VECTOR_EACH(setting, &publisher->application->settings)
        archive_add_text(&publisher->writer, ENTRY_SETTING, setting->name, setting->value);
    VECTOR_EACH(option, &request->options)
        archive_add_text(&publisher->writer, ENTRY_OPTION, *option, "");
}

/* The first candidate is the application's own assembly. */
static bool check_request(const Publisher *publisher, const PublishRequest *request, Error *err)
{
    if (token_table(publisher->selection.all.items[0]->image.entry_point) != MD_METHOD_DEF)
        return error_set(err, ERR_MISSING_METHOD, "it has no entry point: it is a library, not an application");
    Bytes former;
    Error ignored;
    if (!file_exists(request->output) || !file_map(request->output, &former, &ignored))
        return true;
    bool is_replaceable = former.size == 0 || elf_is_file(former);
    file_unmap(former);
    return is_replaceable ||
           error_set(err, ERR_ARGUMENT, "%s exists and is not an executable, so it is left alone", request->output);
}

bool publish(Arena *arena, const Application *application, const PublishRequest *request, PublishTotals *totals,
             Error *err)
{
    Publisher publisher = {arena, application, {.arena = arena}, {.bytes.arena = arena}};
    Bytes runtime;
    if (!selection_make(&publisher.selection, application, request, err) || !check_request(&publisher, request, err) ||
        !published_copy_runtime(arena, &runtime, err))
        return false;
    text_add_bytes(&publisher.writer.bytes, (const char *)runtime.data, runtime.size);
    if (request->image.size > 0)
        archive_add_file(&publisher.writer, ENTRY_IMAGE, ".image", request->image, false);
    if (!add_assemblies(&publisher, err) || !add_libraries(&publisher, err) || !add_satellites(&publisher, err))
        return false;
    add_settings(&publisher, request);
    Bytes executable = archive_finish(&publisher.writer);
    *totals = (PublishTotals){executable.size, publisher.selection.chosen.count};
    return file_write(request->output, executable, ACCESSPERMS, err);
}
