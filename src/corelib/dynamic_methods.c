/* DynamicMethod. Each has a collectible loader of its own, which holds the managed resolver. When the body is first
 * needed, all of it is copied out of the resolver, with the meaning of every token. From then on any thread can compile
 * the method without running managed code. */
#include "base/map.h"
#include "corelib/entry_points.h"
#include "gc/finalization.h"
#include "metadata/il_reader.h"
#include "types/assembly.h"
#include "types/known.h"
#include "vm/call.h"
#include "vm/member_objects.h"
#include "vm/roots.h"
#include "vm/stats.h"
#include "vm/unloading.h"

#include "corelib/dynamic_methods_known.def"

/* What one token means. */
typedef struct Referent {
    Member member;
    const Signature *signature;
    Bytes utf16;
} Referent;

typedef struct DynamicBody {
    TokenScope scope;
    Map referents;
    IlBody il;
    SyntheticBody body;
} DynamicBody;

typedef struct Copier {
    Handle resolver;
    Loader *loader;
    SignatureScope signatures;
    DynamicBody *body;
    Arena scratch;
    Error *err;
} Copier;

/* The scope */

static const Referent *find_referent(const TokenScope *scope, uint32_t token)
{
    static const Referent nothing;
    const Referent *referent = map_get(&((const DynamicBody *)scope)->referents, token);
    return referent ? referent : &nothing;
}

static bool bad_token(uint32_t token, Error *err)
{
    return error_set(err, ERR_INVALID_PROGRAM, "A dynamic method uses token 0x%08X, which names nothing suitable.",
                     token);
}

static bool scope_member(const TokenScope *scope, uint32_t token, Member *member, Error *err)
{
    *member = find_referent(scope, token)->member;
    return member->type || member->method || member->field || bad_token(token, err);
}

static const Signature *scope_signature(const TokenScope *scope, uint32_t token, MAYBE_UNUSED Arena *arena, Error *err)
{
    const Signature *signature = find_referent(scope, token)->signature;
    if (!signature)
        bad_token(token, err);
    return signature;
}

static bool scope_string(const TokenScope *scope, uint32_t token, MAYBE_UNUSED Arena *arena, Bytes *utf16, Error *err)
{
    *utf16 = find_referent(scope, token)->utf16;
    return utf16->data || bad_token(token, err);
}

/* Copying */

/* The first of `arguments` is filled with the resolver. */
static bool ask(const Copier *copier, KnownMethod *question, uintptr_t *arguments, uintptr_t *answer)
{
    Method *method = known_method(question);
    arguments[0] = (uintptr_t)*copier->resolver;
    return vm_call(method, arguments, answer, copier->err);
}

/* For a question whose answer is a byte array, or null. */
static bool ask_for_bytes(Copier *copier, KnownMethod *question, uintptr_t *arguments, Bytes *bytes)
{
    uintptr_t answer = 0;
    if (!ask(copier, question, arguments, &answer))
        return false;
    const Array *array = (const Array *)answer;
    *bytes = (Bytes){0};
    if (array && array->length)
        *bytes = (Bytes){arena_copy(&copier->scratch, array_data(array), array->length), array->length};
    return true;
}

static const void *keep(const Copier *copier, const void *data, size_t size)
{
    return size ? loader_copy(copier->loader, data, size) : NULL;
}

/* A method or a field comes with its owner, which it already knows. */
static bool copy_member(const Copier *copier, Token token, Referent *referent)
{
    uintptr_t type = 0;
    Member *member = &referent->member;
    uintptr_t arguments[] = {0, token, (uintptr_t)&type, (uintptr_t)&member->method, (uintptr_t)&member->field};
    if (!ask(copier, &METHOD_GET_MEMBER, arguments, NULL))
        return false;
    if (!member->method && !member->field)
        member->type = type_from_handle(type);
    loader_keep(copier->loader, loader_at(member->type));
    loader_keep(copier->loader, loader_at(member->method));
    loader_keep(copier->loader, loader_at(member->field));
    return true;
}

static bool copy_string(const Copier *copier, Token token, Referent *referent)
{
    uintptr_t answer = 0;
    if (!ask(copier, &METHOD_GET_STRING, (uintptr_t[]){0, token}, &answer))
        return false;
    const String *string = (const String *)answer;
    if (string) {
        size_t size = string->length * sizeof(uint16_t);
        referent->utf16 = (Bytes){keep(copier, string->characters, size + sizeof(uint16_t)), size};
    }
    return true;
}

static bool copy_signature(Copier *copier, Token token, Referent *referent)
{
    Bytes blob;
    if (!ask_for_bytes(copier, &METHOD_GET_SIGNATURE, (uintptr_t[]){0, token, false}, &blob))
        return false;
    const Signature *signature = signature_decode(&copier->signatures, blob, &copier->scratch, copier->err);
    if (!signature)
        return false;
    signature_keep(copier->loader, signature);
    referent->signature = signature_copy(copier->loader, signature);
    return true;
}

static bool copy_token(Copier *copier, Token token, IlOperand kind)
{
    if (token_is_nil(token) || map_get(&copier->body->referents, token))
        return true;
    Referent *referent = LOADER_NEW(copier->loader, Referent);
    loader_lock(copier->loader);
    map_put(&copier->loader->tables, &copier->body->referents, token, referent);
    loader_unlock(copier->loader);
    if (kind == OPERAND_STRING)
        return copy_string(copier, token, referent);
    return kind == OPERAND_SIGNATURE ? copy_signature(copier, token, referent) : copy_member(copier, token, referent);
}

