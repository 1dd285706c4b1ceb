/* claret.h: running .NET plugins inside a C or C++ program. Link with -lclaret. The manual is docs/embedding.md.
 *
 * Threads: every function, and every pointer that claret_method returns, may be called on any thread, and from C code
 * that managed code has called, but not in a signal handler.
 * Text is UTF-8 and ends with a NUL. claret copies whatever it needs to keep.
 * Failure: a function returns false or NULL, and claret_last_error says why.
 * Compatibility: a program built with this header runs with every later libclaret.so.1. Later versions may add
 * functions, and members at the ends of structures. */
#ifndef CLARET_H
#define CLARET_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLARET_API __attribute__((visibility("default")))

/* The library's version, such as "1.2.3". */
CLARET_API const char *claret_version(void);

/* Errors */

/* Only claret makes these. No member is NULL. */
typedef struct claret_error {
    const char *type;    /* the class of the exception, such as "System.IO.FileNotFoundException" */
    const char *message; /* what went wrong */
    const char *details; /* both of those, with any inner exceptions and stack trace */
} claret_error;

/* NULL if this thread's latest call succeeded. That counts calls through pointers from claret_method, and all the
 * functions here that can fail. The error is valid until the thread's next such call. It keeps no plugin loaded. */
CLARET_API const claret_error *claret_last_error(void);

/* The runtime */

/* Zero it, set `size`, and then only the members that you need. */
typedef struct claret_settings {
    size_t size;                   /* sizeof(claret_settings) */
    const char *runtime_config;    /* a runtimeconfig.json. Default: the newest Microsoft.NETCore.App 10 */
    const char *dotnet_root;       /* the .NET install. Default: DOTNET_ROOT, or else the usual places */
    const char *options;           /* written like CLARET_OPTIONS, which is applied after them */
    const char *const *properties; /* for AppContext: name, value, name, value, ..., NULL */
} claret_settings;

/* Starts the one runtime of this process. `settings` may be NULL.
 * It handles SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGTRAP, and passes those that managed code did not cause to the
 * handlers that were installed before. */
CLARET_API bool claret_start(const claret_settings *settings);

/* Raises AppDomain.ProcessExit and completes any profile or trace. Managed threads are not waited for or ended, and
 * memory is not returned. Call no managed code afterwards; the runtime cannot be started again. */
CLARET_API void claret_stop(void);

/* Plugins */

typedef struct claret_plugin claret_plugin;

/* Loads an assembly into a new collectible load context. Its dependencies come from its deps.json or its folder, and
 * then from the frameworks. Its assemblies are read into memory, so their files may be overwritten at any time. */
CLARET_API claret_plugin *claret_load(const char *path);

/* Unloads a plugin, which takes full collections. Whatever the result, its function pointers must not be called again.
 * True: its memory and `plugin` have been freed.
 * False: the error shows the path of references that keeps it alive, or what an Unloading handler threw. `plugin` is
 * then good only for calling this again. */
CLARET_API bool claret_unload(claret_plugin *plugin);

/* Calls */

/* Stands for any function. Cast it to and from the real type. */
typedef void (*claret_function)(void);

/* A managed method, of any visibility, as a C function that lasts until the plugin is unloaded.
 * `type` is "Namespace.Type" or "Namespace.Outer+Inner". ", Assembly" may follow, for a type outside the plugin's own
 * assembly. With a NULL plugin the frameworks are searched, and System.Private.CoreLib is the default.
 * `method` is a name, or picks an overload as in "Add(Int32,String)". A ".ctor" returns the new object.
 *
 *   Managed                                      C
 *   numbers, bool, char, enums, pointers,        the same bits: bool is bool, and char is uint16_t
 *   structs without references
 *   ref, in or out of those                      a pointer
 *   string                                       const char *; a result is a char * for the caller to free()
 *   any other object, and `this`, which is first claret_object *; a result is a new handle for the caller to release
 *
 * If the method throws, the function returns zero, and claret_last_error has the exception. */
CLARET_API claret_function claret_method(claret_plugin *plugin, const char *type, const char *method);

/* Makes `function` what [DllImport(library, EntryPoint = name)] calls, in every assembly. No such library need exist.
 * An import is bound at its first call. Offering a name again fails. The function must not throw or longjmp. */
CLARET_API bool claret_offer(const char *library, const char *name, claret_function function);

/* Objects */

/* A handle keeps its object alive, and with it the plugin that defines the object's type. NULL stands for null.
 * It is the IntPtr of a normal GCHandle, so managed code can make and read handles too. */
typedef struct claret_object claret_object;

/* Another handle to the same object, with a life of its own. */
CLARET_API claret_object *claret_hold(claret_object *object);
/* Ends a handle. Accepts NULL. */
CLARET_API void claret_release(claret_object *object);

#ifdef __cplusplus
}
#endif

#endif
