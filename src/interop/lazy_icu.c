#include "interop/lazy_icu.h"

#include "base/text.h"
#include "interop/libraries.h"
#include "vm/thread.h"

#include <string.h>

#include "interop/lazy_icu.def"

static Mutex lock;
static _Atomic bool is_promised;

static int32_t promise_to_load(void)
{
    is_promised = true;
    return true;
}

const void *lazy_icu_substitute(const char *name)
{
    return strcmp(name, ICU_LOADER) == 0 ? (const void *)promise_to_load : NULL;
}

void lazy_icu_prepare(void *library, const char *name)
{
    if (!is_promised || !text_starts_with(name, ICU_FUNCTION_PREFIX))
        return;
    int32_t (*load)(void) = (int32_t(*)(void))library_symbol(library, ICU_LOADER);
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    mutex_lock(&lock);
    if (is_promised && (!load || !load()))
        fatal("Couldn't find a valid ICU package, which this program needs to handle cultures. Install libicu, or do "
              "without them by setting DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1.");
    is_promised = false;
    mutex_unlock(&lock);
    thread_switch_mode(self, former);
}
