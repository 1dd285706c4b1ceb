/* Matches the assemblies that an image names with those of this process. Being in an image loads nothing: what the
 * default context would bind is found out by looking at the file that it would open. */
#include "image/identity.h"
#include "image/image.h"
#include "types/binder_paths.h"
#include "vm/class_init.h"
#include "vm/exceptions.h"

#include <string.h>

typedef struct Wanted {
    AssemblyMatch *match;
    uint64_t fingerprint;
    AssemblyName name;
} Wanted;

static bool describe(Image *image, uint32_t assembly, Wanted *wanted)
{
    const ImageAssembly *saved = image_file_item(&image->file, SECTION_ASSEMBLIES, assembly);
    const char *name = saved ? image_file_name(&image->file, saved->name) : NULL;
    if (name)
        *wanted = (Wanted){&image->assemblies[assembly], saved->fingerprint, assembly_name_simple(name)};
    return name;
}

static Verdict verdict_of(bool holds)
{
    return holds ? VERDICT_YES : VERDICT_NO;
}

static Assembly *loaded_in_default(const Wanted *wanted)
{
    return binder_find_loaded(binder_default_context(), &wanted->name);
}

/* Open while the default context has neither the name nor a trusted file for it. */
static Verdict judge_default(const Wanted *wanted)
{
    if (wanted->match->in_default == VERDICT_OPEN) {
        const Assembly *loaded = loaded_in_default(wanted);
        const char *path = loaded ? NULL : binder_paths_trusted(wanted->name.name);
        if (loaded)
            wanted->match->in_default = verdict_of(image_fingerprint(loaded->module) == wanted->fingerprint);
        else if (path)
            wanted->match->in_default = verdict_of(image_file_fingerprint(path) == wanted->fingerprint);
    }
    return wanted->match->in_default;
}

static Module *search_contexts(const Wanted *wanted)
{
    uint32_t admissions = binder_admission_count();
    if (wanted->match->missed_at == admissions)
        return NULL;
    Module *found = NULL;
    Arena arena = arena_open();
    AssemblyList assemblies = binder_pin_assemblies(&arena);
    VECTOR_EACH(assembly, &assemblies) {
        if (!found && strcmp((*assembly)->name.name, wanted->name.name) == 0 &&
            image_fingerprint((*assembly)->module) == wanted->fingerprint)
            found = (*assembly)->module;
        loader_unpin((*assembly)->loader);
    }
    arena_close(&arena);
    if (!found)
        wanted->match->missed_at = admissions;
    return found;
}

static Module *find_in_default(const Wanted *wanted, bool may_load)
{
    Assembly *assembly = loaded_in_default(wanted);
    if (!assembly && may_load) {
        Error err;
        error_clear(&err);
        assembly = binder_bind(&(BindRequest){.name = &wanted->name, .context = binder_default_context()}, &err);
        exception_forget(&err);
    }
    return assembly && image_fingerprint(assembly->module) == wanted->fingerprint ? assembly->module : NULL;
}

/* The one module that stands for the image's assembly. Copies in other contexts are compiled afresh. */
static Module *find_module(const Wanted *wanted, bool may_load)
{
    Module *known = wanted->match->module;
    if (known)
        return known;
    Module *found = judge_default(wanted) == VERDICT_YES ? find_in_default(wanted, may_load) : search_contexts(wanted);
    return !found || atomic_compare_exchange_strong(&wanted->match->module, &known, found) ? found : known;
}

static bool is_in_default(const Wanted *wanted)
{
    const Module *module = wanted->match->module;
    return module ? module->assembly->context == binder_default_context() : judge_default(wanted) == VERDICT_YES;
}

static Verdict judge_binding(Image *image, const ImageBinding *binding)
{
    Wanted source;
    Wanted target;
    if (!binding || !describe(image, binding->source, &source) || !describe(image, binding->target, &target))
        return VERDICT_NO;
    const Module *module = find_module(&source, false);
    if (module && !md_has_token(&module->md, token_make(MD_ASSEMBLY_REF, binding->row & TOKEN_ROW_MASK)))
        return VERDICT_NO;
    const Assembly *bound = module ? module->assembly_refs[binding->row & TOKEN_ROW_MASK] : NULL;
    if (bound)
        return verdict_of(bound->module == find_module(&target, false));
    /* Any other answer comes from the program's resolvers, and is known once the compiler has asked them. */
    return binding->is_plain && is_in_default(&source) && is_in_default(&target) ? VERDICT_YES : VERDICT_OPEN;
}

static Verdict judge_bindings(Image *image, WordList bindings)
{
    for (uint32_t i = 0; i < bindings.count; i++) {
        uint32_t number = bindings.items[i];
        if (number >= image->file.header.sections[SECTION_BINDINGS].count)
            return VERDICT_NO;
        Verdict verdict = image->binding_verdicts[number];
        if (verdict == VERDICT_OPEN)
            verdict = judge_binding(image, image_file_item(&image->file, SECTION_BINDINGS, number));
        image->binding_verdicts[number] = verdict;
        if (verdict != VERDICT_YES)
            return verdict;
    }
    return verdict_of(bindings.items);
}

static Verdict judge_closure(Image *image, const ImageClosure *closure, bool may_load)
{
    Wanted wanted;
    if (!closure || !describe(image, closure->assembly, &wanted))
        return VERDICT_NO;
    Verdict verdict = judge_bindings(image, image_file_list(&image->file, closure->bindings));
    if (verdict != VERDICT_YES)
        return verdict;
    /* The compiler runs a module's initializer at the moments that programs expect. */
    Module *module = find_module(&wanted, may_load);
    return module && class_init_module_is_done(module) ? VERDICT_YES : VERDICT_OPEN;
}

bool image_closure_holds(Image *image, uint32_t closure, bool may_load)
{
    if (closure >= image->file.header.sections[SECTION_CLOSURES].count)
        return false;
    Verdict verdict = image->closure_verdicts[closure];
    if (verdict != VERDICT_OPEN)
        return verdict == VERDICT_YES;
    verdict = judge_closure(image, image_file_item(&image->file, SECTION_CLOSURES, closure), may_load);
    if (verdict != VERDICT_OPEN)
        image->closure_verdicts[closure] = verdict;
    return verdict == VERDICT_YES;
}
