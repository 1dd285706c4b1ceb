/* interop/conversions.h: how one managed value becomes its native form, and back.
 * A Conversion says how, and a Site where. Calls in both directions, struct stubs and array loops all emit the same
 * steps. Each step finds the IL stack empty and leaves it so.
 * Threads: any, in either mode. */
#pragma once

#include "interop/directives.h"
#include "interop/place.h"

typedef struct Conversion {
    const struct Converter *converter;
    ValueDirectives directives;
    Type *managed;
    Type *native;  /* laid out; null for what only lies inside a struct or an array */
    uint32_t size; /* of the native form */
    uint32_t alignment;
    const struct NativeLayout *layout; /* of a struct or a class */
    const struct Conversion *element;  /* of an array */
    void *data;                        /* the converter's own */
} Conversion;

/* `type` is a byref's target if the directives say that there is one. Fails with ERR_MARSHAL_DIRECTIVE, and the
 * reason that .NET gives, if the value has no native form. */
MAY_GC MUST_USE bool conversion_choose(Type *type, ValueDirectives directives, Conversion *conversion, Error *err);
/* The conversion that copies the bits of a laid-out type. */
Conversion conversion_of_bits(Type *type);
bool conversion_keeps_bits(const Conversion *conversion);
/* Whether native code can change the managed object even when it gets that by value. */
bool conversion_updates_object(const Conversion *conversion);
bool conversion_needs_release(const Conversion *conversion);
/* For an argument on its way to native code: switches to pinning, if native code can use the managed memory itself. */
bool conversion_try_pinning(Conversion *conversion, Type *declared);

/* What must be kept or held until a call is over: CoreLib's CleanupWorkListElement. */
typedef struct CleanupList {
    IlPlace place;
    bool is_used;
} CleanupList;

enum { SITE_LOCAL_COUNT = 4 };

typedef struct Site {
    IlBuilder *il;
    const Conversion *conversion;
    IlPlace managed;
    IlPlace native;
    CleanupList *cleanup;
    IlPlace size; /* of an array with a size parameter: where that is */
    Type *size_type;
    IlLocal locals[SITE_LOCAL_COUNT]; /* what the steps leave for one another */
    bool has_local[SITE_LOCAL_COUNT];
} Site;

/* Make the other side's buffer or object, for conversions that have one; the next two then fill it. */
void site_allocate_native(Site *site);
void site_allocate_managed(Site *site);
void site_to_native(Site *site);
void site_to_managed(Site *site);
/* Before a native call that will produce the value: does now what must not fail afterwards. */
void site_expect(Site *site);
/* Frees what the native form owns. It is right for one that was never filled, if that is zeroed. */
void site_release_native(Site *site);
/* Says that the managed value is no longer needed. */
void site_release_managed(Site *site);

void cleanup_list_open(IlBuilder *il, CleanupList *list);
void cleanup_list_destroy(IlBuilder *il, const CleanupList *list);
