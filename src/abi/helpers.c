#include "abi/helpers.h"

const void **helper_table;

const char *helper_name(Helper helper)
{
    static const char *const names[HELPER_COUNT] = {
#define PRESERVING(name, function) #function,
#define RUNTIME PRESERVING
#define LEAF PRESERVING
#define STUB PRESERVING
#include "abi/helpers.def"
#undef PRESERVING
#undef RUNTIME
#undef LEAF
#undef STUB
    };
    return names[helper];
}
