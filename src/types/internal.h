/* types/internal.h: what the files of the type system share with one another, and with no other layer.
 * Invariant: a result is computed with no lock held, then published by a compare-and-swap or under the loader's
 * lock. A thread that loses the race takes the winner's result, and its own stays behind as garbage. */
#pragma once

#include "metadata/blob.h"
#include "types/assembly.h"
#include "types/field.h"
#include "types/method.h"

#include <string.h>

#define CORE_NAME(id, text) static MAYBE_UNUSED const char CORE_NAME_##id[] = text;
#include "types/core_types.def"

enum { POINTER_SIZE = 8, NO_INDEX = 0x7FFFFFFF };

/* The answer of a test that may have to load something. It has the values of CastResult. */
typedef enum Answer { ANSWER_FAILED = -1, ANSWER_NO, ANSWER_YES } Answer;

static inline Answer answer_of(bool yes)
{
    return yes ? ANSWER_YES : ANSWER_NO;
}

/* Stores `fresh` if the slot is still null, and yields what the slot then holds. */
#define PUBLISH(slot, fresh)                                                         \
    __extension__({                                                                  \
        __typeof__(&*(fresh)) earlier_ = NULL;                                       \
        __typeof__(earlier_) fresh_ = (fresh);                                       \
        atomic_compare_exchange_strong(slot, &earlier_, fresh_) ? fresh_ : earlier_; \
    })

/* What all the instantiations of one TypeDef share. */
typedef struct TypeShape {
    MdRows methods;
    MdRows fields;
    bool has_variance;
    _Atomic bool is_validated;          /* by implementations_validate */
    _Atomic bool is_well_formed;        /* by validation_check */
    _Atomic uint32_t class_constructor; /* a method index plus one, or NO_INDEX; 0 until known */
    _Atomic(uint32_t *) method_hashes;  /* of the names */
    _Atomic(struct LayoutRules *) layout_rules;
    _Atomic(struct SlotTable *) slots;
    _Atomic(TypeList *) declared_interfaces;
} TypeShape;

static inline const Metadata *type_metadata(const Type *type)
{
    return &type->module->md;
}

static inline uint32_t name_hash(const char *name)
{
    return (uint32_t)hash_string(name);
}

/* The position of `row`, or NO_INDEX. */
uint32_t rows_index_of(MdRows rows, uint32_t row);

/* core_types.c */
typedef struct SpecialTypes {
#define SPECIAL_TYPE(member, name) Type *member;
#include "types/core_types.def"
    uint32_t finalize_slot;
} SpecialTypes;

extern SpecialTypes special_types; /* only named */

/* Gives a new definition of CoreLib its element type, if it has one of its own. */
void core_types_classify(Type *definition);
/* Whether vectors implement instantiations of this definition. */
bool core_types_is_array_interface(const Type *definition);

/* type.c */
Type *type_allocate(Module *module);
Type *type_allocate_in(Loader *loader, Module *module);
/* Marks a pointer, byref, function pointer or generic parameter as complete. */
void type_finish_descriptor(Type *type, ElementType element, Storage storage);
/* Sets TypeLoadException: "Could not load type 'T' from assembly 'A'", then the reason. Returns false. */
bool type_load_error(const Type *type, Error *err, const char *reason_format, ...) PRINTF_LIKE(3);
/* Sets TypeLoadException with a format that takes the type's name, then its assembly's. Returns false. */
bool type_error(const Type *type, Error *err, const char *format);

/* definitions.c: the generic parameters of a TypeDef or MethodDef. The caller sets their owner. */
TypeList generic_parameters_new(Module *module, Token owner);

/* load.c: a step's results are written between these two, and only if the first says that they are still wanted. */
bool load_begin_publishing(Type *type, LoadStep step);
void load_end_publishing(Type *type, LoadStep step);
/* Sets aside the steps that this thread is in, while it runs code that may start them afresh. Returns the former. */
const struct PendingStep *load_swap_pending(const struct PendingStep *steps);

/* assembly_types.c */
/* For a dynamic module, under its loader's lock. */
void module_add_type_name(Module *module, Token type);
/* Sets TypeLoadException, with `reason` before the full stop. Returns false. */
bool module_lacks_type(const Module *module, const char *name_space, const char *name, const char *reason, Error *err);

/* hierarchy.c, layout.c, static_layout.c */
bool hierarchy_load_bases(Type *type, Error *err);
bool hierarchy_load_interfaces(Type *type, Error *err);
/* The interfaces that a definition lists itself. */
const TypeList *hierarchy_declared_interfaces(Type *definition, Error *err);
bool layout_load(Type *type, Error *err);
bool static_layout_load(Type *type, Error *err);

static inline bool types_contain(Type *const *types, uint32_t count, const Type *type)
{
    for (uint32_t i = 0; i < count; i++) {
        if (types[i] == type)
            return true;
    }
    return false;
}

/* validation.c: the type has its interfaces. */
bool validation_check(Type *type, Error *err);
/* variance.c */
bool variance_check(Type *definition, Error *err);

/* instances.c */
uint64_t types_hash(const void *definition, Type *const *arguments, uint32_t count);
/* The owner of what is made from these types and a part that `loader` owns. */
Loader *types_newest_loader(Loader *loader, Type *const *types, uint32_t count);
void types_keep(Loader *loader, Type *const *types, uint32_t count);
bool types_are_open(Type *const *types, uint32_t count);
/* Whether a type can be a generic argument at all. */
bool type_can_be_argument(const Type *type);

/* signature.c: `uses_generics` is set if the result depends on the scope's generic arguments. */
Type *signature_decode_spec(const SignatureScope *scope, Bytes blob, bool *uses_generics, Error *err);
bool signature_decode_instantiation(const SignatureScope *scope, Bytes blob, Arena *arena, TypeList *arguments,
                                    bool *uses_generics, Error *err);

/* signature_match.c: a member's signature, and the type whose arguments its type parameters stand for. */
typedef struct SignatureView {
    Module *module;
    Bytes blob;
    const Type *owner;
} SignatureView;

/* Compares two method or field signatures, modifiers included. It resolves only types whose names agree. */
Answer signatures_match(const SignatureView *first, const SignatureView *second, Error *err);

/* method.c */
/* The hash of each method's name. `type` has a TypeDef. */
const uint32_t *type_method_hashes(const Type *type);
const char *type_method_name(const Type *type, uint32_t index);
SignatureView type_method_view(const Type *type, uint32_t index);

/* array_methods.c */
uint32_t array_method_count(const Type *array);
void array_method_describe(Method *method);
uint32_t array_method_parameter_count(const Method *method);
Signature *array_method_signature(const Method *method, Arena *arena, Error *err);

/* synthetic.c */
bool synthetic_has_body(const Method *method);
const SyntheticBody *synthetic_body(Method *method, Error *err);

/* member_refs.c: `uses_generics` is set as above. */
bool member_ref_resolve(Module *module, uint32_t row, const GenericContext *generics, Member *member,
                        bool *uses_generics, Error *err);

/* blob_text.c: "Int32 Owner.Name(System.String)", from a signature that may not resolve. */
void blob_text_add_method(Text *text, const Metadata *md, Bytes signature, const char *owner, const char *name);

/* cast.c: whether the type is a reference type, or a generic parameter that is constrained to be one. */
Answer type_is_known_reference(Type *type, Error *err);
