#include "metadata/pe.h"

#include "metadata/bytes.h"
#include "metadata/pe_layout.h"
#include "os/packed_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool pe_bad_image(const char *name, Error *err, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    error_set(err, ERR_BAD_IMAGE, "'%s' is not a valid assembly: %s.", name, reason);
    return error_set_subject(err, name);
}

static Bytes section_data(const PeImage *image, const uint8_t *section)
{
    return bytes_slice(image->file, load_u32(section + SECTION_RAW_OFFSET), load_u32(section + SECTION_RAW_SIZE));
}

Bytes pe_from_rva(const PeImage *image, uint32_t rva)
{
    for (size_t at = 0; at < image->sections.size; at += SECTION_SIZE) {
        const uint8_t *section = image->sections.data + at;
        uint32_t offset = rva - load_u32(section + SECTION_RVA);
        Bytes data = section_data(image, section);
        if (offset < data.size)
            return (Bytes){data.data + offset, data.size - offset};
    }
    return (Bytes){0};
}

const uint8_t *pe_at_rva(const PeImage *image, uint32_t rva, size_t size)
{
    return bytes_slice(pe_from_rva(image, rva), 0, size).data;
}

/* What an (RVA, size) pair describes. */
static Bytes directory_data(const PeImage *image, const uint8_t *directory)
{
    return bytes_slice(pe_from_rva(image, load_u32(directory)), 0, load_u32(directory + 4));
}

static void read_native_header(PeImage *image, Bytes header)
{
    if (header.size < READY_TO_RUN_HEADER_SIZE || load_u32(header.data) != READY_TO_RUN_SIGNATURE)
        return;
    image->is_ready_to_run = true;
    image->was_any_cpu = load_u32(header.data + READY_TO_RUN_FLAGS) & READY_TO_RUN_NEUTRAL_SOURCE;
    uint16_t unmarked = image->machine ^ READY_TO_RUN_LINUX_MARK;
    if (unmarked == PE_MACHINE_AMD64 || unmarked == PE_MACHINE_ARM64)
        image->machine = unmarked;
}

static bool read_cli_header(PeImage *image, Bytes header, Error *err)
{
    if (header.size < CLI_HEADER_SIZE)
        return pe_bad_image(image->name, err, "it has no CLI header, so it may be a native library");
    image->metadata = directory_data(image, header.data + CLI_METADATA);
    if (!image->metadata.data)
        return pe_bad_image(image->name, err, "its metadata lies outside the file");
    image->resources = directory_data(image, header.data + CLI_RESOURCES);
    image->cli_flags = load_u32(header.data + CLI_FLAGS);
    if (!(image->cli_flags & CLI_NATIVE_ENTRY_POINT))
        image->entry_point = load_u32(header.data + CLI_ENTRY_POINT);
    read_native_header(image, directory_data(image, header.data + CLI_NATIVE_HEADER));
    return true;
}

static bool read_sections(PeImage *image, size_t offset, size_t count, Error *err)
{
    image->sections = bytes_slice(image->file, offset, count * SECTION_SIZE);
    if (!image->sections.data)
        return pe_bad_image(image->name, err, "it is cut short in its section table");
    for (size_t i = 0; i < count; i++) {
        if (!section_data(image, image->sections.data + i * SECTION_SIZE).data)
            return pe_bad_image(image->name, err, "it is cut short in section %zu", i + 1);
    }
    return true;
}

bool pe_open_memory(PeImage *image, const char *name, Bytes file, Error *err)
{
    *image = (PeImage){.name = name, .file = file};
    if (file.size < DOS_HEADER_SIZE || load_u16(file.data) != DOS_SIGNATURE)
        return pe_bad_image(name, err, "it is not a PE file");
    size_t header_offset = load_u32(file.data + DOS_PE_OFFSET);
    const uint8_t *header = bytes_slice(file, header_offset, PE_HEADER_SIZE).data;
    if (!header || load_u32(header) != PE_SIGNATURE)
        return pe_bad_image(name, err, "its PE header is missing");
    image->machine = load_u16(header + PE_MACHINE);

    size_t optional_offset = header_offset + PE_HEADER_SIZE;
    Bytes optional = bytes_slice(file, optional_offset, load_u16(header + PE_OPTIONAL_SIZE));
    uint16_t magic = optional.size >= 2 ? load_u16(optional.data) : 0;
    image->is_64_bit = magic == OPTIONAL_MAGIC_64;
    size_t directory_offset = image->is_64_bit ? OPTIONAL_CLI_DIRECTORY_64 : OPTIONAL_CLI_DIRECTORY_32;
    const uint8_t *directory = bytes_slice(optional, directory_offset, DIRECTORY_SIZE).data;
    if (!directory || (magic != OPTIONAL_MAGIC_32 && magic != OPTIONAL_MAGIC_64))
        return pe_bad_image(name, err, "its optional header is damaged");

    return read_sections(image, optional_offset + optional.size, load_u16(header + PE_SECTION_COUNT), err) &&
           read_cli_header(image, directory_data(image, directory), err);
}

static bool cannot_read(const char *path, int code, Error *err)
{
    if (code == ENOENT || code == ENOTDIR)
        error_set(err, ERR_FILE_NOT_FOUND,
                  "Could not load file or assembly '%s'. The system cannot find the file specified.\n", path);
    else
        error_set(err, code == ENOMEM ? ERR_OUT_OF_MEMORY : ERR_FILE_LOAD, "Could not load file or assembly '%s'. %s.",
                  path, strerror(code));
    return error_set_subject(err, path);
}

static bool map_file(int descriptor, const char *path, Bytes *file, Error *err)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return cannot_read(path, errno, err);
    if (S_ISDIR(status.st_mode))
        return cannot_read(path, EISDIR, err);
    if (!S_ISREG(status.st_mode))
        return pe_bad_image(path, err, "it is not a regular file");
    if (status.st_size == 0)
        return pe_bad_image(path, err, "it is empty");
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (data == MAP_FAILED)
        return cannot_read(path, errno, err);
    *file = (Bytes){data, size};
    return true;
}

static bool map_path(const char *path, Bytes *file, Error *err)
{
    const PackedFile *packed = packed_files_find(path);
    if (packed)
        return packed_file_map(packed, file, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a named pipe must not block us */
    if (descriptor < 0)
        return cannot_read(path, errno, err);
    bool mapped = map_file(descriptor, path, file, err);
    close(descriptor);
    return mapped;
}

bool pe_open_file(PeImage *image, const char *path, Error *err)
{
    Bytes file = {0};
    if (!map_path(path, &file, err))
        return false;
    bool opened = pe_open_memory(image, path, file, err);
    image->is_mapped = true;
    if (!opened)
        pe_close(image);
    return opened;
}

void pe_close(PeImage *image)
{
    if (image->is_mapped)
        file_unmap(image->file);
    *image = (PeImage){0};
}

bool pe_resource(const PeImage *image, uint32_t offset, Bytes *content, Error *err)
{
    const uint8_t *length = bytes_slice(image->resources, offset, 4).data;
    *content = length ? bytes_slice(image->resources, (size_t)offset + 4, load_u32(length)) : (Bytes){0};
    return content->data || pe_bad_image(image->name, err, "a resource lies outside its section");
}
