/* types/type.h: every type of the running program. Generics are exact: each instantiation is a type of its own.
 * A type is loaded in steps, each on demand, so that naming one costs a hash lookup:
 *
 *   named            what any `Type *` has: identity, element, storage, is_value_type, name, arguments, target
 *   LOAD_BASES       table.parent, table.depth, table.display, is_delegate
 *   LOAD_INTERFACES  the bases, and `interfaces`, which are only named
 *   LOAD_LAYOUT      size, alignment, instance fields and their offsets, table.base_size, table.references
 *   LOAD_STATICS     the two static blocks, and the offsets of static fields
 *   LOAD_FULL        all but the statics; the type is validated, and every MethodTable field but `vtable` is right,
 *                    also for its parent, its element type and its Nullable argument
 *
 * Invariants:
 *  - Types are interned, so equal types are one pointer. A generic type over its own parameters is its definition.
 *  - A type is fully loaded before it has an instance, and before managed code sees its handle.
 *  - A failed step is not remembered: asking again fails again.
 * Threads: any, in either mode. Whatever takes an Error may bind an assembly, and so is MAY_GC. */
#pragma once

#include "abi/object.h"
#include "base/limits.h"

typedef struct Assembly Assembly;
typedef struct Field Field;
typedef struct Loader Loader;
typedef struct Method Method;
typedef struct Module Module;
typedef struct Signature Signature;
typedef struct Type Type;

typedef enum LoadStep {
    LOAD_BASES = 1,
    LOAD_INTERFACES = 2,
    LOAD_LAYOUT = 4,
    LOAD_STATICS = 8,
    LOAD_FULL = 16,
} LoadStep;

/* How a value is held. An enum is held as its underlying type, bool as U1 and char as U2. */
typedef enum Storage {
    STORAGE_VOID,
    STORAGE_I1,
    STORAGE_U1,
    STORAGE_I2,
    STORAGE_U2,
    STORAGE_I4,
    STORAGE_U4,
    STORAGE_I8,
    STORAGE_U8,
    STORAGE_R4,
    STORAGE_R8,
    STORAGE_NATIVE, /* nint, nuint, pointers and function pointers; also generic parameters, which have no values */
    STORAGE_REFERENCE,
    STORAGE_BYREF,
    STORAGE_STRUCT, /* TypedReference too */
} Storage;

/* The static fields of one type, or its thread-static fields. Structs lie inline. */
typedef struct StaticBlock {
    uint32_t size;
    uint32_t alignment;
    const SlotMap *references; /* null if there are none */
} StaticBlock;

struct Type {
    MethodTable table;
    _Atomic uint8_t loaded; /* LoadStep bits */

    /* Named. */
    /* An ELEMENT_ code as CoreLib wants it: a primitive, TYPEDBYREF, CLASS (object and string too), VALUETYPE (enums
     * too), SZARRAY, ARRAY, PTR, BYREF, FNPTR, VAR or MVAR. Never GENERICINST. */
    uint8_t element;
    uint8_t storage; /* a Storage */
    uint8_t rank;    /* of an array; 1 for a vector */
    bool is_value_type;
    bool is_open;     /* is or contains a generic parameter; true for a generic definition */
    uint16_t nesting; /* how deep its arguments and targets go; 0 for a definition */

    bool is_delegate; /* LOAD_BASES: derives from MulticastDelegate */

    /* LOAD_LAYOUT. */
    bool is_byref_like;
    bool has_explicit_layout; /* fields may overlap */
    bool has_explicit_size;   /* ClassSize adds bytes that no field covers, as in a fixed buffer */
    bool has_auto_layout;     /* the field order is ours, here or in a nested struct */
    uint8_t alignment;
    uint32_t size;                /* of a value in a local, field or element: 8 for a reference type */
    uint32_t instance_bytes;      /* of a class's fields, inherited ones included; `size` for a value type */
    uint32_t inline_array_length; /* how often the only field repeats; 0 unless the type is an inline array */
    uint32_t instance_field_count;
    Field **instance_fields; /* those that this type declares, in metadata order */
    const SlotMap *byrefs;   /* the byref fields of a byref-like type, nested ones too; null if there are none */

