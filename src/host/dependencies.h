/* host/dependencies.h: the files that a deps.json lists for this platform. */
#pragma once

#include "base/target.h"
#include "os/files.h"

#define ARCHITECTURE TARGET_NAME
#define RUNTIME_IDENTIFIER "linux-" ARCHITECTURE

typedef enum AssetKind { ASSET_ASSEMBLY, ASSET_NATIVE, ASSET_RESOURCE, ASSET_KIND_COUNT } AssetKind;

typedef struct Asset {
    AssetKind kind;
    const char *local_path;   /* from the folder of the deps.json */
    const char *package_path; /* from a probing folder */
    /* Four parts of 16 bits, so that numbers compare as versions do; 0 if not given. */
    uint64_t assembly_version;
    uint64_t file_version;
} Asset;

typedef VECTOR(Asset) Assets;

/* Of each library's assets of one kind, takes those for the closest runtime identifier. */
MUST_USE bool dependencies_read(Arena *arena, const char *path, Assets *assets, Error *err);
