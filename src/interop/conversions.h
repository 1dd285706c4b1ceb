/* interop/conversions.h: the IL that turns one managed value into its native form, and back.
 * Calls in both directions use these. Each emitter takes its operand from the stack and leaves its result there.
 * Threads: any, in either mode. */
#pragma once

#include "interop/directives.h"
#include "vm/il_builder.h"

typedef enum ConversionKind {
    CONVERT_NOTHING, /* the bits are the same on both sides */
    CONVERT_BOOL,
    CONVERT_NARROW_CHAR,
    CONVERT_UTF8,
    CONVERT_UTF16,
    CONVERT_DELEGATE,
} ConversionKind;

typedef struct Conversion {
    ConversionKind kind;
    Type *managed;
    Type *native; /* laid out */
} Conversion;

/* Fails with ERR_MARSHAL_DIRECTIVE if we have none for this type. */
MAY_GC MUST_USE bool conversion_choose(Type *type, ValueDirectives directives, Conversion *conversion, Error *err);
/* Adds to such a failure which value it concerns: 0 is the result, and the parameters count from 1. Returns false. */
bool conversion_blame(uint32_t position, Error *err);

void conversion_to_native(IlBuilder *il, const Conversion *conversion);
void conversion_to_managed(IlBuilder *il, const Conversion *conversion);

/* Whether the native form is memory that someone must free. */
bool conversion_allocates(const Conversion *conversion);
void conversion_free_native(IlBuilder *il);
