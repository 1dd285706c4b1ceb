/* attributes.c: the blob of a custom attribute. driver.cs puts it on a type and its members, and reads it back. */
#include "fuzz.h"

#include "types/binder.h"
#include "types/resolve.h"
#include "vm/call.h"

#include <stdlib.h>

static Method *apply;

static void start(void)
{
    fuzz_start_runtime(true);
    Error err;
    TypeLocation location;
    Assembly *driver = binder_load_file(binder_default_context(), getenv("CLARET_FUZZ_DRIVER"), &err);
    if (!driver || !module_find_type(driver->module, "", "Driver", &location, &err))
        fatal("%s", err.message);
    Type *type = type_from_definition(location.module, token_make(MD_TYPE_DEF, location.row), &err);
    apply = type ? type_find_method(type, "Apply", 2) : NULL;
    ASSERT(apply && vm_call_prepare(apply, &err));
}

static void run(Bytes input)
{
    vm_call_top(apply, (uintptr_t[]){(uintptr_t)input.data, input.size}, NULL);
}

const FuzzTarget fuzz_attributes = {"attributes", start, run, NULL};
