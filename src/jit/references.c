#include "jit/references.h"

#include "jit/ir/build.h"

#include <stdlib.h>
#include <string.h>

enum { USER_ADDRESS_BITS = 48 };

static const struct {
    uint8_t subject;
    bool is_assumption;
} kinds[REFERENCE_KIND_COUNT] = {
#define REFERENCE(name, subject, is_assumption) {SUBJECT_##subject, is_assumption},
#include "jit/references.def"
#undef REFERENCE
};

SubjectKind reference_subject_kind(ReferenceKind kind)
{
    return kinds[kind].subject;
}

bool reference_is_assumption(ReferenceKind kind)
{
    return kinds[kind].is_assumption;
}

/* Noting */

void references_note(IrFunction *function, Reference reference)
{
    if (function->references)
        VECTOR_PUSH(function->arena, &function->references->noted, reference);
}

void references_note_type(IrFunction *function, const MethodTable *table)
{
    references_note(function, (Reference){.kind = REFERENCE_NAMED_TYPE,
                                          .size = sizeof *table,
                                          .subject = (void *)table,
                                          .address = (uintptr_t)table});
}

void references_spoil(IrFunction *function)
{
    if (function->references)
        function->references->is_spoiled = true;
}

/* Searching */

static uintptr_t start_of(const Reference *reference)
{
    return reference->size ? reference->address : 0;
}

#define RETURN_IF_ORDERED(first, second)        \
    do {                                        \
        if ((first) != (second))                \
            return (first) < (second) ? -1 : 1; \
    } while (0)

/* Those without an address come first. */
static int compare_references(const Reference *a, const Reference *b)
{
    RETURN_IF_ORDERED(start_of(a), start_of(b));
    RETURN_IF_ORDERED(a->kind, b->kind);
    RETURN_IF_ORDERED((uintptr_t)a->subject, (uintptr_t)b->subject);
    RETURN_IF_ORDERED(a->detail, b->detail);
    return 0;
}

static int compare_for_sorting(const void *a, const void *b)
{
    return compare_references(a, b);
}

static void sort_without_repeats(References *references)
{
    Reference *items = references->noted.items;
    uint32_t kept = 0;
    qsort(items, references->noted.count, sizeof *items, compare_for_sorting);
    VECTOR_EACH(reference, &references->noted) {
        if (kept == 0 || compare_references(reference, &items[kept - 1]) != 0)
            items[kept++] = *reference;
    }
    references->noted.count = kept;
}

