#include "vm/retention.h"

#include "gc/holders.h"
#include "gc/watch.h"
#include "types/names.h"
#include "vm/delegates.h"
#include "vm/exceptions.h"
#include "vm/retention_names.h"
#include "vm/safepoint.h"
#include "vm/thread_roots.h"

typedef enum EdgeKind {
    EDGE_THREAD,
    EDGE_STATIC,
    EDGE_HANDLE,
    EDGE_IMMORTAL,
    EDGE_PIN,       /* to the key of a loader that is not being unloaded */
    EDGE_MEMBER,    /* a field or an element */
    EDGE_TYPE,      /* from an object to the key of its type's loader */
    EDGE_DEPENDENT, /* from the target of a dependent handle */
    EDGE_KEPT,      /* from one key to another */
} EdgeKind;

typedef struct Edge {
    EdgeKind kind;
    const void *slot;
    const Object *target;
    /* The edge that reached the holder, or null for a root. Before the holder is reached: its next hidden edge. */
    const struct Edge *link;
} Edge;

typedef struct Search {
    HolderVisitor holders;
    Arena arena;
    Map reached; /* by object: the edge that first led to it */
    Map hidden;  /* by holder: the edges that are not in its fields */
    Map loaders; /* by key */
    VECTOR(const Edge *) queue;
} Search;

/* Searching */

static void follow(Search *search, Edge edge)
{
    if (!edge.target || map_get(&search->reached, (uintptr_t)edge.target))
        return;
    Edge *kept = arena_copy(&search->arena, &edge, sizeof edge);
    map_put(&search->arena, &search->reached, (uintptr_t)edge.target, kept);
    VECTOR_PUSH(&search->arena, &search->queue, kept);
}

static void add_hidden(Search *search, const Object *holder, Edge edge)
{
    edge.link = map_get(&search->hidden, (uintptr_t)holder);
    map_put(&search->arena, &search->hidden, (uintptr_t)holder, arena_copy(&search->arena, &edge, sizeof edge));
}

static void add_holder(HolderVisitor *visitor, HolderKind kind, Object *const *slot, const Object *owner)
{
    static const EdgeKind edge_kinds[] = {[HOLDER_STATIC] = EDGE_STATIC,
                                          [HOLDER_HANDLE] = EDGE_HANDLE,
                                          [HOLDER_IMMORTAL] = EDGE_IMMORTAL,
                                          [HOLDER_DEPENDENT] = EDGE_DEPENDENT};
    Edge edge = {edge_kinds[kind], slot, *slot, NULL};
    if (owner)
        add_hidden((Search *)visitor, owner, edge);
    else
        follow((Search *)visitor, edge);
}

static const Object *key_of_memory(const void *address)
{
    const Lifetime *owner = lifetime_at(address);
    for (const Lifetime *lifetime = lifetimes.living; lifetime && !owner; lifetime = lifetime->next) {
        for (const LifetimeLink *link = lifetime->links; link; link = link->next) {
            if ((uintptr_t)address - (uintptr_t)link->memory.data < link->memory.size)
                owner = lifetime;
        }
    }
    return owner ? owner->key : NULL;
}

static void add_thread_root(void *search, void **slot, SlotKind kind)
{
    const Object *target = *slot;
    if (kind != SLOT_REFERENCE && kind != SLOT_PINNED_REFERENCE)
        target = gc_contains(*slot) ? gc_object_at(*slot) : key_of_memory(*slot);
    follow(search, (Edge){EDGE_THREAD, slot, target, NULL});
}

/* The loader in question may be pinned for a moment by the compiler, which is no explanation. */
static void add_lifetimes(Search *search, const Object *goal)
{
    for (Lifetime *lifetime = lifetimes.living; lifetime; lifetime = lifetime->next) {
        map_put(&search->arena, &search->loaders, (uintptr_t)lifetime->key, lifetime);
        if (lifetime->pins > 0 && lifetime->key != goal)
            follow(search, (Edge){EDGE_PIN, NULL, lifetime->key, NULL});
        for (const LifetimeLink *link = lifetime->links; link; link = link->next) {
            if (link->kept)
                add_hidden(search, lifetime->key, (Edge){EDGE_KEPT, NULL, link->kept->key, NULL});
        }
    }
}

static void follow_slots(Search *search, const Edge *from, const uint8_t *data, const SlotMap *map)
{
    for (const SlotRun *run = map->runs; run < map->runs + map->run_count; run++) {
        Object *const *slots = (Object *const *)(data + run->offset);
        for (uint32_t index = 0; index < run->count; index++)
            follow(search, (Edge){EDGE_MEMBER, &slots[index], slots[index], from});
    }
}

