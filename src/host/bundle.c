#include "host/bundle.h"

#include "base/text.h"
#include "host/install.h"
#include "metadata/blob.h"
#include "os/packed_files.h"
#include "os/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every launcher has this mark, after the offset of its bundle's header or a zero. */
static const uint8_t MARK[] = {0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93,
                               0x02, 0x14, 0xD7, 0xA0, 0x32, 0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE,
                               0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE};
static const char CONFIGURATION_SUFFIX[] = ".runtimeconfig.json";

enum {
    FORMAT_VERSION = 6, /* since .NET 6 */
    MANIFEST_PLACES_SIZE = 32,
    FLAG_EXTRACTS_ALL = 0x1,
    TYPE_CONFIGURATION = 4,
};

typedef struct Bundle {
    const char *identity;
    bool extracts_all;
    VECTOR(PackedFile) files; /* their paths are relative */
    const char *main_assembly;
} Bundle;

static const char *read_text(Arena *arena, BlobReader *reader)
{
    enum { DIGIT_BITS = 7, MORE = 1 << DIGIT_BITS };
    size_t length = blob_u8(reader);
    if (length >= MORE)
        length += ((size_t)blob_u8(reader) << DIGIT_BITS) - MORE;
    Bytes text = blob_bytes(reader, length);
    return text.size ? arena_substring(arena, (const char *)text.data, text.size) : "";
}

static bool stays_in_folder(Arena *arena, const char *path)
{
    return *path && *path != '/' && !strstr(arena_format(arena, "/%s/", path), "/../");
}

static bool read_entry(Arena *arena, BlobReader *reader, Bytes executable, Bundle *bundle)
{
    PackedFile file = {.hides_path = true};
    file.offset = blob_u64(reader);
    file.size = blob_u64(reader);
    file.deflated_size = blob_u64(reader);
    uint8_t type = blob_u8(reader);
    file.path = read_text(arena, reader);
    if (type == TYPE_CONFIGURATION && text_ends_with(file.path, CONFIGURATION_SUFFIX))
        bundle->main_assembly =
            arena_format(arena, "%.*s.dll", (int)(strlen(file.path) - strlen(CONFIGURATION_SUFFIX)), file.path);
    VECTOR_PUSH(arena, &bundle->files, file);
    return !reader->failed && stays_in_folder(arena, file.path) &&
           bytes_slice(executable, file.offset, file.deflated_size ? file.deflated_size : file.size).data;
}

static bool read_bundle(Arena *arena, Bytes executable, uint64_t offset, Bundle *bundle, Error *err)
{
    offset = MIN(offset, executable.size);
    BlobReader reader = blob_reader((Bytes){executable.data + offset, executable.size - offset});
    uint32_t version = blob_u32(&reader);
    if (!reader.failed && version != FORMAT_VERSION)
        return error_set(err, ERR_NOT_SUPPORTED, "it is a single-file bundle of format %u, and claret reads only %d",
                         version, FORMAT_VERSION);
    blob_u32(&reader);
    uint32_t count = blob_u32(&reader);
    bundle->identity = read_text(arena, &reader);
    blob_bytes(&reader, MANIFEST_PLACES_SIZE);
    bundle->extracts_all = blob_u64(&reader) & FLAG_EXTRACTS_ALL;
    bool is_sound = stays_in_folder(arena, bundle->identity);
    for (uint32_t index = 0; is_sound && index < count; index++)
        is_sound = read_entry(arena, &reader, executable, bundle);
    return (is_sound && bundle->main_assembly) ||
           error_set(err, ERR_FILE_LOAD, "it is a single-file bundle that is cut short or damaged");
}

static bool extract_file(Arena *arena, const PackedFile *file, const char *path, Error *err)
{
    Bytes contents;
    if (!folder_make(path_folder(arena, path), err) || !packed_file_map(file, &contents, err))
        return false;
    bool written = file_write(path, contents, S_IRWXU, err);
    file_unmap(contents);
    return written;
}

/* Each file appears whole, so processes may race, and a run makes good what has been removed. */
static const char *extract(Arena *arena, const Bundle *bundle, Error *err)
{
    const char *bundles = user_cache_folder(arena, "bundles");
    if (!bundles) {
        error_set(err, ERR_FILE_LOAD, "it asks to be extracted, and neither XDG_CACHE_HOME nor HOME says where");
        return NULL;
    }
    const char *folder = path_join(arena, bundles, bundle->identity);
    VECTOR_EACH(file, &bundle->files) {
        const char *path = path_join(arena, folder, file->path);
        if (!file_exists(path) && !extract_file(arena, file, path, err))
            return NULL;
    }
    return path_join(arena, folder, bundle->main_assembly);
}

