/* embed/support/redirect.c: the dynamic loader's auditor under `claret exec` (see rtld-audit(7)).
 * The private root catches whatever looks for .NET. This catches what knows where it is: a `dotnet` that is named by
 * its full path, as the SDK names it, and the launcher of a self-contained application. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) // NOLINT: link.h declares it
{
    (void)cookie;
    const char *slash = strrchr(name, '/');
    char *replacement = getenv("CLARET_LIBRARY");
    if (flag == LA_SER_ORIG && replacement && strcmp(slash ? slash + 1 : name, "libcoreclr.so") == 0)
        return replacement;
    return (char *)name;
}
