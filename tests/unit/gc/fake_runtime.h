/* A runtime of one thread, with a few hand-made types, for testing the collector by itself. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/options.h"
#include "gc/barrier.h"
#include "gc/finalization.h"
#include "gc/handles.h"
#include "gc/statistics.h"

enum { STACK_SLOTS = 64, MB = 1 << 20 };

typedef enum Shape {
    SHAPE_LEAF,        /* 16 bytes, no references */
    SHAPE_NODE,        /* two references, then a word */
    SHAPE_WIDE,        /* spans several cards, with references far apart */
    SHAPE_FINALIZABLE, /* like a node */
    SHAPE_CRITICAL,    /* the same with a critical finalizer */
    SHAPE_BYTES,
    SHAPE_REFERENCES,
    SHAPE_STRUCTS, /* an array of 24-byte structs with a reference at each end */
    SHAPE_GRID,    /* a rank-2 array of references */
    SHAPE_COUNT
} Shape;

typedef struct Node {
    Object header;
    Object *left;
    Object *right;
    uint64_t value;
} Node;

typedef struct FakeRuntime {
    Mutator mutator;
    const MethodTable *tables[SHAPE_COUNT];
    void *stack[STACK_SLOTS];
    SlotKind kinds[STACK_SLOTS];
    unsigned finalizer_wakes;
} FakeRuntime;

extern FakeRuntime fake;

/* Returns 0 on success, as a cmocka set-up does. */
int fake_start(size_t heap_limit);
/* A cmocka tear-down: drops the roots, and collects until nothing is left to finalize. */
int fake_reset(void **state);

const SlotMap *fake_slot_map(uint32_t run_count, const SlotRun *runs);
/* Bump-allocates where generated code would. Fails the test if memory runs out. */
Object *fake_new(Shape shape, size_t length, unsigned flags);
/* Puts a new node in front of the list in a stack slot. */
Node *fake_push_node(unsigned slot, uint64_t value);
void fake_collect(GcCollection collection);
GcStatistics fake_statistics(void);
