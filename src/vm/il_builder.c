#include "vm/il_builder.h"

#include "base/text.h"
#include "types/loader.h"

#include <stdarg.h>
#include <string.h>

#include "vm/linker_known.def"

/* What a token stands for: its table says which, and its row counts these from 1. */
typedef struct IlReferent {
    Member member;
    const Signature *signature;
    Bytes utf16;
} IlReferent;

typedef struct Stub {
    TokenScope scope;
    const IlReferent *referents;
    IlBody il;
    SyntheticBody body;
} Stub;

/* A stub must not outlive anything that it names. */
static void note_loader(IlBuilder *il, Loader *loader)
{
    if (loader_is_collectible(loader))
        VECTOR_PUSH(&il->arena, &il->loaders, loader);
}

/* Instructions */

static void put(IlBuilder *il, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        VECTOR_PUSH(&il->arena, &il->code, (uint8_t)(value >> 8 * i));
}

static void emit(IlBuilder *il, IlOpcode opcode, uint64_t operand)
{
    const IlOpInfo *info = il_op_info(opcode);
    if (opcode >> 8 == IL_TWO_BYTE_LEAD)
        put(il, IL_TWO_BYTE_LEAD, 1);
    put(il, opcode, 1);
    put(il, operand, info->operand_size);
    if (info->pushes == IL_VARIES || info->pushes > MAX(info->pops, 0))
        il->pushes++;
}

static Token add_referent(IlBuilder *il, MdTable table, IlReferent referent)
{
    VECTOR_PUSH(&il->arena, &il->referents, referent);
    return token_make(table, il->referents.count);
}

static Token type_token(IlBuilder *il, Type *type)
{
    return add_referent(il, MD_TYPE_DEF, (IlReferent){.member.type = type});
}

void il_op(IlBuilder *il, IlOpcode opcode)
{
    ASSERT(il_op_info(opcode)->operand == OPERAND_NONE);
    emit(il, opcode, 0);
}

void il_type(IlBuilder *il, IlOpcode opcode, Type *type)
{
    emit(il, opcode, type_token(il, type));
}

void il_method(IlBuilder *il, IlOpcode opcode, Method *method)
{
    emit(il, opcode, add_referent(il, MD_METHOD_DEF, (IlReferent){.member.method = method}));
}

void il_field(IlBuilder *il, IlOpcode opcode, Field *field)
{
    emit(il, opcode, add_referent(il, MD_FIELD, (IlReferent){.member.field = field}));
}

void il_calli(IlBuilder *il, const Signature *signature)
{
    Signature *copy = arena_copy(&il->arena, signature, sizeof *copy);
    copy->parameters = arena_copy(&il->arena, copy->parameters, copy->parameter_count * sizeof(Type *));
    IlReferent referent = {.signature = copy};
    emit(il, IL_CALLI, add_referent(il, MD_STAND_ALONE_SIG, referent));
}

void il_load_int(IlBuilder *il, int32_t value)
{
    emit(il, IL_LDC_I4, (uint32_t)value);
}

void il_load_pointer(IlBuilder *il, const void *pointer)
{
    emit(il, IL_LDC_I8, (uintptr_t)pointer);
    note_loader(il, loader_at(pointer));
    il_op(il, IL_CONV_I);
}

void il_load_string(IlBuilder *il, const char *utf8)
{
    size_t length;
    const uint16_t *units = utf8_to_utf16(&il->arena, utf8, strlen(utf8), &length);
    Bytes utf16 = {(const uint8_t *)units, length * sizeof *units};
    emit(il, IL_LDSTR, add_referent(il, MD_USER_STRING, (IlReferent){.utf16 = utf16}));
}

void il_load_type_object(IlBuilder *il, Type *type)
{
    il_type(il, IL_LDTOKEN, type);
    il_method(il, IL_CALL, known_method(&METHOD_TYPE_FROM_HANDLE));
}

/* Variables */

void il_load_argument(IlBuilder *il, uint32_t index)
{
    emit(il, IL_LDARG, index);
}

void il_load_arguments(IlBuilder *il, uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        il_load_argument(il, first + i);
}

void il_argument_address(IlBuilder *il, uint32_t index)
{
    emit(il, IL_LDARGA, index);
}