    /* LOAD_INTERFACES. Inherited ones come first. For an interface, those that it requires. */
    uint32_t interface_count;
    Type **interfaces;

    /* LOAD_STATICS. */
    const StaticBlock *statics;        /* never null; its size may be 0 */
    const StaticBlock *thread_statics; /* likewise */

    /* Named. */
    Loader *loader;
    Module *module;         /* that defines it, or its innermost target; CoreLib for a function pointer */
    const char *name;       /* as in metadata, "List`1"; empty for arrays, pointers, byrefs and function pointers */
    const char *name_space; /* never null */
    uint32_t token;         /* a TypeDef or GenericParam; else 0 */
    uint32_t attributes;    /* TypeAttributes; GenericParamAttributes for a generic parameter */
    Type *definition;       /* the generic definition of an instantiation; otherwise the type itself */
    uint32_t argument_count;
    uint32_t parameter_index; /* the position of a generic parameter */
    Type **arguments;         /* of an instantiation; of a generic definition, its parameters */
    Type *target;             /* what an array holds or a pointer or byref points at; an enum's underlying type */
    union {
        const Signature *signature; /* of a function pointer */
        Type *declaring_type;       /* of an ELEMENT_VAR */
        Method *declaring_method;   /* of an ELEMENT_MVAR */
    };

    _Atomic(const struct NativeLayout *) native_layout; /* belongs to interop */

    /* Private to src/types. */
    struct TypeShape *shape; /* what all instantiations of a definition share; null without a TypeDef */
    _Atomic(_Atomic(Method *) *) methods;
    _Atomic(_Atomic(Field *) *) fields;
    _Atomic(Type *) vector;
    _Atomic(Type *) byref;
    _Atomic(struct TypeIndexes *) indexes; /* only if it has very many members or interfaces */
};

/* CoreLib's fundamental types, fully loaded by types_start. */
typedef struct CoreTypes {
    Module *module;
    Type *object;
    Type *string;
    Type *value_type;
    Type *enumeration;
    Type *array;
    Type *delegate;
    Type *multicast_delegate;
    Type *nullable; /* the definition */
} CoreTypes;

extern CoreTypes core_types;

/* Call once, when the spaces have started and CoreLib is open, before anything else here or in known.h. */
MUST_USE bool types_start(Module *corelib, Error *err);

/* The fully loaded type for ELEMENT_VOID to ELEMENT_STRING, I, U, TYPEDBYREF or OBJECT; null for any other code. */
Type *type_primitive(unsigned element);

/* Constructed types, only named. Those that take an Error refuse what ECMA-335 forbids, such as an array of byrefs.
 * Constraints are not checked here: see cast_check_constraints. */
Type *type_from_definition(Module *module, uint32_t type_def, Error *err);
Type *type_instantiate(Type *definition, Type *const *arguments, uint32_t count, Error *err);
Type *type_vector_of(Type *element, Error *err);
Type *type_array_of(Type *element, uint32_t rank, Error *err); /* rank 1 gives T[*] */
Type *type_pointer_to(Type *target, Error *err);
Type *type_byref_to(Type *target, Error *err);
Type *type_function_pointer(const Signature *signature); /* copies the signature */

/* What the generic parameters in a signature stand for. A null list leaves that kind of parameter as it is in
 * type_substitute, and is an error when a signature uses one. */
typedef struct GenericContext {
    Type *const *type_arguments;
    Type *const *method_arguments;
    uint32_t type_argument_count;
    uint32_t method_argument_count;
} GenericContext;

static inline GenericContext type_context(const Type *type)
{
    return (GenericContext){.type_arguments = type->arguments, .type_argument_count = type->argument_count};
}

Type *type_substitute(Type *type, const GenericContext *context, Error *err);

