#include "host/publish/selection.h"

#include "base/any_case.h"
#include "base/text.h"
#include "host/dependencies.h"
#include "host/publish/mentions.h"
#include "image/file.h"

enum { LONGEST_FORWARDING = 16 }; /* a bad file can forward in a circle */

bool selection_is_framework_file(const Selection *selection, const Application *application, const char *path)
{
    const char *folder = path_folder(selection->arena, path);
    VECTOR_EACH(framework, &application->frameworks) {
        if (strcmp(framework->folder, folder) == 0)
            return true;
    }
    VECTOR_EACH(name, &selection->runtime_files) {
        if (strcmp(*name, path_file_name(path)) == 0)
            return true;
    }
    return application->borrowed_folder && strcmp(application->borrowed_folder, folder) == 0;
}

static bool list_runtime_files(Selection *selection, const Application *application, Error *err)
{
    Arena *arena = selection->arena;
    const char *manifest = arena_format(arena, "%s.deps.json", path_without_extension(arena, application->path));
    Assets assets = {0};
    if (!application->install && file_exists(manifest) && !dependencies_read(arena, manifest, &assets, err))
        return false;
    VECTOR_EACH(asset, &assets) {
        if (text_starts_with(asset->package_path, "runtimepack."))
            VECTOR_PUSH(arena, &selection->runtime_files, path_file_name(asset->local_path));
    }
    return true;
}

static bool is_named(const void *candidate, const void *name)
{
    return any_case_compare(((const Candidate *)candidate)->name, name) == 0;
}

static Candidate *find(const Selection *selection, const char *name)
{
    return map_find(&selection->by_name, any_case_hash(name), is_named, name);
}

static Candidate *open_candidate(Arena *arena, const char *path, Error *err)
{
    Candidate *candidate = ARENA_NEW(arena, Candidate);
    candidate->path = path;
    candidate->name = path_without_extension(arena, path_file_name(path));
    bool opened =
        pe_open_file(&candidate->image, path, err) && md_open(&candidate->md, path, candidate->image.metadata, err);
    return opened ? candidate : NULL;
}

static bool add_candidate(Selection *selection, const Application *application, const char *path, Error *err)
{
    Candidate *candidate = open_candidate(selection->arena, path, err);
    if (!candidate || find(selection, candidate->name))
        return candidate;
    candidate->is_framework = selection_is_framework_file(selection, application, path);
    VECTOR_PUSH(selection->arena, &selection->all, candidate);
    map_add(selection->arena, &selection->by_name, any_case_hash(candidate->name), candidate);
    return true;
}

/* The application runs without a listed file that is absent or no assembly, unless it asks for it; so does its copy. */
static bool add_candidates(Selection *selection, const Application *application, Error *err)
{
    if (!add_candidate(selection, application, application->path, err))
        return false;
    VECTOR_EACH(path, &application->trusted_assemblies) {
        if (!add_candidate(selection, application, *path, err) && err->kind == ERR_FILE_LOAD)
            return false;
        error_clear(err);
    }
    return true;
}

/* Those that are likely to be needed are all chosen before any other. */
static void choose(Selection *selection, Candidate *candidate, Need need)
{
    if (!candidate || candidate->need != NEED_NONE)
        return;
    candidate->need = need;
    VECTOR_PUSH(selection->arena, &selection->chosen, candidate);
}

/* Null unless `scope` is a reference to an assembly on offer. */
static Candidate *find_scope(const Selection *selection, const Metadata *md, Token scope)
{
    if (token_table(scope) != MD_ASSEMBLY_REF)
        return NULL;
    return find(selection, md_string(md, MD_ASSEMBLY_REF_NAME, token_row(scope)));
}

static uint64_t hash_type_name(Arena *arena, const Metadata *md, Token type)
{
    const char *name_space = "";
    const char *name = "";
    md_type_name(md, type, &name_space, &name);
    return hash_string(*name_space ? arena_format(arena, "%s.%s", name_space, name) : name);
}

static Candidate *find_forwarded(const Selection *selection, Candidate *from, uint64_t type_hash)
{
    const Metadata *md = &from->md;
    for (uint32_t row = 1; !from->has_forwarders && row <= md_row_count(md, MD_EXPORTED_TYPE); row++) {
        Candidate *target = find_scope(selection, md, md_token(md, MD_EXPORTED_TYPE_IMPLEMENTATION, row));
        if (target)
            map_put(selection->arena, &from->forwarders,
                    hash_type_name(selection->arena, md, token_make(MD_EXPORTED_TYPE, row)), target);
    }
    from->has_forwarders = true;
    return map_get(&from->forwarders, type_hash);
}

static void choose_for_type(Selection *selection, Candidate *holder, uint64_t type_hash, Need need)
{
    for (unsigned step = 0; holder && step < LONGEST_FORWARDING; step++) {
        choose(selection, holder, need);
        holder = find_forwarded(selection, holder, type_hash);
    }
}

