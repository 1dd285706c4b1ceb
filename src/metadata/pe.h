/* metadata/pe.h: the PE file around a module's metadata (ECMA-335 II.25), read in its file layout.
 * Guarantees: every view that it returns lies inside the file. An image never changes, so any thread may read it. */
#pragma once

#include "base/error.h"
#include "metadata/token.h"

enum { PE_MACHINE_I386 = 0x14C, PE_MACHINE_AMD64 = 0x8664, PE_MACHINE_ARM64 = 0xAA64 };

enum {
    CLI_IL_ONLY = 0x1,
    CLI_32BIT_REQUIRED = 0x2,
    CLI_IL_LIBRARY = 0x4,
    CLI_NATIVE_ENTRY_POINT = 0x10,
    CLI_32BIT_PREFERRED = 0x20000,
};

typedef struct PeImage {
    const char *name; /* the path, or a description, for messages; borrowed */
    Bytes file;
    Bytes sections; /* the section headers */
    Bytes metadata;
    Bytes resources;
    Token entry_point; /* 0 if there is none */
    uint32_t cli_flags;
    uint16_t machine;     /* without the mark of the operating system that ReadyToRun adds */
    bool is_64_bit;       /* PE32+ */
    bool is_ready_to_run; /* it also holds native code, which we ignore */
    bool was_any_cpu;     /* ReadyToRun code made from platform-neutral IL */
    bool is_mapped;
} PeImage;

/* Maps the file privately and writably, since programs may store to fields that have an RVA.
 * Fails with ERR_FILE_NOT_FOUND, ERR_FILE_LOAD or ERR_BAD_IMAGE. `path` must outlive the image. */
MUST_USE bool pe_open_file(PeImage *image, const char *path, Error *err);
/* `name` and `file` must outlive the image. */
MUST_USE bool pe_open_memory(PeImage *image, const char *name, Bytes file, Error *err);
void pe_close(PeImage *image);

/* From `rva` to the end of its section's data; empty if no section has it. */
Bytes pe_from_rva(const PeImage *image, uint32_t rva);
/* Null unless all `size` bytes are there. */
const uint8_t *pe_at_rva(const PeImage *image, uint32_t rva, size_t size);
/* The embedded resource at a ManifestResource row's offset. */
MUST_USE bool pe_resource(const PeImage *image, uint32_t offset, Bytes *content, Error *err);

/* Sets ERR_BAD_IMAGE, with a message that names the file and gives the reason. Returns false. */
bool pe_bad_image(const char *name, Error *err, const char *format, ...) PRINTF_LIKE(3);
