/* embed/coreclr.h: the interface by which .NET's hosts start CoreCLR. Results are HRESULTs. There is one runtime and
 * one domain, so the handle and the domain's id mean nothing. Threads: any. */
#pragma once

#include <claret.h>

CLARET_API int coreclr_set_error_writer(void (*writer)(const char *message));

CLARET_API int coreclr_initialize(const char *program, const char *domain_name, int property_count, const char **names,
                                  const char **values, void **handle, unsigned *domain);

/* Runs Main, and waits for the foreground threads. */
CLARET_API int coreclr_execute_assembly(void *handle, unsigned domain, int argument_count, const char **arguments,
                                        const char *path, unsigned *exit_code);

/* A static method as a C function, with the marshalling of a delegate. An exception that escapes it is unhandled. */
CLARET_API int coreclr_create_delegate(void *handle, unsigned domain, const char *assembly, const char *type,
                                       const char *method, void **function);

CLARET_API int coreclr_shutdown(void *handle, unsigned domain);
CLARET_API int coreclr_shutdown_2(void *handle, unsigned domain, int *exit_code);
