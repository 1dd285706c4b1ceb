/* base/limits.h: how deep and how large an input may be. Each limit lies well above what real programs need, and past
 * it comes an error that names it. docs/security.md has the same table, and tests/programs/limits.cs tries each row. */
#pragma once

// clang-format off
enum {
    SIG_DEPTH_LIMIT     = 256,      /* types within types in one signature, and boxed values in one attribute */
    TYPE_DEPTH_LIMIT    = 2048,     /* generic arguments and element types within one type, however it was made */
    TYPE_NAME_LIMIT     = 4 << 20,  /* bytes of a type's name, which each Pair<T, T> doubles; the rest is cut */
    MD_NESTING_LIMIT    = 1024,     /* classes declared within classes */
    LOAD_DEPTH_LIMIT    = 512,      /* types that must load before another can: bases, interfaces, struct fields */
    FORWARDING_LIMIT    = 64,       /* assemblies that pass one type or resource on */
    GENERIC_COUNT_LIMIT = 65535,    /* generic parameters of one type or method */
    INTERFACE_LIMIT     = 65535,    /* interfaces of one type */
    RANK_LIMIT          = 32,       /* dimensions of an array */
    FIELD_BYTES_LIMIT   = 1 << 27,  /* bytes of one type's instance fields, or of its statics */
    IL_SIZE_LIMIT       = 16 << 20, /* bytes of IL in one method */
    CLAUSE_DEPTH_LIMIT  = 8192,     /* exception clauses around one instruction */
    CALL_WORD_LIMIT     = 1024,     /* parameters of a method that the runtime calls: an attribute's constructor */
    JSON_DEPTH_LIMIT    = 64,       /* arrays and objects within one another in a configuration file */
    TEXT_FILE_LIMIT     = 64 << 20, /* bytes of a configuration file */
};
// clang-format on