IlLocal il_new_local(IlBuilder *il, Type *type)
{
    VECTOR_PUSH(&il->arena, &il->locals, (LocalVariable){.type = type});
    return (IlLocal){(uint16_t)(il->locals.count - 1)};
}

IlLocal il_new_pinned_local(IlBuilder *il, Type *type)
{
    IlLocal local = il_new_local(il, type);
    il->locals.items[local.index].is_pinned = true;
    return local;
}

void il_load(IlBuilder *il, IlLocal local)
{
    emit(il, IL_LDLOC, local.index);
}

void il_store(IlBuilder *il, IlLocal local)
{
    emit(il, IL_STLOC, local.index);
}

void il_address(IlBuilder *il, IlLocal local)
{
    emit(il, IL_LDLOCA, local.index);
}

/* Control flow */

IlLabel il_new_label(IlBuilder *il)
{
    VECTOR_PUSH(&il->arena, &il->labels, UINT32_MAX);
    return (IlLabel){il->labels.count - 1};
}

void il_mark(IlBuilder *il, IlLabel label)
{
    il->labels.items[label.index] = il->code.count;
}

void il_branch(IlBuilder *il, IlOpcode opcode, IlLabel target)
{
    ASSERT(il_op_info(opcode)->operand == OPERAND_BRANCH32);
    emit(il, opcode, target.index);
    VECTOR_PUSH(&il->arena, &il->branches, il->code.count - (uint32_t)sizeof(uint32_t));
}

static void patch_branches(IlBuilder *il)
{
    VECTOR_EACH(offset, &il->branches) {
        uint8_t *operand = il->code.items + *offset;
        uint32_t target = il->labels.items[load_u32(operand)];
        ASSERT(target < il->code.count);
        uint32_t distance = target - (*offset + (uint32_t)sizeof distance);
        memcpy(operand, &distance, sizeof distance);
    }
}

IlTry il_try(IlBuilder *il)
{
    return (IlTry){.clause.try_offset = il->code.count, .end = il_new_label(il)};
}

static void begin_handler(IlBuilder *il, IlTry *block, IlClauseKind kind)
{
    il_branch(il, IL_LEAVE, block->end);
    block->clause.kind = kind;
    block->clause.try_length = il->code.count - block->clause.try_offset;
    block->clause.handler_offset = il->code.count;
}

void il_finally(IlBuilder *il, IlTry *block)
{
    begin_handler(il, block, IL_CLAUSE_FINALLY);
}

void il_catch(IlBuilder *il, IlTry *block, Type *exception_type)
{
    begin_handler(il, block, IL_CLAUSE_CATCH);
    block->clause.class_token = type_token(il, exception_type);
    il->pushes++;
}

void il_end_try(IlBuilder *il, IlTry *block)
{
    if (block->clause.kind == IL_CLAUSE_FINALLY)
        il_op(il, IL_ENDFINALLY);
    else
        il_branch(il, IL_LEAVE, block->end);
    block->clause.handler_length = il->code.count - block->clause.handler_offset;
    VECTOR_PUSH(&il->arena, &il->clauses, block->clause);
    il_mark(il, block->end);
}

/* Signatures */

Signature *il_blank_signature(IlBuilder *il, Type *return_type, uint32_t count)
{
    Signature *signature = ARENA_NEW(&il->arena, Signature);
    signature->return_type = return_type;
    signature->parameters = ARENA_ARRAY(&il->arena, Type *, count);
    signature->parameter_count = count;
    return signature;
}

Signature *il_signature(IlBuilder *il, Type *return_type, uint32_t count, ...)
{
    Signature *signature = il_blank_signature(il, return_type, count);
    va_list parameters;
    va_start(parameters, count);
    for (uint32_t i = 0; i < count; i++)
        signature->parameters[i] = va_arg(parameters, Type *);
    va_end(parameters);
    return signature;
}

Signature *il_prefixed_signature(IlBuilder *il, Type *first, const Signature *rest)
{
    Signature *signature = il_blank_signature(il, rest->return_type, rest->parameter_count + 1);
    signature->parameters[0] = first;
    for (uint32_t i = 0; i < rest->parameter_count; i++)
        signature->parameters[i + 1] = rest->parameters[i];
    return signature;
}

