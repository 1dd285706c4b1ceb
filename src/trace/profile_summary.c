#include "trace/profile_writers.h"

#include <stdlib.h>

enum { ROWS = 12, WIDEST_NAME = 110 };

typedef struct Row {
    const TreeFrame *frame;
    uint64_t own;
    uint64_t total;
    uint32_t last_counted; /* the node, so that recursion counts once */
} Row;

static Row *weigh_frames(Arena *arena, const CallTree *tree)
{
    Row *rows = ARENA_ARRAY(arena, Row, tree->frames.count);
    VECTOR_EACH(frame, &tree->frames)
        rows[(*frame)->index].frame = *frame;
    VECTOR_EACH(leaf, &tree->nodes) {
        uint64_t weight = (*leaf)->weight;
        if (weight == 0)
            continue;
        rows[(*leaf)->frame].own += weight;
        for (const TreeNode *node = *leaf; node->index != 0; node = tree->nodes.items[node->parent]) {
            Row *row = &rows[node->frame];
            row->total += row->last_counted == (*leaf)->index ? 0 : weight;
            row->last_counted = (*leaf)->index;
        }
    }
    return rows;
}

static int heavier_first(uint64_t first, uint64_t second)
{
    return (first < second) - (first > second);
}

static int by_own(const void *first, const void *second)
{
    return heavier_first(((const Row *)first)->own, ((const Row *)second)->own);
}

static int by_total(const void *first, const void *second)
{
    return heavier_first(((const Row *)first)->total, ((const Row *)second)->total);
}

static void write_row(FILE *file, const CallTree *tree, const Row *row)
{
    double percent = 100.0 / (double)tree->total;
    fprintf(file, "%6.1f%% %6.1f%%  ", (double)row->own * percent, (double)row->total * percent);
    /* A name must not drive the terminal. */
    const char *c = row->frame->name;
    for (; *c && (c < row->frame->name + WIDEST_NAME || (*c & 0xC0) == 0x80); c++)
        fputc((uint8_t)*c < ' ' ? '?' : *c, file);
    fputs(*c ? "..." : "", file);
    const LineWeight *hottest = NULL;
    VECTOR_EACH(line, &row->frame->lines)
        hottest = !hottest || line->weight > hottest->weight ? line : hottest;
    if (hottest)
        fprintf(file, "  (%s)", hottest->place);
    fputc('\n', file);
}

void write_summary(FILE *file, const CallTree *tree)
{
    if (tree->total == 0)
        return;
    Arena arena = arena_open();
    Row *rows = weigh_frames(&arena, tree);
    uint32_t count = MIN(tree->frames.count, (uint32_t)ROWS);
    qsort(rows, tree->frames.count, sizeof *rows, by_own);
    fputs("\n   self   total  by self, with the hottest line\n", file);
    for (uint32_t i = 0; i < count && rows[i].own; i++)
        write_row(file, tree, &rows[i]);
    qsort(rows, tree->frames.count, sizeof *rows, by_total);
    fputs("\n   self   total  by total\n", file);
    for (uint32_t i = 0; i < count; i++)
        write_row(file, tree, &rows[i]);
    arena_close(&arena);
}
