/* gc/tracer.h: what trace.c and cards.c share: the part that one thread has in a collection. */
#pragma once

#include "gc/old_space.h"
#include "gc/trace.h"

typedef struct Tracer {
    _Alignas(64) WorkStack stack;
    WorkStack shaded; /* objects for the marker */
    Region survivors;
    OldCursor *promotion;
    TraceCounts counts;
    unsigned cycle_states; /* those of STATE_SNAPSHOT and STATE_CANDIDATE that call for action */
    bool has_team;         /* other tracers may be running */
} Tracer;

/* Traces those slots of an old object that lie in [from, to). */
void tracer_visit_old(Tracer *tracer, Object *object, const uint8_t *from, const uint8_t *to);
/* The same for all objects, in a run of whole cards of one small block. */
void tracer_visit_cards(Tracer *tracer, const uint8_t *from, const uint8_t *to);
void tracer_drain(Tracer *tracer);

void cards_begin(void);
/* Cleans and traces dirty cards, until each has been taken by some tracer. */
void cards_trace(Tracer *tracer);
void cards_end(void);
