#include "abi/cast_table.h"

CastTable *cast_table;
