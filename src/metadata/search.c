/* metadata/search.c: finds the rows that belong to another row. */
#include "metadata/growth.h"
#include "metadata/schema.h"

#include <stdlib.h>

MdRows md_members(const Metadata *md, MdColumn list, uint32_t row)
{
    if (UNLIKELY(md->growth))
        return growth_rows(md, list, row);
    uint32_t limit = md->row_counts[md_column_schemas[list].target] + 1;
    uint32_t first = md_cell(md, list, row);
    uint32_t end = row < md->columns[list].count ? md_cell(md, list, row + 1) : limit;
    end = MIN(end, limit);
    if (first == 0 || first >= end)
        return (MdRows){.first = MIN(MAX(first, 1), limit)};
    return (MdRows){.first = first, .count = end - first};
}

/* How many of `rows`, which ascend by `column`, have a cell below `value`. */
static uint32_t count_below(const Metadata *md, MdColumn column, MdRows rows, uint32_t value)
{
    uint32_t low = 0;
    uint32_t high = rows.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (md_cell(md, column, md_rows_at(rows, middle)) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t md_member_owner(const Metadata *md, MdColumn list, uint32_t member)
{
    if (UNLIKELY(md->growth))
        return growth_member_owner(md, list, member);
    uint32_t owner = count_below(md, list, (MdRows){.first = 1, .count = md->columns[list].count}, member + 1);
    MdRows members = md_members(md, list, owner);
    return member - members.first < members.count ? owner : 0;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const MdCells *cells = context;
    uint32_t rows[2] = {*(const uint32_t *)a, *(const uint32_t *)b};
    uint64_t keys[2];
    for (int i = 0; i < 2; i++) {
        const uint8_t *cell = cells->first + (size_t)(rows[i] - 1) * cells->stride;
        keys[i] = (uint64_t)(cells->width == 2 ? load_u16(cell) : load_u32(cell)) << 32 | rows[i];
    }
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static const uint32_t *sorted_order(const Metadata *md, MdColumn column)
{
    _Atomic(uint32_t *) *slot = &((Metadata *)md)->orders[column];
    uint32_t *published = atomic_load(slot);
    if (published)
        return published;
    MdCells cells = md->columns[column];
    uint32_t *order = malloc(cells.count * sizeof *order);
    if (!order)
        fatal("out of memory while reading %s", md->name);
    for (uint32_t i = 0; i < cells.count; i++)
        order[i] = i + 1;
    qsort_r(order, cells.count, sizeof *order, compare_rows, &cells);
    if (atomic_compare_exchange_strong(slot, &published, order))
        return order;
    free(order);
    return published;
}

uint32_t md_encode_target(const ColumnSchema *schema, Token target)
{
    if (token_is_nil(target))
        return 0;
    if (schema->kind == CELL_ROW)
        return token_table(target) == schema->target ? token_row(target) : 0;
    ASSERT(schema->kind == CELL_CODED);
    const CodedSchema *coded = &md_coded_schemas[schema->target];
    for (uint32_t tag = 0; tag < coded->table_count; tag++) {
        if (coded->tables[tag] == token_table(target))
            return token_row(target) << coded->tag_bits | tag;
    }
    return 0;
}

/* Most runs are of a row or two, and a second search costs more than stepping over those. */
static uint32_t end_of_run(const Metadata *md, MdColumn column, MdRows all, uint32_t start, uint32_t value)
{
    enum { LONGEST_STEPPED_RUN = 16 };
    uint32_t end = start;
    while (end < all.count && md_cell(md, column, md_rows_at(all, end)) == value) {
        if (++end - start == LONGEST_STEPPED_RUN) /* a damaged table may only claim to be sorted */
            return MAX(end, count_below(md, column, all, value + 1));
    }
    return end;
}

MdRows md_find_all(const Metadata *md, MdColumn column, Token target)
{
    const ColumnSchema *schema = &md_column_schemas[column];
    uint32_t value = md_encode_target(schema, target);
    MdRows all = {.first = 1, .count = md->columns[column].count};
    if (value == 0 || all.count == 0)
        return (MdRows){0};
    if (UNLIKELY(md->growth)) {
        ASSERT(schema->is_key || schema->kind == CELL_ROW); /* only these are indexed */
        return growth_rows(md, column, value);
    }
    if (!schema->is_key || !(md->sorted_tables >> schema->table & 1))
        all.list = sorted_order(md, column);
    uint32_t start = count_below(md, column, all, value);
    uint32_t end = end_of_run(md, column, all, start, value);
    return (MdRows){all.list ? all.list + start : NULL, start + 1, end - start};
}

uint32_t md_find(const Metadata *md, MdColumn column, Token target)
{
    MdRows rows = md_find_all(md, column, target);
    return rows.count > 0 ? md_rows_at(rows, 0) : 0;
}

uint32_t md_enclosing_type(const Metadata *md, uint32_t type_row)
{
    uint32_t nesting = md_find(md, MD_NESTED_CLASS_NESTED, token_make(MD_TYPE_DEF, type_row));
    uint32_t enclosing = md_cell(md, MD_NESTED_CLASS_ENCLOSING, nesting);
    return enclosing <= md->row_counts[MD_TYPE_DEF] ? enclosing : 0;
}

MdRows md_properties(const Metadata *md, uint32_t type_row)
{
    uint32_t map = md_find(md, MD_PROPERTY_MAP_PARENT, token_make(MD_TYPE_DEF, type_row));
    return md_members(md, MD_PROPERTY_MAP_PROPERTIES, map);
}

MdRows md_events(const Metadata *md, uint32_t type_row)
{
    uint32_t map = md_find(md, MD_EVENT_MAP_PARENT, token_make(MD_TYPE_DEF, type_row));
    return md_members(md, MD_EVENT_MAP_EVENTS, map);
}