/* The finished stub */

static const IlReferent *referent(const TokenScope *scope, Token token)
{
    return &((const Stub *)scope)->referents[token_row(token) - 1];
}

static bool stub_member(const TokenScope *scope, uint32_t token, Member *member, MAYBE_UNUSED Error *err)
{
    *member = referent(scope, token)->member;
    return true;
}

static const Signature *stub_signature(const TokenScope *scope, uint32_t token, MAYBE_UNUSED Arena *arena,
                                       MAYBE_UNUSED Error *err)
{
    return referent(scope, token)->signature;
}

static bool stub_string(const TokenScope *scope, uint32_t token, MAYBE_UNUSED Arena *arena, Bytes *utf16,
                        MAYBE_UNUSED Error *err)
{
    *utf16 = referent(scope, token)->utf16;
    return true;
}

IlBuilder il_open(void)
{
    return (IlBuilder){.arena = arena_open()};
}

void il_abandon(IlBuilder *il)
{
    arena_close(&il->arena);
}

#define KEEP_ITEMS(loader, vector) \
    ((vector).count ? loader_copy(loader, (vector).items, (vector).count * sizeof *(vector).items) : NULL)

static void note_loaders(IlBuilder *il)
{
    VECTOR_EACH(local, &il->locals)
        note_loader(il, local->type->loader);
    VECTOR_EACH(item, &il->referents) {
        const Member *member = &item->member;
        note_loader(il, loader_at(member->type));
        note_loader(il, loader_at(member->method));
        note_loader(il, loader_at(member->field));
        if (item->signature)
            note_loader(il, signature_loader(item->signature));
    }
}

/* One that keeps the others already, if there is one: so asking for a stub does not lengthen any loader's life. */
static Loader *choose_loader(const IlBuilder *il)
{
    Loader *chosen = loader_global();
    VECTOR_EACH(named, &il->loaders) {
        if (!loader_keeps(chosen, *named))
            chosen = loader_keeps(*named, chosen) ? *named : loader_newer(chosen, *named);
    }
    return chosen;
}

static void keep_referents(IlBuilder *il, Loader *loader)
{
    VECTOR_EACH(named, &il->loaders)
        loader_keep(loader, *named);
    VECTOR_EACH(item, &il->referents) {
        if (item->signature) {
            signature_keep(loader, item->signature);
            item->signature = signature_copy(loader, item->signature);
        }
        if (item->utf16.data)
            item->utf16.data = loader_copy(loader, item->utf16.data, item->utf16.size);
    }
}

static Method *finish_in(Loader *loader, IlBuilder *il, const char *name, const Signature *signature, Type *owner)
{
    patch_branches(il);
    keep_referents(il, loader);
    Stub *stub = LOADER_NEW(loader, Stub);
    stub->scope = (TokenScope){stub_member, stub_signature, stub_string};
    stub->referents = KEEP_ITEMS(loader, il->referents);
    stub->il = (IlBody){
        .code = {KEEP_ITEMS(loader, il->code), il->code.count},
        .max_stack = (uint16_t)MIN(il->pushes, UINT16_MAX),
        .init_locals = true,
        .clause_count = il->clauses.count,
        .clauses = KEEP_ITEMS(loader, il->clauses),
    };
    stub->body = (SyntheticBody){&stub->il, {il->locals.count, KEEP_ITEMS(loader, il->locals)}, &stub->scope};
    Method *method = method_new_synthetic(&(SyntheticMethod){
        .name = name,
        .signature = signature,
        .owner = owner,
        .loader = loader,
        .impl_attributes = il->impl_attributes,
        .body = &stub->body,
    });
    il_abandon(il);
    return method;
}

Method *il_finish(IlBuilder *il, const char *name, const Signature *signature, Type *owner)
{
    note_loader(il, loader_at(owner));
    note_loaders(il);
    note_loader(il, signature_loader(signature));
    return finish_in(choose_loader(il), il, name, signature, owner);
}

Method *il_finish_like(IlBuilder *il, Method *model)
{
    ASSERT(model->signature);
    Signature signature = *model->signature;
    signature.generic_count = 0;
    note_loaders(il);
    return finish_in(model->loader, il, model->name, &signature, model->owner);
}
