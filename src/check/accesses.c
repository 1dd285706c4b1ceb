/* Holes that are plain from one operation and the object that it works on. */
#include "check/hooks.h"
#include "check/report.h"

#include "gc/gc.h"
#include "gc/watch.h"
#include "metadata/bytes.h"
#include "types/field.h"

void accesses_move_byref(const uint8_t *from, const uint8_t *to)
{
    const Object *object = from != to && gc_contains(from) ? gc_object_at(from - 1) : NULL;
    if (!object)
        return;
    const uint8_t *start = (const uint8_t *)object;
    const uint8_t *end = start + object_size(object);
    if (to > start && to <= end)
        return;
    report_begin("a byref was moved outside its object");
    report_line("object", "%s, of %zu bytes", report_type_name(type_of(object)), object_size(object));
    if (to > end)
        report_line("byref", "%zu bytes past its end", (size_t)(to - end));
    else
        report_line("byref", "%zu bytes before its start", (size_t)(start - to));
    report_site("made in", site_current());
    report_end("The collector finds a byref's object by its address, so it will not update this one, even\n"
               "if it is never read. Keep every intermediate `ref` inside the object, or just past its\n"
               "last element: work out the whole offset as a number first, and add it once.");
}

/* Null unless a field of a class starts there. */
static const Field *find_field(const Object *object, const uint8_t *slot)
{
    for (const Type *type = type_of(object); type; type = type_parent(type)) {
        for (uint32_t index = 0; index < type->instance_field_count; index++) {
            if (object_data(object) + type->instance_fields[index]->offset == slot)
                return type->instance_fields[index];
        }
    }
    return NULL;
}

/* Clearing a reference, or writing what it holds already, needs no barrier. */
static void check_word(const Object *object, const uint8_t *slot, uint64_t value)
{
    if (value == 0 || !gc_is_reference_slot(object, slot) || value == load_u64(slot))
        return;
    report_begin("a reference was stored as an integer");
    report_line("object", "%s", report_type_name(type_of(object)));
    const Field *field = find_field(object, slot);
    if (field)
        report_line("field", "%s", field->name);
    const Object *target = gc_object_at((const void *)value);
    if (target)
        report_line("value", "the address of a %s", report_type_name(type_of(target)));
    report_site("stored in", site_current());
    report_end("This skips the write barrier, so the collector may free or move the target without\n"
               "seeing the reference. Store it with its own type: assign the field, or write through a\n"
               "`ref T` or `T*`. Copy memory that holds references with Span<T>.CopyTo or Array.Copy.");
}

void accesses_store_integer(const uint8_t *address, uint64_t value)
{
    const Object *object = gc_contains(address) ? gc_object_at(address) : NULL;
    if (object)
        check_word(object, address - (uintptr_t)address % sizeof(Object *), value);
}

void accesses_copy_bytes(const uint8_t *to, const uint8_t *from, size_t size)
{
    const Object *object = gc_contains(to) ? gc_object_at(to) : NULL;
    if (!object || !object_table(object)->references || !from)
        return;
    size = MIN(size, (size_t)((const uint8_t *)object + object_size(object) - to));
    size_t first = align_up((uintptr_t)to, sizeof(Object *)) - (uintptr_t)to;
    for (size_t offset = first; offset + sizeof(Object *) <= size; offset += sizeof(Object *))
        check_word(object, to + offset, load_u64(from + offset));
}
