/* abi/object.h: how objects and their types look to generated code, the collector and CoreLib.
 * Invariants:
 *  - An object is aligned to 8, is at least 16 bytes long, and starts with one header word.
 *  - A byref into an object points past its header, at most to its end. So `address - 1` is inside the object.
 *  - CoreLib reads MethodTable and TypeState by offset; the assertions at the end hold those offsets. */
#pragma once

#include "abi/spaces.h"

typedef struct Object {
    LowPointer type;       /* its MethodTable */
    _Atomic uint32_t sync; /* lock or hash code, and SYNC_COLLECTOR_BITS */
} Object;

/* The bits of Object.sync that belong to the collector. Everyone changes the word by atomic operations. */
#define SYNC_COLLECTOR_BITS 0xC0000000u

/* A vector's elements follow. A rank-n array has n lengths, then n lower bounds, then the elements. */
typedef struct Array {
    Object header;
    uint32_t length;
    uint32_t padding; /* always zero, so it also serves as a vector's lower bound */
} Array;

typedef struct String {
    Object header;
    uint32_t length;
    uint16_t characters[]; /* followed by a NUL */
} String;

enum {
    OBJECT_DATA_OFFSET = 8,
    ARRAY_LENGTH_OFFSET = 8, /* for strings too */
    ARRAY_DATA_OFFSET = 16,
    ARRAY_MAX_LENGTH = 0x7FFFFFC7,
    BASE_SIZE_BIAS = 8,        /* CoreLib's base size counts a word before the object, which we do not have */
    LARGE_OBJECT_SIZE = 32768, /* generated code never bump-allocates an object this large */
    NULL_GUARD_SIZE = 4096,    /* an access this close to null is sure to fault */
    DISPLAY_DEPTH = 8,
};

/* `count` adjacent pointer slots. */
typedef struct SlotRun {
    uint32_t offset; /* in bytes from the start of the data: an unboxed value, an object's fields, one element */
    uint32_t count;
} SlotRun;

typedef struct SlotMap {
    uint32_t run_count;
    SlotRun runs[]; /* ascending */
} SlotMap;

/* MethodTable.flags, as CoreLib reads them. */
#define TABLE_ELEMENT_SIZE_MASK 0xFFFFu /* with TABLE_HAS_ELEMENTS; else the next four apply */
#define TABLE_GENERIC_INSTANCE 0x10u
#define TABLE_GENERIC_DEFINITION 0x30u
#define TABLE_HAS_DEFAULT_CONSTRUCTOR 0x200u
#define TABLE_BYREF_LIKE 0x1000u
#define TABLE_CATEGORY_MASK 0xF0000u
#define TABLE_CATEGORY_CLASS 0x00000u
#define TABLE_CATEGORY_STRUCT 0x40000u
#define TABLE_CATEGORY_NULLABLE 0x50000u
#define TABLE_CATEGORY_ENUM 0x60000u
#define TABLE_CATEGORY_PRIMITIVE 0x70000u
#define TABLE_CATEGORY_ARRAY 0x80000u
#define TABLE_CATEGORY_VECTOR 0xA0000u
#define TABLE_CATEGORY_INTERFACE 0xC0000u
#define TABLE_HAS_FINALIZER 0x100000u
#define TABLE_HAS_REFERENCES 0x1000000u
#define TABLE_DYNAMIC_CASTABLE 0x10000000u
#define TABLE_HAS_GENERIC_PARAMETERS 0x20000000u
#define TABLE_HAS_ELEMENTS 0x80000000u

/* MethodTable.traits, which are ours. */
#define TRAIT_CRITICAL_FINALIZER 0x1u
#define TRAIT_WEAK_REFERENCE 0x2u /* its only field is a handle, tagged in the low two bits */

/* What belongs to one type in one process. CoreLib calls it the auxiliary data. */
typedef struct TypeState {
    _Atomic uint32_t corelib_flags;
    _Atomic uint32_t initialized;  /* non-zero once the class constructor has completed */
    uint8_t *statics;              /* null until needed; never moves */
    Object *type_object;           /* the RuntimeType, or null; never moves */
    uint32_t thread_statics_index; /* into Mutator.thread_statics; 0 until needed */
    void *initialization;          /* the runtime's record of a running or failed class constructor */
} TypeState;

/* The first part of every Type. */
typedef struct MethodTable {
    uint32_t flags;
    uint32_t base_size;
    union {
        Object *descriptor_type_object; /* where CoreLib looks for the RuntimeType of a TypeDesc */
        struct {
            uint16_t unused[3];
            uint16_t interface_count;
        };
    };
    const struct MethodTable *parent;
    const SlotMap *references; /* of the fields, or of one array element; null if there are none */
    TypeState *state;
    LowPointer vtable; /* see abi/cell.h; set before the first instance exists */
    uint16_t traits;
    uint16_t depth; /* the number of base classes */
    union {
        uintptr_t element_handle;                   /* arrays: a type handle */
        const struct MethodTable ***nullable_value; /* Nullable<T>: `**nullable_value` is T */
    };
    union {
        const struct MethodTable **interfaces;
        struct {
            uint32_t offset;
            uint32_t size;
        } nullable;
    };
    LowPointer display[DISPLAY_DEPTH]; /* the class's ancestor at each depth, itself included; then zeros */
} MethodTable;

static inline const MethodTable *object_table(const Object *object)
{
    return low_pointer_target(object->type);
}

static inline uint8_t *object_data(const Object *object)
{
    return (uint8_t *)object + OBJECT_DATA_OFFSET;
}

/* The first element of an array of any rank. */
static inline uint8_t *array_data(const Array *array)
{
    return (uint8_t *)array + object_table(&array->header)->base_size - BASE_SIZE_BIAS;
}

/* The bytes that an instance takes. `length` is ignored unless the type has elements. */
static inline size_t instance_size(const MethodTable *table, size_t length)
{
    size_t size = table->base_size - BASE_SIZE_BIAS;
    if (table->flags & TABLE_HAS_ELEMENTS)
        size += length * (table->flags & TABLE_ELEMENT_SIZE_MASK);
    return align_up(size, 8);
}

static inline size_t object_size(const Object *object)
{
    return instance_size(object_table(object), ((const Array *)object)->length);
}

_Static_assert(offsetof(MethodTable, interface_count) == 14, "CoreLib reads the interface count");
_Static_assert(offsetof(MethodTable, parent) == 16, "CoreLib reads the parent");
_Static_assert(offsetof(MethodTable, state) == 32, "CoreLib reads the auxiliary data");
_Static_assert(offsetof(MethodTable, element_handle) == 48, "CoreLib reads the element type");
_Static_assert(offsetof(MethodTable, interfaces) == 56, "CoreLib reads the interface map");
_Static_assert(offsetof(TypeState, type_object) == 16, "CoreLib reads the RuntimeType");