static void expand(Search *search, const Edge *from)
{
    const MethodTable *table = object_table(from->target);
    const Lifetime *lifetime = lifetime_at(table);
    if (lifetime)
        follow(search, (Edge){EDGE_TYPE, NULL, lifetime->key, from});
    if (table->references && table->flags & TABLE_HAS_ELEMENTS) {
        const Array *array = (const Array *)from->target;
        size_t stride = table->flags & TABLE_ELEMENT_SIZE_MASK;
        for (size_t index = 0; index < array->length; index++)
            follow_slots(search, from, array_data(array) + index * stride, table->references);
    } else if (table->references) {
        follow_slots(search, from, object_data(from->target), table->references);
    }
    for (const Edge *edge = map_get(&search->hidden, (uintptr_t)from->target); edge; edge = edge->link)
        follow(search, (Edge){edge->kind, edge->slot, edge->target, from});
}

/* Breadth first. Returns the last edge of the path. */
static const Edge *find_path(Search *search, const Object *goal)
{
    gc_visit_holders(&search->holders);
    thread_gc_callbacks()->visit_thread_roots(add_thread_root, search);
    add_lifetimes(search, goal);
    for (uint32_t next = 0; next < search->queue.count && !map_get(&search->reached, (uintptr_t)goal); next++)
        expand(search, search->queue.items[next]);
    return map_get(&search->reached, (uintptr_t)goal);
}

/* Describing */

typedef struct Step {
    const char *edge;
    const char *target;
    Handle delegate; /* the target, if it is one; its method can be named only once the world runs */
} Step;

typedef VECTOR(Step) Steps;

static const char *name_edge(Search *search, Arena *arena, const Edge *edge)
{
    static const char *const general_names[] = {
        [EDGE_STATIC] = "a static field", [EDGE_HANDLE] = "a handle (a GCHandle, a claret_object or the runtime's own)",
        [EDGE_IMMORTAL] = "the runtime",  [EDGE_PIN] = "a context that has not been unloaded",
        [EDGE_TYPE] = "its type",         [EDGE_DEPENDENT] = "a value attached to it",
        [EDGE_KEPT] = "its use of types",
    };
    if (edge->kind == EDGE_THREAD)
        return retention_name_thread_root(arena, edge->slot);
    if (edge->kind == EDGE_MEMBER)
        return retention_name_member(arena, edge->link->target, edge->slot);
    const char *name = edge->kind == EDGE_STATIC ? retention_name_static(&search->arena, edge->slot) : NULL;
    return name ? arena_string(arena, name) : general_names[edge->kind];
}

/* Last step first. */
static Steps list_steps(Thread *self, Search *search, Arena *arena, const Edge *last)
{
    Steps steps = {0};
    for (const Edge *edge = last; edge; edge = edge->link) {
        const Loader *loader = map_get(&search->loaders, (uintptr_t)edge->target);
        const Type *type = type_of(edge->target);
        Step step = {
            .edge = name_edge(search, arena, edge),
            .target =
                loader ? arena_format(arena, "[%s]", retention_name_loader(arena, loader)) : names_type(arena, type),
            .delegate = type->is_delegate && steps.count < ROOT_LIMIT / 2 ? gc_root(self, edge->target) : NULL,
        };
        VECTOR_PUSH(arena, &steps, step);
    }
    return steps;
}

static MAY_GC void add_delegate_method(Thread *self, Text *text, Handle delegate)
{
    Error err;
    error_clear(&err);
    const Method *method = delegate_method(handle_get(delegate), &err);
    if (!method)
        exception_discard(self, &err);
    else if (!method->owner->is_delegate)
        text_format(text, " for %s", names_method(text->arena, method));
}

static MAY_GC const char *describe(Thread *self, Arena *arena, const Steps *steps)
{
    Text text = {.arena = arena};
    text_format(&text, "%s cannot be unloaded while this path leads to it:", steps->items[0].target);
    for (uint32_t index = steps->count; index-- > 0;) {
        const Step *step = &steps->items[index];
        text_format(&text, "\n  %s -> %s", step->edge, step->target);
        if (step->delegate)
            add_delegate_method(self, &text, step->delegate);
    }
    return text_string(&text);
}

const char *retention_explain(Thread *self, GcHandle key, Arena *arena)
{
    Search search = {.holders = {add_holder}, .arena = arena_open()};
    GcScope scope = gc_scope_open(self);
    safepoint_stop_world(self);
    const Object *goal = gc_handle_get(key);
    Steps steps = list_steps(self, &search, arena, goal ? find_path(&search, goal) : NULL);
    safepoint_resume_world(self);
    arena_close(&search.arena);
    const char *text = steps.count ? describe(self, arena, &steps) : NULL;
    gc_scope_close(self, scope);
    return text;
}
