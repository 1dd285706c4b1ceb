/* Starts the type system on the framework that CLARET_TEST_FRAMEWORK names, for tests that need real types. */
#pragma once

#include "types/assembly.h"
#include "types/resolve.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A cmocka group set-up. */
int framework_start(void **state);
Module *framework_module(const char *simple_name);

/* All of these fail the test rather than return null. */
Type *core(const char *full_name);
Type *generic(const char *full_name, Type *first, Type *second); /* `second` is null for one argument */
Type *vector_of(Type *element);
Type *loaded(Type *type);
Method *method_named(Type *type, const char *name, int parameter_count);
