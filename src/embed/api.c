/* embed/api.c: the functions of claret.h. */
#include <claret.h>

const char *claret_version(void)
{
    return CLARET_VERSION;
}
