#include "trace/events/heap_dump.h"

#include "base/map.h"
#include "gc/census.h"
#include "gc/gc.h"
#include "trace/events/builtin_events.h"
#include "types/names.h"
#include "vm/thread.h"

enum { BULK_BYTES = 32 * 1024, MOST_NAME_BYTES = 8 * 1024, TYPE_FLAG_FINALIZABLE = 0x2, TYPE_FLAG_ARRAY = 0x8 };

/* The list of one bulk event, which is written whenever it has grown large. */
typedef struct Bulk {
    BuiltinEvent event;
    uint32_t index;
    uint32_t count;
    Wire items;
} Bulk;

typedef struct Dump {
    Census census;
    Session *session;
    Arena arena;
    Map seen; /* objects and types */
    VECTOR(const Object *) pending;
    Bulk types;
    Bulk roots;
    Bulk dependents;
    Bulk nodes;
    Bulk edges; /* those of all nodes, in the order of the nodes */
} Dump;

static _Thread_local Session *due_session;

static void flush(Dump *dump, Bulk *bulk)
{
    if (bulk->count == 0)
        return;
    Arena scratch = arena_open();
    Wire payload = {.arena = &scratch};
    builtin_encode(&payload, bulk->event,
                   bulk == &dump->types ? FIELDS(bulk->count) : FIELDS(bulk->index, bulk->count));
    wire_add_bytes(&payload, bulk->items.data, bulk->items.length);
    session_write_vital(dump->session, &builtin_events[bulk->event], wire_contents(&payload));
    arena_close(&scratch);
    bulk->index++;
    bulk->count = 0;
    bulk->items.length = 0;
}

static Wire *new_item(Dump *dump, Bulk *bulk)
{
    if (bulk->items.length >= BULK_BYTES)
        flush(dump, bulk);
    bulk->count++;
    return &bulk->items;
}

static bool is_new(Dump *dump, const void *address)
{
    if (map_get(&dump->seen, (uintptr_t)address))
        return false;
    map_put(&dump->arena, &dump->seen, (uintptr_t)address, (void *)address);
    return true;
}

static void reach(Dump *dump, Wire *item, const Object *object)
{
    wire_add_number(item, field_pointer(object), 8);
    if (is_new(dump, object))
        VECTOR_PUSH(&dump->arena, &dump->pending, object);
}

static void add_root(Census *census, RootKind kind, const Object *object)
{
    static const uint8_t reported_kinds[] = {
        [ROOT_STACK] = 0, [ROOT_FINALIZER] = 1, [ROOT_HANDLE] = 2, [ROOT_PINNING_HANDLE] = 2, [ROOT_STATIC] = 3};
    Dump *dump = (Dump *)census;
    Wire *item = new_item(dump, &dump->roots);
    reach(dump, item, object);
    wire_add_number(item, reported_kinds[kind], 1);
    wire_add_number(item, kind == ROOT_PINNING_HANDLE, 4);
    wire_add_number(item, 0, 8); /* the root's own address */
}

static void add_dependent(Census *census, const Object *primary, const Object *dependent)
{
    Dump *dump = (Dump *)census;
    Wire *item = new_item(dump, &dump->dependents);
    reach(dump, item, primary);
    reach(dump, item, dependent);
    wire_add_number(item, 0, 8); /* the handle's own address */
}

static void add_type(Dump *dump, const Type *type)
{
    Wire *item = new_item(dump, &dump->types);
    unsigned flags = (type_is_array(type) ? TYPE_FLAG_ARRAY : 0) |
                     (type->table.flags & TABLE_HAS_FINALIZER ? TYPE_FLAG_FINALIZABLE : 0);
    wire_add_number(item, field_pointer(type), 8);
    wire_add_number(item, field_pointer(type->module), 8);
    wire_add_number(item, type->token, 4);
    wire_add_number(item, flags, 4);
    wire_add_number(item, type->element, 1);
    wire_add_string(item, arena_format(&dump->arena, "%.*s", MOST_NAME_BYTES, names_type(&dump->arena, type)));
    wire_add_number(item, 0, 4); /* type arguments, which the name already has */
}

static uint64_t add_edges(Dump *dump, const uint8_t *data, const SlotMap *map)
{
    uint64_t count = 0;
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        Object *const *slots = (Object *const *)(data + run->offset);
        for (uint32_t index = 0; index < run->count; index++) {
            if (!slots[index])
                continue;
            Wire *item = new_item(dump, &dump->edges);
            reach(dump, item, slots[index]);
            wire_add_number(item, 0, 4); /* the field, which readers ignore */
            count++;
        }
    }
    return count;
}

static void add_node(Dump *dump, const Object *object)
{
    const MethodTable *table = object_table(object);
    if (is_new(dump, table))
        add_type(dump, type_of(object));
    uint64_t edge_count = 0;
    if (table->references && table->flags & TABLE_HAS_ELEMENTS) {
        const Array *array = (const Array *)object;
        size_t stride = table->flags & TABLE_ELEMENT_SIZE_MASK;
        for (size_t index = 0; index < array->length; index++)
            edge_count += add_edges(dump, array_data(array) + index * stride, table->references);
    } else if (table->references) {
        edge_count = add_edges(dump, object_data(object), table->references);
    }
    Wire *item = new_item(dump, &dump->nodes);
    wire_add_number(item, field_pointer(object), 8);
    wire_add_number(item, object_size(object), 8);
    wire_add_number(item, field_pointer(table), 8);
    wire_add_number(item, edge_count, 8);
}

void heap_dump_write_if_due(void)
{
    if (!due_session)
        return;
    Dump dump = {
        .census = {add_root, add_dependent},
        .session = due_session,
        .arena = arena_open(),
        .types = {EVENT_BULK_TYPES, .items.arena = &dump.arena},
        .roots = {EVENT_BULK_ROOTS, .items.arena = &dump.arena},
        .dependents = {EVENT_BULK_DEPENDENTS, .items.arena = &dump.arena},
        .nodes = {EVENT_BULK_NODES, .items.arena = &dump.arena},
        .edges = {EVENT_BULK_EDGES, .items.arena = &dump.arena},
    };
    gc_take_census(&dump.census);
    while (dump.pending.count > 0)
        add_node(&dump, VECTOR_POP(&dump.pending));
    Bulk *bulks[] = {&dump.types, &dump.roots, &dump.dependents, &dump.nodes, &dump.edges};
    for (size_t index = 0; index < COUNT_OF(bulks); index++)
        flush(&dump, bulks[index]);
    arena_close(&dump.arena);
}

void heap_dump_serve(Session *session)
{
    const Subscription *subscription = subscriptions_find(&session->settings.subscriptions, RUNTIME_PROVIDER_NAME);
    if (!subscription || !(subscription->keywords & KEYWORD_HEAP_COLLECT))
        return;
    Thread *self = thread_attach();
    thread_enter_managed(self);
    due_session = subscription->keywords & KEYWORD_HEAP_DUMP ? session : NULL;
    gc_collect(&self->mutator, GC_COLLECT_ALL);
    due_session = NULL;
    thread_enter_native(self);
}