MUST_USE bool type_load_slow(Type *type, LoadStep step, Error *err);

static inline bool type_has_loaded(const Type *type, LoadStep step)
{
    return (atomic_load_explicit(&type->loaded, memory_order_acquire) & step) == step;
}

MUST_USE static inline bool type_load(Type *type, LoadStep step, Error *err)
{
    return LIKELY(type_has_loaded(type, step)) || type_load_slow(type, step, err);
}

/* Questions that a named type answers. */
bool type_is_interface(const Type *type);
bool type_is_abstract(const Type *type);
bool type_is_sealed(const Type *type); /* arrays say true, although covariance lets them hold other array types */
bool type_is_before_field_init(const Type *type);
bool type_is_primitive(const Type *type);  /* bool, char, the integers and the floats */
bool type_is_descriptor(const Type *type); /* a pointer, byref, function pointer or generic parameter */
bool type_is_generic_parameter(const Type *type);
bool type_is_vector(const Type *type);
bool type_has_variance(const Type *type); /* a generic interface or delegate with an `in` or `out` parameter */
Assembly *type_assembly(const Type *type);
/* The TypeDef that encloses a nested type, or 0. */
uint32_t type_enclosing_token(const Type *type);
/* The .cctor, or null. */
Method *type_class_constructor(Type *type);
/* The instance constructor without parameters, of any visibility, or null. */
Method *type_default_constructor(Type *type);

static inline bool type_is_array(const Type *type) /* of any rank, vectors too */
{
    return type->rank != 0;
}

static inline bool type_is_reference(const Type *type)
{
    return type->storage == STORAGE_REFERENCE;
}

static inline bool type_is_enum(const Type *type)
{
    return type->is_value_type && type->target;
}

static inline bool type_is_generic_definition(const Type *type)
{
    return type->argument_count && type->definition == type;
}

/* An enum's underlying type; any other type itself. */
static inline Type *type_underlying(Type *type)
{
    return type_is_enum(type) ? type->target : type;
}

/* T for Nullable<T>, else null. After LOAD_LAYOUT, the flag is at 0 and `table.nullable` locates the value. */
static inline Type *type_nullable_argument(const Type *type)
{
    return type->definition == core_types.nullable ? type->arguments[0] : NULL;
}

/* After LOAD_BASES. Null for Object, interfaces and descriptors. */
static inline Type *type_parent(const Type *type)
{
    return (Type *)type->table.parent;
}

/* After LOAD_BASES: the type itself or the base class that instantiates `definition`, or null. */
Type *type_ancestor(Type *type, const Type *definition);

/* After LOAD_LAYOUT: whether a value of the type is or holds a reference or a byref. */
static inline bool type_holds_pointers(const Type *type)
{
    if (type->storage == STORAGE_STRUCT)
        return type->table.references || type->byrefs;
    return type->storage == STORAGE_REFERENCE || type->storage == STORAGE_BYREF;
}

/* After LOAD_FULL. */
static inline bool type_has_finalizer(const Type *type)
{
    return type->table.flags & TABLE_HAS_FINALIZER;
}

typedef struct TypeList {
    uint32_t count;
    Type **items;
} TypeList;

/* The constraints of a generic parameter, with `context` applied; a null context keeps them as declared. */
MUST_USE bool type_constraints(Type *parameter, const GenericContext *context, Arena *arena, TypeList *constraints,
                               Error *err);

enum { TYPE_HANDLE_DESCRIPTOR = 2 };

static inline uintptr_t type_handle(const Type *type)
{
    return (uintptr_t)type | (type_is_descriptor(type) ? TYPE_HANDLE_DESCRIPTOR : 0);
}

static inline Type *type_from_handle(uintptr_t handle)
{
    return (Type *)(handle & ~(uintptr_t)TYPE_HANDLE_DESCRIPTOR);
}

static inline Type *type_of(const Object *object)
{
    return (Type *)object_table(object);
}
