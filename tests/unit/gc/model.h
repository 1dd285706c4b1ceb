/* A shadow of the heap, in which objects are numbers. An object carries its number where its hash would be, and its
 * other words hold a pattern. Whoever changes the heap changes the model in the same way. */
#pragma once

#include "base/vector.h"
#include "fake_runtime.h"

enum { STATIC_SLOTS = 32, HANDLE_SLOTS = 400 };

typedef uint32_t Id; /* 0 is null */

typedef struct Shadow {
    Shape shape;
    uint32_t length;
    uint32_t slot_count;
    Id *targets;
    Object *fixed_address; /* if it may never move */
    bool awaits_finalizer;
    uint64_t reached_in; /* the number of the last check that reached it, */
    Object *address;     /* and where it was then */
} Shadow;

typedef struct ShadowRoot {
    Id id;
    size_t offset; /* of a byref */
    void *pinned_address;
} ShadowRoot;

typedef struct ShadowHandle {
    GcHandle handle; /* null if unused */
    GcHandleKind kind;
    Id target;
    Id dependent;
    Object *pinned_address;
} ShadowHandle;

typedef struct Model {
    Arena arena;
    VECTOR(Shadow) objects;
    VECTOR(Id) immortals;
    VECTOR(Id) finalizables;
    ShadowRoot stack[STACK_SLOTS];
    Object *statics[STATIC_SLOTS];
    Id static_ids[STATIC_SLOTS];
    ShadowHandle handles[HANDLE_SLOTS];
    uint64_t finalized;
} Model;

extern Model model;

void model_start(void);
/* Checks that a new object is zeroed, then numbers and fills it. */
void model_adopt(Object *object, Shape shape, unsigned flags);
Id model_id(const Object *object);
Shadow *model_shadow(const Object *object);
Object **model_slot(Object *object, uint32_t index);

/* Call after each collection, before anything changes. Compares everything reachable, and empties the finalization
 * queue. After a full collection, it also checks that nothing else is left. */
void model_check(bool was_full);
