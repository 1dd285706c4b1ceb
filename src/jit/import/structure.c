#include "jit/import/structure.h"

#include "base/limits.h"
#include "metadata/il_reader.h"

#include <stdlib.h>

/* In the order in which regions of equal extent nest. A fault handler counts as a finally. */
typedef enum RegionKind { REGION_METHOD, REGION_FILTER, REGION_CATCH, REGION_FINALLY, REGION_TRY } RegionKind;

typedef struct Region {
    uint32_t start;
    uint32_t end;
    RegionKind kind;
    uint32_t clause;
    struct Region *parent;
    Surroundings inside;
    uint32_t depth; /* in clauses */
} Region;

typedef struct Structure {
    const IlBody *body;
    IlScan *scan;
    Region method;
    Region *regions;
    uint32_t count;
    const Region **innermost; /* by block */
    const Region **tries;     /* by clause; clauses that protect the same code share one */
    Error *err;
} Structure;

static bool invalid(const Structure *structure, uint32_t offset, const char *problem)
{
    return error_set(structure->err, ERR_INVALID_PROGRAM, "Invalid IL at offset 0x%X: %s.", offset, problem);
}

static void add_region(Structure *structure, RegionKind kind, uint32_t clause, uint32_t start, uint32_t end)
{
    structure->regions[structure->count++] = (Region){.start = start, .end = end, .kind = kind, .clause = clause};
}

static int compare_numbers(uint32_t first, uint32_t second)
{
    return (first > second) - (first < second);
}

static int outer_first(const void *first, const void *second)
{
    const Region *a = first;
    const Region *b = second;
    if (a->start != b->start)
        return compare_numbers(a->start, b->start);
    if (a->end != b->end)
        return compare_numbers(b->end, a->end);
    return a->kind != b->kind ? compare_numbers(a->kind, b->kind) : compare_numbers(a->clause, b->clause);
}

static void list_regions(Structure *structure)
{
    for (uint32_t i = 0; i < structure->body->clause_count; i++) {
        const IlClause *clause = &structure->body->clauses[i];
        add_region(structure, REGION_TRY, i, clause->try_offset, clause->try_offset + clause->try_length);
        add_region(structure, clause->kind <= IL_CLAUSE_FILTER ? REGION_CATCH : REGION_FINALLY, i,
                   clause->handler_offset, clause->handler_offset + clause->handler_length);
        if (clause->kind == IL_CLAUSE_FILTER)
            add_region(structure, REGION_FILTER, i, clause->filter_offset, clause->handler_offset);
    }
    qsort(structure->regions, structure->count, sizeof(Region), outer_first);
}

static void describe_region(Structure *structure, Region *region)
{
    const IlClause *clause = &structure->body->clauses[region->clause];
    Surroundings around = region->parent->inside;
    region->inside = around;
    region->depth = region->parent->depth + 1;
    if (region->kind == REGION_TRY) {
        region->inside.guard = clause;
        structure->scan->clause_places[region->clause] = (ClausePlace){around, around.guard};
    } else if (region->kind == REGION_FILTER) {
        region->inside.is_in_filter = true;
    } else {
        region->inside.handler = clause;
    }
}

/* `region` repeats the try block `first`, and follows the last one that did. */
static void share_try(Structure *structure, Region *first, const Region *region)
{
    structure->scan->clause_places[region[-1].clause].next_guard = &structure->body->clauses[region->clause];
    first->depth++;
}

/* `*open` is the innermost region that holds the start of `region`, and becomes the region itself. */
static bool open_region(Structure *structure, Region *region, Region **open)
{
    Region *outer = *open;
    if (region->end <= region->start)
        return invalid(structure, region->start, "a try block, filter or handler is empty");
    if (region->end > outer->end)
        return invalid(structure, region->start, "exception clauses overlap");
    if (region->kind == REGION_TRY && outer->kind == REGION_TRY && region->start == outer->start &&
        region->end == outer->end) {
        region->parent = outer->parent;
        share_try(structure, outer, region);
    } else {
        region->parent = outer;
        *open = region;
    }
    describe_region(structure, region);
    if ((*open)->depth > CLAUSE_DEPTH_LIMIT)
        return error_set(structure->err, ERR_INVALID_PROGRAM, "More than %d exception clauses surround offset 0x%X",
                         CLAUSE_DEPTH_LIMIT, region->start);
    if (region->kind == REGION_TRY)
        structure->tries[region->clause] = *open;
    if (region->parent->kind == REGION_FILTER)
        return invalid(structure, region->start, "an exception clause lies inside a filter");
    if (region->parent->clause <= region->clause)
        return invalid(structure, region->start, "an exception clause does not come before the one around it");
    return true;
}

