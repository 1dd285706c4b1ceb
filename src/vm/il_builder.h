/* vm/il_builder.h: writing a stub in IL, which then is compiled like any method.
 *
 *     IlBuilder il = il_open();
 *     il_load_argument(&il, 0);
 *     il_field(&il, IL_LDFLD, field);
 *     il_op(&il, IL_RET);
 *     Method *stub = il_finish(&il, "GetField", signature, owner);
 *
 * Guarantees: building cannot fail. Locals start zeroed, no access check applies, and stack traces leave stubs out.
 * Threads: any, in either mode. A builder has one user, and does not move once it has been used. */
#pragma once

#include "base/vector.h"
#include "jit/runtime.h"
#include "metadata/blob.h"
#include "metadata/il_body.h"
#include "metadata/il_reader.h"
#include "types/field.h"
#include "types/known.h"
#include "types/method.h"

typedef struct IlLocal {
    uint16_t index;
} IlLocal;

typedef struct IlLabel {
    uint32_t index;
} IlLabel;

/* A protected block with one handler. */
typedef struct IlTry {
    IlClause clause;
    IlLabel end;
} IlTry;

typedef struct IlBuilder {
    Arena arena; /* the caller may use it too; it closes with the builder */
    VECTOR(uint8_t) code;
    VECTOR(LocalVariable) locals;
    VECTOR(struct IlReferent) referents; /* what tokens stand for */
    VECTOR(uint32_t) labels;             /* their offsets */
    VECTOR(uint32_t) branches;           /* the offsets of operands that hold a label's index */
    VECTOR(IlClause) clauses;
    VECTOR(Loader *) loaders; /* the collectible ones that it names */
    uint32_t pushes;          /* bounds the depth of the stack */
    uint16_t impl_attributes; /* for the stub, such as IMPL_ATTR_NO_INLINING */
} IlBuilder;

IlBuilder il_open(void);
/* Makes the stub and closes the builder. `owner` may be null; for a signature with `this`, it is the type of that.
 * The stub belongs to a loader that keeps all that it names, and is unloaded with it. */
Method *il_finish(IlBuilder *il, const char *name, const Signature *signature, Type *owner);
/* Makes a stub that has the signature, name and owner of `model`, to stand in for it. That signature is loaded. */
Method *il_finish_like(IlBuilder *il, Method *model);
void il_abandon(IlBuilder *il);

/* A static managed signature, in the builder's arena. The `count` parameters follow as `Type *`; for a longer or
 * computed list, use the second function and fill the parameters in. */
Signature *il_signature(IlBuilder *il, Type *return_type, uint32_t count, ...);
Signature *il_blank_signature(IlBuilder *il, Type *return_type, uint32_t count);
/* The same as `rest`, but static and with one more parameter in front. */
Signature *il_prefixed_signature(IlBuilder *il, Type *first, const Signature *rest);

/* An instruction or a prefix that has no operand. */
void il_op(IlBuilder *il, IlOpcode opcode);
void il_type(IlBuilder *il, IlOpcode opcode, Type *type);
void il_method(IlBuilder *il, IlOpcode opcode, Method *method);
void il_field(IlBuilder *il, IlOpcode opcode, Field *field);
void il_calli(IlBuilder *il, const Signature *signature);

void il_load_int(IlBuilder *il, int32_t value);
void il_load_pointer(IlBuilder *il, const void *pointer); /* as a native int */
void il_load_string(IlBuilder *il, const char *utf8);
void il_load_type_object(IlBuilder *il, Type *type);

/* `this`, if there is one, is argument 0. */
void il_load_argument(IlBuilder *il, uint32_t index);
void il_load_arguments(IlBuilder *il, uint32_t first, uint32_t count);
void il_argument_address(IlBuilder *il, uint32_t index);

IlLocal il_new_local(IlBuilder *il, Type *type);
IlLocal il_new_pinned_local(IlBuilder *il, Type *type);
void il_load(IlBuilder *il, IlLocal local);
void il_store(IlBuilder *il, IlLocal local);
void il_address(IlBuilder *il, IlLocal local);

IlLabel il_new_label(IlBuilder *il);
void il_mark(IlBuilder *il, IlLabel label);
/* `opcode` is the long form, such as IL_BRFALSE or IL_LEAVE. */
void il_branch(IlBuilder *il, IlOpcode opcode, IlLabel target);

/* il_try, the protected code, il_finally or il_catch, the handler, il_end_try. The instructions that leave each part
 * are supplied, and both lead to what follows. The stack must be empty at each of these calls. */
IlTry il_try(IlBuilder *il);
void il_finally(IlBuilder *il, IlTry *block);
void il_catch(IlBuilder *il, IlTry *block, Type *exception_type);
void il_end_try(IlBuilder *il, IlTry *block);

/* Throws the exception for `kind`, with a copy of `message`. No path goes on from here. */
void il_throw_error(IlBuilder *il, ErrorKind kind, const char *message);

/* Calls a C function that has this static signature. For SOURCE_RUNTIME_CALL it may also take an `Error *` last. */
void il_call_c(IlBuilder *il, SourceKind kind, const void *function, const Signature *signature);
/* A method whose body is such a call. */
Method *stub_for_c_function(const char *name, SourceKind kind, const void *function, const Signature *signature);
/* A method whose body is whatever `source` says. */
Method *stub_for_source(const char *name, const Signature *signature, Type *owner, MethodSource source);
