#include "trace/events/rundown.h"

#include "trace/events/builtin_events.h"
#include "trace/events/stacks.h"
#include "types/binder.h"
#include "types/names.h"
#include "vm/code_heap.h"
#include "vm/safepoint.h"
#include "vm/stack_walk.h"

enum { METHOD_FLAG_DYNAMIC = 0x1, METHOD_FLAG_GENERIC = 0x2, METHOD_FLAG_COMPILED = 0x8, METHOD_TIER_SHIFT = 7 };
enum { REPORTED_BASELINE = 3, REPORTED_OPTIMIZED = 4, REPORTED_REPLACEMENT = 5 };
enum { MODULE_FLAG_DYNAMIC = 0x4, MODULE_FLAG_MANIFEST = 0x8 };
enum { ASSEMBLY_FLAG_DYNAMIC = 0x2, ASSEMBLY_FLAG_COLLECTIBLE = 0x8, ONLY_DOMAIN = 1 };

typedef struct Rundown {
    Session *session;
    Arena arena;
    Map inlined; /* the methods whose stand-ins have been described */
} Rundown;

/* Readers show what follows the first parenthesis. Resolving a signature might collect, so it is not done here. */
static const char *describe_signature(Arena *arena, const Method *method)
{
    const Signature *signature = method->signature;
    if (!signature)
        return "(...)";
    Text text = {.arena = arena};
    names_add_type(&text, signature->return_type, NAME_FORMAT_NAMESPACE);
    text_add(&text, "  (");
    for (uint32_t index = 0; index < signature->parameter_count; index++) {
        text_add(&text, index ? "," : "");
        names_add_type(&text, signature->parameters[index], NAME_FORMAT_NAMESPACE);
    }
    text_add_char(&text, ')');
    return text_string(&text);
}

static const char *describe_name(Arena *arena, const Method *method)
{
    Text name = {.arena = arena};
    text_add(&name, method->name);
    if (method->argument_count > 0)
        names_add_arguments(&name, method->arguments, method->argument_count, NAME_FORMAT_NAMESPACE);
    return text_string(&name);
}

static void write_method(Session *session, const Method *method, Bytes range, unsigned tier)
{
    Arena scratch = arena_open();
    const char *name = describe_name(&scratch, method);
    const char *owner = names_type(&scratch, method->owner);
    const char *signature = describe_signature(&scratch, method);
    unsigned flags = METHOD_FLAG_COMPILED | tier << METHOD_TIER_SHIFT | (method->token ? 0 : METHOD_FLAG_DYNAMIC) |
                     (method->argument_count || method->owner->argument_count ? METHOD_FLAG_GENERIC : 0);
    builtin_write_to(session, session ? EVENT_RUNDOWN_METHOD : EVENT_METHOD_LOAD,
                     FIELDS(field_pointer(method), field_pointer(method->module), field_pointer(range.data), range.size,
                            method->token, flags, field_pointer(owner), field_pointer(name), field_pointer(signature),
                            0));
    arena_close(&scratch);
}

static void write_code(Session *session, const Code *code)
{
    unsigned tier = code->tier == TIER_BASELINE ? REPORTED_BASELINE : REPORTED_OPTIMIZED;
    write_method(session, code->method, (Bytes){code->start, code->size},
                 code->is_replacement ? REPORTED_REPLACEMENT : tier);
}

static void write_assembly(Session *session, const Assembly *assembly)
{
    Arena scratch = arena_open();
    const char *name = assembly_display_name(&scratch, assembly);
    const char *path = assembly->path ? assembly->path : assembly->name.name;
    unsigned module_flags = MODULE_FLAG_MANIFEST | (assembly->is_dynamic ? MODULE_FLAG_DYNAMIC : 0);
    unsigned flags = (assembly->is_dynamic ? ASSEMBLY_FLAG_DYNAMIC : 0) |
                     (loader_is_collectible(assembly->loader) ? ASSEMBLY_FLAG_COLLECTIBLE : 0);
    builtin_write_to(session, session ? EVENT_RUNDOWN_ASSEMBLY : EVENT_ASSEMBLY_LOAD,
                     FIELDS(field_pointer(assembly), ONLY_DOMAIN, 0, flags, field_pointer(name)));
    builtin_write_to(session, session ? EVENT_RUNDOWN_MODULE : EVENT_MODULE_LOAD,
                     FIELDS(field_pointer(assembly->module), field_pointer(assembly), module_flags, 0,
                            field_pointer(path), 0, 0, 0, 0, 0, 0, 0));
    arena_close(&scratch);
}

/* 0 for a method that has no IL in its module. */
static size_t il_size_of(Arena *arena, const Method *method)
{
    IlBody body;
    Error ignored;
    bool has_il = method->kind == METHOD_KIND_DEFINED && method_has_body(method) &&
                  module_method_body(method->module, token_row(method->token), arena, &body, &ignored);
    return has_il ? body.code.size : 0;
}

void rundown_announce_compilation(const Method *method)
{
    if (!builtin_is_wanted(EVENT_COMPILATION_START))
        return;
    Arena scratch = arena_open();
    size_t il_size = il_size_of(&scratch, method);
    const char *owner = names_type(&scratch, method->owner);
    const char *name = describe_name(&scratch, method);
    const char *signature = describe_signature(&scratch, method);
    builtin_write(EVENT_COMPILATION_START,
                  FIELDS(field_pointer(method), field_pointer(method->module), method->token, il_size,
                         field_pointer(owner), field_pointer(name), field_pointer(signature)));
    arena_close(&scratch);
}

void rundown_announce_code(const Code *code)
{
    if (builtin_is_wanted(EVENT_METHOD_LOAD))
        write_code(NULL, code);
}

void rundown_announce_assembly(const Assembly *assembly)
{
    if (builtin_is_wanted(EVENT_ASSEMBLY_LOAD) || builtin_is_wanted(EVENT_MODULE_LOAD))
        write_assembly(NULL, assembly);
}

static void run_down_code(const Code *code, void *context)
{
    Rundown *rundown = context;
    if (loader_has_ended(loader_at(code)))
        return;
    write_code(rundown->session, code);
    for (uint32_t index = 1; index < code->inline_frame_count; index++) {
        InlineWalk walk = {.code = code, .inline_frame = index};
        LogicalFrame frame;
        if (!inline_walk_next(&walk, &frame) || map_get(&rundown->inlined, (uintptr_t)frame.method))
            continue;
        Method *method = frame.method;
        map_put(&rundown->arena, &rundown->inlined, (uintptr_t)method, method);
        write_method(rundown->session, method, event_stack_stand_in(method), REPORTED_OPTIMIZED);
    }
}

void rundown_write(Session *session)
{
    Thread *self = thread_attach();
    Rundown rundown = {.session = session, .arena = arena_open()};
    builtin_write_to(session, EVENT_RUNDOWN_BEGIN, NO_FIELDS);
    thread_enter_managed(self);
    safepoint_stop_world(self); /* so that nothing is unloaded meanwhile */
    code_heap_visit(true, run_down_code, &rundown);
    safepoint_resume_world(self);
    thread_enter_native(self);
    AssemblyList assemblies = binder_pin_assemblies(&rundown.arena);
    VECTOR_EACH(assembly, &assemblies) {
        write_assembly(session, *assembly);
        loader_unpin((*assembly)->loader);
    }
    builtin_write_to(session, EVENT_RUNDOWN_END, NO_FIELDS);
    arena_close(&rundown.arena);
}