static const char *mount(Arena *arena, const char *path, Bundle *bundle, Error *err)
{
    int container = open(path, O_RDONLY | O_CLOEXEC);
    if (container < 0) {
        error_set(err, ERR_FILE_LOAD, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    VECTOR_EACH(file, &bundle->files)
        file->container = container;
    if (bundle->extracts_all) {
        const char *main_assembly = extract(arena, bundle, err);
        close(container);
        return main_assembly;
    }
    const char *folder = path_folder(arena, path);
    VECTOR_EACH(file, &bundle->files) {
        file->path = path_join(arena, folder, file->path);
        packed_files_add(*file);
    }
    return path_join(arena, folder, bundle->main_assembly);
}

/* The SDK writes the assembly's relative path over a placeholder, and fills the rest of a large field with NULs. */
static const char *find_bound_assembly(Arena *arena, const char *path, Bytes executable, Error *err)
{
    static const char ending[64] = ".dll";
    const uint8_t *end = executable.data + executable.size;
    const uint8_t *found = memmem(executable.data, executable.size, ending, sizeof ending);
    const char *name = NULL;
    for (; found; found = memmem(found + 1, (size_t)(end - found - 1), ending, sizeof ending)) {
        const uint8_t *start = found;
        while (start > executable.data && start[-1] >= ' ')
            start--;
        name = (const char *)start;
        const char *assembly = path_join(arena, path_folder(arena, path), name);
        if (file_exists(assembly))
            return assembly;
    }
    if (name)
        error_set(err, ERR_FILE_NOT_FOUND,
                  "it is the launcher of %s, which is not beside it\n"
                  "  to fix:       copy all of the build's output",
                  name);
    else
        error_set(err, ERR_FILE_LOAD, "it is a launcher that names no assembly");
    return NULL;
}

static const char *mount_mapped(Arena *arena, const char *path, Bytes executable, Error *err)
{
    const uint8_t *mark = memmem(executable.data, executable.size, MARK, sizeof MARK);
    if (!mark || mark < executable.data + sizeof(uint64_t)) {
        error_set(err, ERR_BAD_IMAGE,
                  "it is a native program, and neither a .NET launcher nor a single-file bundle\n"
                  "  to fix:       run it directly, or through 'claret exec' if it starts .NET programs");
        return NULL;
    }
    uint64_t header_offset = load_u64(mark - sizeof(uint64_t));
    if (header_offset == 0)
        return find_bound_assembly(arena, path, executable, err);
    Bundle bundle = {0};
    return read_bundle(arena, executable, header_offset, &bundle, err) ? mount(arena, path, &bundle, err) : NULL;
}

const char *bundle_mount(Arena *arena, const char *path, Error *err)
{
    Bytes executable;
    if (!file_map(path, &executable, err))
        return NULL;
    const char *assembly = mount_mapped(arena, path, executable, err);
    file_unmap(executable);
    return assembly;
}

static const char *find_installed_shims(Arena *arena)
{
    Error ignored;
    const char *install = install_find(arena, &ignored);
    FrameworkVersions versions = install ? install_versions(arena, install, BASE_FRAMEWORK) : (FrameworkVersions){0};
    const char *folder = NULL;
    VECTOR_EACH(version, &versions) {
        if (install_supports(BASE_FRAMEWORK, version))
            folder = arena_format(arena, "%s/shared/" BASE_FRAMEWORK "/%s", install, version->text);
    }
    return folder;
}

/* In a self-contained bundle they are linked into the stock runtime. */
static bool borrow_shims(Arena *arena, Application *application, Error *err)
{
    if (application->install || file_exists(path_join(arena, application->folder, SHIM_PREFIX "Native.so")))
        return true;
    application->borrowed_folder = find_installed_shims(arena);
    if (!application->borrowed_folder)
        return error_set(err, ERR_FILE_NOT_FOUND,
                         "a self-contained bundle has no " SHIM_PREFIX
                         "*.so to load, and no .NET %d was found to lend them\n"
                         "  to fix:       install the .NET %d runtime, or publish without PublishSingleFile",
                         SUPPORTED_MAJOR_VERSION, SUPPORTED_MAJOR_VERSION);
    application_add_native_folder(arena, application, application->borrowed_folder);
    return true;
}

bool bundle_resolve(Arena *arena, const char *path, Application *application, Error *err)
{
    const char *assembly = bundle_mount(arena, path, err);
    if (!assembly || !application_resolve(arena, assembly, application, err))
        return false;
    if (packed_files_find(assembly)) {
        application->executable = path;
        application_add_native_folder(arena, application, application->folder);
    }
    return borrow_shims(arena, application, err);
}
