/* types/names.h: the names of types and members, for reflection and for messages.
 * Naming loads nothing and never fails, except where a signature is shown.
 * Threads: any, in either mode. */
#pragma once

#include "base/text.h"
#include "types/field.h"
#include "types/method.h"

/* CoreLib's TypeNameFormatFlags. Type.Name is 0, ToString is 1, FullName is 3 and AssemblyQualifiedName is 7. */
enum {
    NAME_FORMAT_SIMPLE = 0,
    NAME_FORMAT_NAMESPACE = 1,
    NAME_FORMAT_FULL_ARGUMENTS = 2,
    NAME_FORMAT_ASSEMBLY = 4,
};

void names_add_type(Text *text, const Type *type, unsigned format);
/* "[A,B]", as RuntimeMethodHandle.ConstructInstantiation gives it. */
void names_add_arguments(Text *text, Type *const *arguments, uint32_t count, unsigned format);

/* "System.Collections.Generic.List`1[System.Int32]", as Type.ToString gives it. */
const char *names_type(Arena *arena, const Type *type);
/* The same without the enclosing types, as InvalidCastException has it. */
const char *names_type_unnested(Arena *arena, const Type *type);
/* "Namespace.Type::Method", with "[A,B]" after a generic type or method. */
const char *names_method(Arena *arena, const Method *method);
const char *names_field(Arena *arena, const Field *field);
/* "Namespace.Type.Method(Int32, System.String)", as exception messages have it. MAY_GC. */
const char *names_method_with_parameters(Arena *arena, Method *method);