/* Stops at an instruction that cannot be decoded, which the compiler will reject. */
static bool copy_tokens(Copier *copier)
{
    const IlBody *il = &copier->body->il;
    IlInstruction instruction;
    for (uint32_t offset = 0; il_decode(il->code, offset, &instruction); offset = instruction.next) {
        IlOperand kind = il_op_info(instruction.opcode)->operand;
        if (kind >= OPERAND_METHOD && !copy_token(copier, instruction.token, kind))
            return false;
    }
    for (uint32_t i = 0; i < il->clause_count; i++) {
        if (il->clauses[i].kind == IL_CLAUSE_CATCH && !copy_token(copier, il->clauses[i].class_token, OPERAND_TYPE))
            return false;
    }
    return true;
}

static bool copy_clauses(Copier *copier, uint32_t count)
{
    IlBody *il = &copier->body->il;
    Bytes sections;
    if (!ask_for_bytes(copier, &METHOD_GET_RAW_CLAUSES, (uintptr_t[]){0}, &sections))
        return false;
    if (sections.size) {
        if (!il_body_read_clauses(&copier->scratch, sections, il, copier->err))
            return false;
        il->clauses = keep(copier, il->clauses, il->clause_count * sizeof(IlClause));
        return true;
    }
    il->clause_count = count;
    il->clauses = LOADER_ARRAY(copier->loader, IlClause, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!ask(copier, &METHOD_GET_CLAUSE, (uintptr_t[]){0, i, (uintptr_t)&il->clauses[i]}, NULL))
            return false;
    }
    return il_body_check_clauses(il, copier->err);
}

static bool copy_code(Copier *copier)
{
    int32_t max_stack = 0;
    int32_t init_locals = 0;
    int32_t clause_count = 0;
    uintptr_t arguments[] = {0, (uintptr_t)&max_stack, (uintptr_t)&init_locals, (uintptr_t)&clause_count};
    Bytes code;
    if (!ask_for_bytes(copier, &METHOD_GET_CODE, arguments, &code))
        return false;
    copier->body->il = (IlBody){
        .code = {keep(copier, code.data, code.size), code.size},
        .max_stack = (uint16_t)MIN((uint32_t)max_stack, UINT16_MAX),
        .init_locals = init_locals,
    };
    return clause_count <= 0 || copy_clauses(copier, (uint32_t)clause_count);
}

static bool copy_locals(Copier *copier)
{
    Bytes blob;
    LocalList locals = {0};
    if (!ask_for_bytes(copier, &METHOD_GET_LOCALS, (uintptr_t[]){0}, &blob))
        return false;
    if (blob.size && !signature_decode_locals(&copier->signatures, blob, &copier->scratch, &locals, copier->err))
        return false;
    for (uint32_t i = 0; i < locals.count; i++)
        loader_keep(copier->loader, locals.items[i].type->loader);
    locals.items = (LocalVariable *)keep(copier, locals.items, locals.count * sizeof(LocalVariable));
    copier->body->body.locals = locals;
    return true;
}

static const SyntheticBody *copy_body(Method *method, Handle resolver, Error *err)
{
    DynamicBody *body = LOADER_NEW(method->loader, DynamicBody);
    body->scope = (TokenScope){scope_member, scope_signature, scope_string};
    body->body = (SyntheticBody){.il = &body->il, .scope = &body->scope};
    Copier copier = {resolver, method->loader, {.module = method->module, .embeds_handles = true},
                     body,     arena_open(),   err};
    StatsTimer timer;
    stats_timer_start(&timer);
    bool copied = copy_code(&copier) && copy_locals(&copier) && copy_tokens(&copier);
    stats_timer_stop(&timer);
    arena_close(&copier.scratch);
    return copied ? &body->body : NULL;
}

/* A dynamic method's data is the slot that holds its resolver. */
static const SyntheticBody *provide_body(Method *method, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    const SyntheticBody *body = copy_body(method, method_synthetic_data(method), err);
    thread_switch_mode(self, former);
    return body;
}

/* Entry points */

static Method *new_method(Loader *loader, Module *module, const char *name, const Signature *signature,
                          Object *resolver)
{
    /* The finalizer would only tell us, two collections late, what the end of the loader's lifetime does. */
    gc_suppress_finalizer(resolver);
    return method_new_synthetic(&(SyntheticMethod){
        .name = name,
        .signature = signature,
        .module = module,
        .loader = loader,
        .provide_body = provide_body,
        .data = loader_hold(loader, resolver),
        .is_dynamic = true,
    });
}

static void create(QCallModule module, const char *name, const uint8_t *blob, int32_t blob_size,
                   ObjectHandleOnStack resolver, ObjectHandleOnStack result, Error *err)
{
    Arena arena = arena_open();
    SignatureScope scope = {.module = module.module, .embeds_handles = true};
    const Signature *signature = signature_decode(&scope, (Bytes){blob, (size_t)blob_size}, &arena, err);
    Loader *loader = signature ? unloading_new_loader(thread_self(), err) : NULL;
    if (loader) {
        Method *method = new_method(loader, module.module, name, signature, stack_handle_get(resolver));
        stack_handle_set(result, method_object(thread_self(), method, err));
        loader_unpin(loader);
    }
    arena_close(&arena);
}

static Object *get_resolver(const Method *method)
{
    return method_is_dynamic(method) ? *(Object **)method_synthetic_data(method) : NULL;
}

#include "corelib/dynamic_methods.def"
