/* interop/libraries.h: finding native libraries and their symbols, by .NET's rules.
 * Guarantees: a library that a P/Invoke has bound stays loaded.
 * Threads: in either mode; the dynamic loader runs in MODE_NATIVE. */
#pragma once

#include "types/assembly.h"

/* NATIVE_DLL_SEARCH_DIRECTORIES: folders joined by ':'. Copied; may be null. Call it before managed code runs. */
void libraries_start(const char *search_directories);

/* System.Runtime.InteropServices.DllImportSearchPath, where only one bit matters on Linux. */
typedef struct SearchPath {
    bool is_given;
    uint32_t flags;
} SearchPath;

/* What the DefaultDllImportSearchPaths attribute of a MethodDef, or else of its assembly, says. `method` may be 0. */
SearchPath library_search_path(const Module *module, Token method);

/* These fail with ERR_DLL_NOT_FOUND. The first takes the path as it is. The second also asks the assembly's load
 * context, and tries the usual folders, prefixes and suffixes. The third asks the assembly's import resolver first,
 * and remembers what it finds. */
MAY_GC void *library_load_path(const char *path, Error *err);
MAY_GC void *library_load_name(const char *name, Assembly *assembly, SearchPath search, Error *err);
MAY_GC void *library_load_import(const char *name, Assembly *assembly, SearchPath search, Error *err);

/* Null if there is none. */
MAY_GC const void *library_symbol(void *library, const char *name);
MAY_GC MUST_USE bool library_free(void *library, Error *err);