/* The last reference whose range holds the address, or null. Others may start at the same place. */
static const Reference *find(const References *references, uint64_t address)
{
    const Reference *items = references->noted.items;
    uint32_t low = 0;
    for (uint32_t high = references->noted.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (start_of(&items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address - items[low - 1].address < items[low - 1].size ? &items[low - 1] : NULL;
}

/* Checking the IR */

static void note_number(IrFunction *function, int64_t number)
{
    if ((uint32_t)number >= SPACES_LOWEST_ADDRESS || (uint64_t)number > UINT32_MAX)
        VECTOR_PUSH(function->arena, &function->references->numbers, number);
}

static int64_t bits_of(const IrInst *constant)
{
    if (constant->type != TY_F32)
        return constant->integer;
    int32_t bits;
    memcpy(&bits, &(float){(float)constant->real}, sizeof bits);
    return bits;
}

/* The most that the back end may add to an input of the instruction, to make one displacement of them. */
static int64_t displacement_of(const IrInst *inst)
{
    const IrInst *last = inst->inputs[inst->input_count - 1];
    bool is_sum = inst->op == IR_ADD || inst->op == IR_SUB;
    if (!ir_is_constant(last) || !(is_sum || inst->scale))
        return inst->offset;
    uint64_t scale = inst->op == IR_SUB ? UINT64_MAX : MAX(inst->scale, 1u);
    return (int64_t)((uint64_t)last->integer * scale + (uint64_t)inst->offset);
}

static void check_inputs(IrFunction *function, const IrInst *inst)
{
    References *references = function->references;
    int64_t displacement = displacement_of(inst);
    if (displacement == 0)
        return;
    note_number(function, displacement);
    for (uint32_t i = ir_base_position(inst); i < inst->input_count; i++) {
        uint64_t address = (uint64_t)inst->inputs[i]->integer;
        if (inst->inputs[i]->op == IR_POINTER && address <= INT32_MAX &&
            find(references, address) != find(references, address + (uint64_t)displacement))
            references->is_spoiled = true;
    }
}

static void check_function(IrFunction *function)
{
    References *references = function->references;
    references_note(function, (Reference){.kind = REFERENCE_HELPERS,
                                          .size = HELPER_COUNT * sizeof *helper_table,
                                          .address = (uintptr_t)helper_table});
    sort_without_repeats(references);
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            if (inst->op == IR_POINTER)
                references->is_spoiled |= !find(references, (uint64_t)inst->integer);
            else if (inst->op == IR_CONST)
                note_number(function, bits_of(inst));
            else if (inst->input_count)
                check_inputs(function, inst);
        }
    }
    VECTOR_EACH(number, &references->numbers)
        references->is_spoiled |= find(references, (uint64_t)*number) || find(references, (uint32_t)*number);
}

void references_lower_pointers(IrFunction *function)
{
    if (function->references && !function->references->is_spoiled)
        check_function(function);
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            if (inst->op == IR_POINTER)
                inst->op = IR_CONST;
}

/* Matching the code */

static bool is_plain_number(const References *references, uint64_t value, WideField field)
{
    VECTOR_EACH(number, &references->numbers) {
        if ((field.is_long ? (uint64_t)*number : (uint32_t)*number) == value)
            return true;
    }
    return false;
}

/* The back end's own constants are masks and floats, which are no addresses of ours. */
static bool may_be_address(uint64_t value)
{
    return value > UINT32_MAX ? value >> USER_ADDRESS_BITS == 0 : space_is_in_use((uintptr_t)value);
}

static bool find_relocations(const IrFunction *function, const Code *code, Relocation *relocations, uint32_t *count)
{
    const References *references = function->references;
    VECTOR_EACH(field, &references->fields) {
        uint64_t value = wide_field_read(code->start, *field);
        const Reference *reference = find(references, value);
        if (reference)
            relocations[(*count)++] = (Relocation){*field, (uint32_t)(reference - references->noted.items)};
        else if (may_be_address(value) && !is_plain_number(references, value, *field))
            return false;
    }
    return true;
}

/* Keeps the references that the code uses, with all that ask something of the same thing, and those without address. */
static uint32_t drop_unused(const IrFunction *function, Relocation *relocations, uint32_t relocation_count)
{
    Reference *items = function->references->noted.items;
    uint32_t count = function->references->noted.count;
    bool *is_used = ARENA_ARRAY(function->arena, bool, count + 1);
    uint32_t *numbers = ARENA_ARRAY(function->arena, uint32_t, count);
    for (uint32_t i = 0; i < relocation_count; i++)
        is_used[relocations[i].reference] = true;
    for (uint32_t i = count; i-- > 0;)
        is_used[i] |= !items[i].size || (is_used[i + 1] && items[i].address == items[i + 1].address);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = kept;
        items[kept] = items[i];
        kept += is_used[i];
    }
    for (uint32_t i = 0; i < relocation_count; i++)
        relocations[i].reference = numbers[relocations[i].reference];
    return kept;
}

bool references_link(const IrFunction *function, const Code *code, Linkage *linkage)
{
    const References *references = function->references;
    if (!references || references->is_spoiled)
        return false;
    Relocation *relocations = ARENA_ARRAY(function->arena, Relocation, references->fields.count);
    uint32_t count = 0;
    if (!find_relocations(function, code, relocations, &count))
        return false;
    *linkage = (Linkage){drop_unused(function, relocations, count), count, references->noted.items, relocations};
    return true;
}