static bool nest_regions(Structure *structure)
{
    Region *open = &structure->method;
    Region *next = structure->regions;
    const Region *end = next + structure->count;
    for (uint32_t block = 0; block < structure->scan->block_count; block++) {
        uint32_t offset = structure->scan->blocks[block].offset;
        while (open->parent && open->end <= offset)
            open = open->parent;
        for (; next != end && next->start == offset; next++) {
            if (!open_region(structure, next, &open))
                return false;
        }
        structure->innermost[block] = open;
        structure->scan->block_surroundings[block] = open->inside;
    }
    if (next != end)
        return invalid(structure, next->start, "a try block, filter or handler is empty");
    for (const Region *region = structure->regions; region != end; region++) {
        if (region->parent != structure->tries[region->clause]->parent)
            return invalid(structure, region->start, "a handler and its try block lie in different regions");
    }
    return true;
}

static bool encloses(const Region *outer, const Region *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

/* The region from which `target` may be reached: its own, or the one around the try blocks that it starts. */
static const Region *doorstep(const Structure *structure, const Region *from, uint32_t target)
{
    const Region *region = structure->innermost[structure->scan->block_numbers[target] - 1];
    while (region->kind == REGION_TRY && region->start == target && !encloses(region, from))
        region = region->parent;
    return region;
}

static bool check_branch(const Structure *structure, const Region *from, uint32_t offset, uint32_t target)
{
    return doorstep(structure, from, target) == from ||
           invalid(structure, offset, "control passes into or out of a try block, filter or handler");
}

static bool check_leave(const Structure *structure, const Region *from, uint32_t offset, uint32_t target)
{
    const Region *goal = doorstep(structure, from, target);
    for (; from != goal; from = from->parent) {
        if (from->kind == REGION_CATCH && structure->tries[from->clause] == goal)
            return true; /* a catch handler may go back to anywhere in its own try block */
        if (from->kind != REGION_TRY && from->kind != REGION_CATCH)
            return invalid(structure, offset, "leave enters a region, or exits a filter, finally or fault handler");
    }
    return true;
}

static bool check_targets(const Structure *structure, const Region *from, uint32_t offset,
                          const IlInstruction *instruction)
{
    IlOperand operand = il_op_info(instruction->opcode)->operand;
    if (operand == OPERAND_BRANCH8 || operand == OPERAND_BRANCH32)
        return check_branch(structure, from, offset, instruction->target);
    for (uint32_t i = 0; operand == OPERAND_SWITCH && i < instruction->case_count; i++) {
        if (!check_branch(structure, from, offset, il_switch_target(structure->body->code, instruction, i)))
            return false;
    }
    return true;
}

static bool check_instruction(const Structure *structure, const Region *from, uint32_t offset,
                              const IlInstruction *instruction)
{
    switch (instruction->opcode) {
    case IL_RET:
    case IL_JMP:
        return from->kind == REGION_METHOD || invalid(structure, offset, "a return is inside a try block or handler");
    case IL_ENDFINALLY:
        return from->kind == REGION_FINALLY ||
               invalid(structure, offset, "endfinally is outside a finally or fault handler");
    case IL_ENDFILTER:
        return from->kind == REGION_FILTER || invalid(structure, offset, "endfilter is outside a filter");
    case IL_THROW:
    case IL_RETHROW:
        return true;
    case IL_LEAVE:
    case IL_LEAVE_S:
        return check_leave(structure, from, offset, instruction->target);
    case IL_BR:
    case IL_BR_S:
        return check_branch(structure, from, offset, instruction->target);
    default:
        break;
    }
    uint32_t next = instruction->next;
    bool falls_into_block = next < structure->body->code.size && structure->scan->block_numbers[next];
    return check_targets(structure, from, offset, instruction) &&
           (!falls_into_block || check_branch(structure, from, offset, next));
}

bool structure_check(Arena *arena, const IlBody *body, IlScan *scan, Error *err)
{
    Structure structure = {
        .body = body,
        .scan = scan,
        .method = {.end = (uint32_t)body->code.size, .kind = REGION_METHOD, .clause = UINT32_MAX},
        .regions = ARENA_ARRAY(arena, Region, (size_t)3 * body->clause_count),
        .innermost = ARENA_ARRAY(arena, const Region *, scan->block_count),
        .tries = ARENA_ARRAY(arena, const Region *, body->clause_count),
        .err = err,
    };
    scan->block_surroundings = ARENA_ARRAY(arena, Surroundings, scan->block_count);
    scan->clause_places = ARENA_ARRAY(arena, ClausePlace, body->clause_count);
    list_regions(&structure);
    const Region *region = &structure.method;
    if (!nest_regions(&structure) || !check_branch(&structure, region, 0, 0))
        return false;
    IlInstruction instruction;
    for (uint32_t offset = 0; il_decode(body->code, offset, &instruction); offset = instruction.next) {
        if (scan->block_numbers[offset])
            region = structure.innermost[scan->block_numbers[offset] - 1];
        if (!check_instruction(&structure, region, offset, &instruction))
            return false;
    }
    return true;
}
