/* types/assembly_file.h: an assembly that has been opened but belongs to no load context. For the binder alone.
 * Opening takes nothing from a loader, so a file that turns out to be unwanted leaves no trace. */
#pragma once

#include "types/dynamic_module.h"

typedef struct AssemblyFile {
    AssemblyName name;
    PeImage image;
    Metadata md;
    const char *path;               /* null unless it came from a file; borrowed */
    void *copy;                     /* the bytes of one that is not mapped */
    const DynamicIdentity *dynamic; /* null unless it is an AssemblyBuilder's; borrowed */
} AssemblyFile;

MUST_USE bool assembly_file_open(AssemblyFile *file, const char *path, Error *err);
MUST_USE bool assembly_file_open_copy(AssemblyFile *file, const char *path, Error *err);
MUST_USE bool assembly_file_open_bytes(AssemblyFile *file, Bytes bytes, Error *err);
void assembly_file_open_blank(AssemblyFile *file, const DynamicIdentity *identity);
void assembly_file_close(AssemblyFile *file);

/* Moves the file into a new assembly of `loader`; it must not be closed afterwards. */
Assembly *assembly_file_adopt(AssemblyFile *file, Loader *loader, LoadContext *context);
