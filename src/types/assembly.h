/* types/assembly.h: a loaded assembly and its one module; .NET has no assemblies of several modules.
 * Guarantees: both live in SPACE_LOADER as long as their loader. Opening one reads only headers; name tables and
 * facts are worked out when first asked for.
 * Threads: any, in either mode. */
#pragma once

#include "base/map.h"
#include "metadata/il_body.h"
#include "metadata/metadata.h"
#include "metadata/pe.h"
#include "types/assembly_name.h"
#include "types/loader.h"

typedef struct Assembly Assembly;
typedef struct Field Field;
typedef struct LoadContext LoadContext;
typedef struct Method Method;
typedef struct Type Type;

typedef struct Module {
    Assembly *assembly;
    Loader *loader;
    PeImage image; /* zeroed but for the name in a dynamic assembly */
    Metadata md;
    struct DynamicModule *dynamic; /* null unless it belongs to an AssemblyBuilder: see types/dynamic_module.h */
    /* What rows have resolved to, indexed by row and null until then. Test the token with md_has_token first. */
    _Atomic(Type *) *type_defs;
    _Atomic(Type *) *type_refs;
    _Atomic(Type *) *type_specs;
    _Atomic(Method *) *method_defs;
    _Atomic(Method *) *method_specs;
    _Atomic(Field *) *fields;
    _Atomic(void *) *member_refs; /* a Method or a Field */
    _Atomic(Assembly *) *assembly_refs;
    _Atomic(const Bytes *) symbols; /* a portable PDB that came with an assembly in memory, or null */
    _Atomic(struct TypeNameTable *) type_names;
    _Atomic(struct TypeNameTable *) nested_names;
    _Atomic(struct ModuleCache *) cache; /* belongs to the type system */
    _Atomic(void *) state;               /* belongs to vm/assembly_objects */
    _Atomic(void *) literals;            /* belongs to vm/literals */
    _Atomic uint32_t initialization;     /* belongs to vm/class_init: how far the <Module> initializer has come */
} Module;

struct Assembly {
    AssemblyName name;
    Module *module;
    Loader *loader;
    LoadContext *context;
    const char *path; /* absolute; null if it came from memory */
    bool is_corelib;
    bool is_dynamic;
    _Atomic uint32_t facts;
    _Atomic(void *) state; /* belongs to vm/assembly_objects */
};

enum { MVID_SIZE = 16 };
enum { MODULE_TYPE_ROW = 1 }; /* the TypeDef of <Module> */

/* Whether the rules that only bad IL breaks may go unchecked. A ReadyToRun module has been through .NET's own
 * compiler, and .NET does not check it again either. */
static inline bool module_is_prechecked(const Module *module)
{
    return module->image.is_ready_to_run;
}

/* What an assembly's attributes say about it. */
typedef enum AssemblyFact {
    ASSEMBLY_WRAPS_THROWS = 0x1,          /* its handlers see a thrown non-exception as RuntimeWrappedException */
    ASSEMBLY_DISABLES_OPTIMIZATION = 0x2, /* a Debug build */
    ASSEMBLY_DISABLES_MARSHALLING = 0x4,  /* DisableRuntimeMarshalling */
} AssemblyFact;

bool assembly_has(Assembly *assembly, AssemblyFact fact);
/* Whether `target` names `accessor` in InternalsVisibleTo. Scans attributes, so try cheaper rules first. */
bool assembly_is_friend(const Assembly *target, const Assembly *accessor);
/* Whether `accessor` names `target` in IgnoresAccessChecksTo. Scans likewise. */
bool assembly_ignores_access_checks(const Assembly *accessor, const Assembly *target);

/* The display name, as Assembly.FullName gives it. */
const char *assembly_display_name(Arena *arena, const Assembly *assembly);

/* The TypeDef or ExportedType of this module with that name, or 0. `enclosing` is 0 for a top-level type, and else
 * what this function returned for the type around it. */
Token module_lookup_type(Module *module, Token enclosing, const char *name_space, const char *name);
/* The same, ignoring ASCII case, by a scan. */
Token module_lookup_type_any_case(Module *module, Token enclosing, const char *name_space, const char *name);

/* Where a type is defined. */
typedef struct TypeLocation {
    Module *module;
    uint32_t row; /* a TypeDef; 0 if the search ended in `module` without finding it */
} TypeLocation;

/* Finds a top-level type, following forwarders. Fails only if one of them cannot be followed. */
MAY_GC MUST_USE bool module_find_type(Module *module, const char *name_space, const char *name, TypeLocation *found,
                                      Error *err);
/* The TypeDef row nested in `enclosing_row` of the same module, or 0. `name_space` is nearly always "". */
uint32_t module_find_nested_type(Module *module, uint32_t enclosing_row, const char *name_space, const char *name);
/* Follows a TypeDef, TypeRef or ExportedType to its definition. A missing type is ERR_TYPE_LOAD, with .NET's text. */
MAY_GC MUST_USE bool module_locate_type(Module *module, Token token, TypeLocation *found, Error *err);

/* Binds an AssemblyRef row in the module's load context, once. */
MAY_GC Assembly *module_bind_reference(Module *module, uint32_t row, Error *err);

/* The IL of a MethodDef row. Fails if it has none. */
MUST_USE bool module_method_body(const Module *module, uint32_t row, Arena *arena, IlBody *body, Error *err);
/* The `size` bytes of a Field row that has an RVA. */
const uint8_t *module_field_data(const Module *module, uint32_t row, size_t size, Error *err);

/* Fails with ERR_BAD_IMAGE, naming the file, unless the token's row exists. */
MUST_USE bool module_check_token(const Module *module, Token token, Error *err);
/* Sets ERR_BAD_IMAGE, naming the file, and returns false. */
#define module_bad_image(module, err, ...) pe_bad_image((module)->image.name, err, __VA_ARGS__)
