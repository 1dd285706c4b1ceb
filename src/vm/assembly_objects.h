/* vm/assembly_objects.h: the managed side of loading: RuntimeAssembly and RuntimeModule objects, and the binder's
 * calls into AssemblyLoadContext.
 * Guarantees: each assembly and module has one object, which never moves and is never collected.
 * Threads: any thread in MODE_MANAGED. */
#pragma once

#include "abi/object.h"
#include "types/binder.h"

/* Gives the binder its callbacks. Call it once managed code can run, after AppContext.Setup. */
void assembly_objects_start(void);

MAY_GC Object *assembly_object(Assembly *assembly, Error *err);
MAY_GC Object *module_object(Module *module, Error *err);
/* Null if it has not been made yet. */
Object *module_object_if_exists(const Module *module);

Assembly *assembly_from_object(const Object *runtime_assembly);
Module *module_from_object(const Object *runtime_module);

/* An AssemblyLoadContext may outlive its LoadContext. This fails if it has; otherwise the caller unpins the loader. */
LoadContext *load_context_pin(const Object *object, Error *err);
/* For the loader's cleanup. */
void load_context_forget(Object *object);

/* A new System.Reflection.AssemblyName. */
MAY_GC Object *assembly_name_object(const AssemblyName *name, Error *err);

/* Raises AppDomain.ResourceResolve for `name`. `*found` is null if no handler answers. */
MAY_GC MUST_USE bool assembly_raise_resource_resolve(Assembly *requester, const char *name, Assembly **found,
                                                     Error *err);

/* Whether a failed bind means only that nothing has the name, even if it was a resolver that said so. */
bool assembly_error_is_not_found(const Error *err);
