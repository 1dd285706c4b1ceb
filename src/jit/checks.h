/* jit/checks.h: what code calls under `claret check`. A checked method stays in the baseline tier, and its variables
 * let go of their objects at their last use.
 * Each hook is a runtime call, so the anchor says where the program is. Only those marked MAY_GC collect. */
#pragma once

#include "abi/code.h"

typedef struct JitChecks {
    bool (*is_checked)(const Method *method);

    /* Places where a collection would do harm if the program has a hole. */
    MAY_GC void (*after_call)(void);
    MAY_GC void (*before_pin)(void);
    MAY_GC void (*after_unpin)(void);
    MAY_GC void (*before_native_call)(void);

    /* Addresses that the collector loses sight of. They need not be in the heap. */
    void (*make_pointer)(const uint8_t *address);
    void (*lend_object)(Object *object); /* to native code, for the length of a call */
    void (*load_word)(const uint8_t *word);
    void (*store_reference)(const uint8_t *slot, Object *object, bool is_through_pointer);

    /* Their uses. */
    MAY_GC void (*use_pointer)(const uint8_t *address);
    void (*use_reference)(const uint8_t *word);

    void (*move_byref)(const uint8_t *from, const uint8_t *to);
    void (*store_integer)(const uint8_t *address, uint64_t value);
    void (*copy_bytes)(const uint8_t *to, const uint8_t *from, size_t size);

    /* Integers that may be the handles of native resources. */
    void (*load_handle)(const uint8_t *field, uintptr_t value);
    MAY_GC void (*pass_to_framework)(uintptr_t value);
    void (*receive_from_framework)(uintptr_t value);
    void (*pass_to_native)(uintptr_t value);
    void (*passed_to_native)(uintptr_t value); /* once the call has returned */
    MAY_GC void (*after_native_call)(void);
} JitChecks;

/* Null unless the program is being checked. Set before any code is compiled. */
extern const JitChecks *jit_checks;