/* An application that uses `source` itself may reflect over all of it, so then every reference counts. */
static bool only_serves(const Candidate *source, const Candidate *target)
{
    static const char *const pairs[][2] = {
#define SERVES(assembly, reference) {assembly, reference},
#include "host/publish/served_assemblies.def"
#undef SERVES
    };
    for (size_t index = 0; source->need == NEED_POSSIBLE && index < COUNT_OF(pairs); index++) {
        if (strcmp(source->name, pairs[index][0]) == 0 && strcmp(target->name, pairs[index][1]) == 0)
            return true;
    }
    return false;
}

static void follow_types(Selection *selection, const Candidate *source, MdTable table, MdColumn scope, Need need)
{
    const Metadata *md = &source->md;
    for (uint32_t row = 1; row <= md_row_count(md, table); row++) {
        Candidate *holder = find_scope(selection, md, md_token(md, scope, row));
        if (holder && !only_serves(source, holder))
            choose_for_type(selection, holder, hash_type_name(selection->arena, md, token_make(table, row)), need);
    }
}

static void follow_forwarders(Selection *selection, const Candidate *candidate)
{
    follow_types(selection, candidate, MD_EXPORTED_TYPE, MD_EXPORTED_TYPE_IMPLEMENTATION, NEED_POSSIBLE);
}

/* A bare name in a framework's own strings is that of an event source or a logger, never one to load. */
static void follow_names(Selection *selection, const Candidate *candidate)
{
    Arena scratch = arena_open();
    Mentions mentions = mentions_find(&scratch, &candidate->md);
    VECTOR_EACH(mention, &mentions) {
        if (!mention->is_bare || !candidate->is_framework)
            choose_for_type(selection, find(selection, mention->assembly), hash_string(mention->type), NEED_POSSIBLE);
    }
    arena_close(&scratch);
}

static void follow_everything(Selection *selection, const Candidate *candidate)
{
    const Metadata *md = &candidate->md;
    follow_types(selection, candidate, MD_TYPE_REF, MD_TYPE_REF_SCOPE, NEED_POSSIBLE);
    follow_names(selection, candidate);
    if (candidate->is_framework)
        return;
    follow_forwarders(selection, candidate);
    for (uint32_t row = 1; row <= md_row_count(md, MD_ASSEMBLY_REF); row++)
        choose(selection, find_scope(selection, md, token_make(MD_ASSEMBLY_REF, row)), NEED_POSSIBLE);
}

static void choose_likely(Selection *selection)
{
    VECTOR_EACH(candidate, &selection->all) {
        if (!(*candidate)->is_framework || strcmp(path_file_name((*candidate)->path), CORELIB_FILE) == 0)
            choose(selection, *candidate, NEED_LIKELY);
    }
    for (uint32_t index = 0; index < selection->chosen.count; index++)
        follow_types(selection, selection->chosen.items[index], MD_TYPE_REF, MD_TYPE_REF_SCOPE, NEED_LIKELY);
}

static bool choose_matching(Selection *selection, const char *pattern, Error *err)
{
    bool has_matched = false;
    VECTOR_EACH(candidate, &selection->all) {
        if (!text_matches(pattern, (*candidate)->name))
            continue;
        has_matched = true;
        choose(selection, *candidate, NEED_POSSIBLE);
        follow_forwarders(selection, *candidate);
    }
    return has_matched || error_set(err, ERR_ARGUMENT, "no assembly of its frameworks has a name like '%s'", pattern);
}

/* Linking saved code looks at them, perhaps at start-up. */
static void choose_compiled(Selection *selection, Bytes image)
{
    ImageFile file;
    Error ignored;
    if (!image_file_open(&file, selection->arena, image, &ignored))
        return;
    for (uint32_t index = 0; index < file.header.sections[SECTION_ASSEMBLIES].count; index++) {
        const ImageAssembly *saved = image_file_item(&file, SECTION_ASSEMBLIES, index);
        const char *name = saved ? image_file_name(&file, saved->name) : NULL;
        Candidate *candidate = name ? find(selection, name) : NULL;
        choose(selection, candidate, NEED_POSSIBLE);
        if (candidate)
            candidate->is_in_image = true;
    }
}

/* They are small, and any plugin reaches the types that are there through them. */
static void choose_facades(Selection *selection)
{
    VECTOR_EACH(candidate, &selection->all) {
        if (md_row_count(&(*candidate)->md, MD_METHOD_DEF) == 0)
            choose(selection, *candidate, NEED_POSSIBLE);
    }
}

bool selection_make(Selection *selection, const Application *application, const PublishRequest *request, Error *err)
{
    if (!list_runtime_files(selection, application, err) || !add_candidates(selection, application, err))
        return false;
    choose_likely(selection);
    choose_compiled(selection, request->image);
    VECTOR_EACH(pattern, &request->patterns) {
        if (!choose_matching(selection, *pattern, err))
            return false;
    }
    VECTOR_EACH(path, &request->plugins) {
        const Candidate *plugin = open_candidate(selection->arena, *path, err);
        if (!plugin)
            return false;
        follow_everything(selection, plugin);
    }
    for (uint32_t index = 0; index < selection->chosen.count; index++)
        follow_everything(selection, selection->chosen.items[index]);
    choose_facades(selection);
    return true;
}
