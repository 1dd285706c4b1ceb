/* metadata/growth.h: the indexes that stand in for order in metadata that grows. Private to src/metadata. */
#pragma once

#include "metadata/metadata.h"

/* The rows whose `column` holds `value`; for a column that lists members, the members of the row `value`. */
MdRows growth_rows(const Metadata *md, MdColumn column, uint32_t value);
uint32_t growth_member_owner(const Metadata *md, MdColumn list, uint32_t member);
