/* check/hooks.h: what the layer's files offer one another. jit/checks.h says when generated code calls each hook. */
#pragma once

#include "types/method.h"
#include "vm/thread.h"

/* check.c */
bool check_is_users(const Method *method);

/* schedule.c: when to collect. */
/* The program has just done something that a collection might show to be wrong. */
void schedule_note_hazard(void);
MAY_GC void schedule_after_call(void);
MAY_GC void schedule_after_hazard(void); /* collects if that is due, once there has been any hazard */
MAY_GC void schedule_collection(void);   /* collects if that is due */

/* pointers.c: addresses that outlive their pin. */
void pointers_make(const uint8_t *address);
void pointers_lend_object(Object *object);
void pointers_load_word(const uint8_t *word);
void pointers_store_reference(const uint8_t *slot, Object *object, bool is_through_pointer);
MAY_GC void pointers_use(const uint8_t *address);
void pointers_use_reference(const uint8_t *word);
void pointers_pass_to_native(const uint8_t *address);
/* Returns only if the fault is not one of a stale pointer. */
void pointers_explain_fault(const void *address, bool is_managed);

/* accesses.c: what is wrong at once, without a collection. */
void accesses_move_byref(const uint8_t *from, const uint8_t *to);
void accesses_store_integer(const uint8_t *address, uint64_t value);
void accesses_copy_bytes(const uint8_t *to, const uint8_t *from, size_t size);

/* handles.c: native resources that a finalizer releases too soon. */
void handles_load(const uint8_t *field, uintptr_t value);
void handles_begin_native_call(void);
void handles_end_native_call(void);
void handles_pass_to_native(uintptr_t value);
void handles_check_argument(uintptr_t value);
/* The value goes to code that may release it, or comes from code that may have made it anew. */
void handles_hand_over(uintptr_t value);
void handles_renew(uintptr_t value);

/* thunks.c: callbacks whose delegates are collected. */
void thunks_start(void);
