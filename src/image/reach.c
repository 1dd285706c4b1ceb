#include "image/reach.h"

#include "types/dispatch.h"
#include "types/resolve.h"
#include "vm/compile.h"
#include "vm/exceptions.h"

/* Generic code can name ever larger types on paths that it takes only a few times. */
enum { MOST_NESTING = 7 };
/* The distance of a framework method that has run, whose callees have run too if they matter. */
enum { FAR = 1000 };

typedef struct Target {
    Method *method;
    uint32_t distance;
} Target;

/* A class or interface: the allocated types that are one, and its methods that are called virtually. */
typedef struct Base {
    VECTOR(Type *) instances;
    VECTOR(Target) calls;
} Base;

typedef struct Reach {
    Arena *arena;
    const ReachPolicy *policy;
    VECTOR(Target) queue;
    Map queued;
    Map bases;
    Map seen; /* allocated types, and methods that are called virtually */
    Error err;
} Reach;

typedef struct Makeup {
    uint32_t nesting;
    bool has_own_part;
} Makeup;

static void add_parts(const Reach *reach, Type *const *types, uint32_t count, uint32_t nesting, Makeup *makeup)
{
    for (uint32_t i = 0; i < count && makeup->nesting <= MOST_NESTING; i++) {
        const Type *type = types[i];
        makeup->nesting = MAX(makeup->nesting, nesting);
        makeup->has_own_part |= reach->policy->is_own(type->module);
        if (type->target && !type->is_value_type)
            add_parts(reach, &type->target, 1, nesting + 1, makeup);
        else
            add_parts(reach, type->arguments, type->argument_count, nesting + 1, makeup);
    }
}

static Makeup makeup_of(const Reach *reach, const Method *method)
{
    Makeup makeup = {0};
    add_parts(reach, &method->owner, 1, 0, &makeup);
    add_parts(reach, method->arguments, method->argument_count, 1, &makeup);
    return makeup;
}

static bool is_new(Reach *reach, Map *set, void *item)
{
    if (map_get(set, (uintptr_t)item))
        return false;
    map_put(reach->arena, set, (uintptr_t)item, item);
    return true;
}

static void enqueue(Reach *reach, Target target)
{
    if (is_new(reach, &reach->queued, target.method))
        VECTOR_PUSH(reach->arena, &reach->queue, target);
}

static void want(Reach *reach, Method *method, uint32_t distance)
{
    exception_forget(&reach->err);
    if (!method || method->is_open || method->kind == METHOD_KIND_SYNTHETIC || method_is_abstract(method) ||
        map_get(&reach->queued, (uintptr_t)method))
        return;
    Makeup makeup = makeup_of(reach, method);
    Target target = {method, makeup.has_own_part ? 0 : distance};
    if (makeup.nesting <= MOST_NESTING && reach->policy->wants(method, target.distance))
        enqueue(reach, target);
}

/* Virtual calls */

static Base *base_of(Reach *reach, Type *type)
{
    Base *base = map_get(&reach->bases, (uintptr_t)type);
    if (!base) {
        base = ARENA_NEW(reach->arena, Base);
        map_put(reach->arena, &reach->bases, (uintptr_t)type, base);
    }
    return base;
}

static void add_instance(Reach *reach, Type *base_type, Type *type)
{
    Base *base = base_of(reach, base_type);
    VECTOR_PUSH(reach->arena, &base->instances, type);
    VECTOR_EACH(call, &base->calls)
        want(reach, dispatch_resolve(type, call->method, &reach->err), call->distance);
}

static void note_allocation(Reach *reach, Type *type)
{
    if (!is_new(reach, &reach->seen, type))
        return;
    for (Type *ancestor = type; ancestor; ancestor = type_parent(ancestor))
        add_instance(reach, ancestor, type);
    for (uint32_t i = 0; i < type->interface_count; i++)
        add_instance(reach, type->interfaces[i], type);
}

static void note_virtual_call(Reach *reach, Target call)
{
    if (!is_new(reach, &reach->seen, call.method))
        return;
    Base *base = base_of(reach, call.method->owner);
    VECTOR_PUSH(reach->arena, &base->calls, call);
    VECTOR_EACH(instance, &base->instances)
        want(reach, dispatch_resolve(*instance, call.method, &reach->err), call.distance);
}

/* Following */

static void follow(Reach *reach, const Reference *reference, uint32_t distance)
{
    switch (reference->kind) {
    case REFERENCE_CELL:
    case REFERENCE_NATIVE_ENTRY:
        want(reach, reference->subject, distance);
        break;
    case REFERENCE_VIRTUAL_CALL:
    case REFERENCE_DISPATCH_CELL:
        note_virtual_call(reach, (Target){reference->subject, distance});
        break;
    case REFERENCE_NEW_TYPE:
        note_allocation(reach, reference->subject);
        break;
    case REFERENCE_TYPE_STATE:
        want(reach, type_class_constructor(reference->subject), distance);
        break;
    default:
        break;
    }
}

static void compile_target(Reach *reach, Target target)
{
    Arena scratch = arena_open();
    Linkage linkage = compile_ahead(&scratch, target.method);
    for (uint32_t i = 0; i < linkage.reference_count; i++)
        follow(reach, &linkage.references[i], target.distance + 1);
    arena_close(&scratch);
}

static void want_module(Reach *reach, Module *module)
{
    for (uint32_t row = 1; md_has_token(&module->md, token_make(MD_METHOD_DEF, row)); row++)
        want(reach, resolve_method_in(module, token_make(MD_METHOD_DEF, row), NULL, &reach->err), 0);
}

static Pieces drop_bettered(Reach *reach, Pieces pieces)
{
    Map provisional = {0};
    VECTOR_EACH(piece, &pieces) {
        if (piece->grade == GRADE_PROVISIONAL)
            is_new(reach, &provisional, piece->code->method);
    }
    uint32_t kept = 0;
    VECTOR_EACH(piece, &pieces) {
        if (piece->grade >= GRADE_PROVISIONAL || !map_get(&provisional, (uintptr_t)piece->code->method))
            pieces.items[kept++] = *piece;
    }
    pieces.count = kept;
    return pieces;
}

Pieces reach_compile(Arena *arena, const ReachPolicy *policy, Module *const *modules, uint32_t module_count)
{
    Reach reach = {.arena = arena, .policy = policy};
    Pieces trained = pieces_copy(arena);
    VECTOR_EACH(piece, &trained)
        enqueue(&reach, (Target){piece->code->method, makeup_of(&reach, piece->code->method).has_own_part ? 0 : FAR});
    for (uint32_t i = 0; i < module_count; i++)
        want_module(&reach, modules[i]);
    for (uint32_t done = 0; done < reach.queue.count; done++) {
        compile_target(&reach, reach.queue.items[done]);
        policy->show_progress(done + 1, reach.queue.count);
    }
    return drop_bettered(&reach, pieces_copy(arena));
}
