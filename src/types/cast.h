/* types/cast.h: which types are assignable to which (ECMA-335 I.8.7), and generic constraints (II.9.11).
 * The types need only be named; what a question needs is loaded. Nothing is cached here.
 * Threads: any. Everything that takes an Error is MAY_GC. */
#pragma once

#include "types/method.h"

typedef enum CastResult { CAST_FAILED = -1, CAST_NO, CAST_YES } CastResult; /* CAST_FAILED sets the error */

/* Whether an instance of `source`, boxed if need be, is a `target`: by inheritance, interfaces, variance or array
 * covariance. A generic parameter is what its constraints say. T is not a Nullable<T> here. */
CastResult cast_is_assignable(Type *source, Type *target, Error *err);
/* The same for an object whose type is `source`, where a boxed T does pass as Nullable<T>. It does not consult
 * IDynamicInterfaceCastable. */
CastResult cast_is_instance(Type *source, Type *target, Error *err);

/* Whether `base` is `type` or one of its base classes. `type` has had LOAD_BASES. */
bool cast_derives_from(const Type *type, const Type *base);

/* Whether `argument` meets the constraints of one generic parameter, read in `context`, which may be null. */
CastResult cast_satisfies(Type *parameter, Type *argument, const GenericContext *context, Error *err);
/* Whether the arguments of an instantiation meet the constraints of its parameters. A type fails with
 * TypeLoadException and a method with VerificationException. */
MUST_USE bool cast_check_constraints(Type *type, Error *err);
MUST_USE bool cast_check_method_constraints(Method *method, Error *err);
/* Checks each closed instantiation that is part of the type, and remembers those that pass. */
MUST_USE bool cast_check_all_constraints(Type *type, Error *err);
