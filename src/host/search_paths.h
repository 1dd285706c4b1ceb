/* host/search_paths.h: the trusted assemblies of an application, and its folders of native libraries and resources.
 * Layers are added from the application down to the base framework. When two have an assembly of one name, the
 * higher version wins, and the lower layer on a tie. Assemblies are not opened, nor even looked for. */
#pragma once

#include "base/map.h"
#include "host/dependencies.h"

typedef struct SearchPaths {
    Arena *arena;
    Strings probing_folders;
    VECTOR(struct TrustedAssembly *) assemblies;
    Map assemblies_by_name;
    Strings native_folders;
    Strings resource_folders;
} SearchPaths;

/* Adds what `manifest`, a deps.json, lists; or the whole folder, if there is no such file. */
MUST_USE bool search_paths_add_application(SearchPaths *paths, const char *folder, const char *manifest, Error *err);

/* The same for the plugin at `path`, which is added even if its manifest leaves it out. */
MUST_USE bool search_paths_add_component(SearchPaths *paths, const char *path, const char *manifest, Error *err);

/* Adds the whole folder. The manifest is large, so it is read only if it must settle a clash of names. */
MUST_USE bool search_paths_add_framework(SearchPaths *paths, const char *folder, const char *manifest, Error *err);

Strings search_paths_assemblies(const SearchPaths *paths);

/* Puts `separator` between the items, and `terminator` after each. */
const char *search_paths_join(Arena *arena, const Strings *items, const char *separator, const char *terminator);
