#include "types/assembly_file.h"

#include "base/target.h"
#include "metadata/attributes.h"
#include "os/packed_files.h"
#include "types/assembly_names.def"

#include <stdlib.h>

static const char MEMORY_NAME[] = "(an assembly in memory)";
static const char DYNAMIC_NAME[] = "(a dynamic assembly)";

static bool check_platform(const PeImage *image, Error *err)
{
    if (!(image->cli_flags & CLI_IL_ONLY) && !image->is_ready_to_run)
        return pe_bad_image(image->name, err, "it mixes IL with native code");
    bool is_any_cpu = image->was_any_cpu || (image->machine == PE_MACHINE_I386 && !image->is_64_bit);
    bool needs_32_bits = (image->cli_flags & (CLI_32BIT_REQUIRED | CLI_32BIT_PREFERRED)) == CLI_32BIT_REQUIRED;
    if (needs_32_bits || (!is_any_cpu && image->machine != TARGET_PE_MACHINE))
        return pe_bad_image(image->name, err, "it was built for another processor");
    return true;
}

static bool read_manifest(AssemblyFile *file, Bytes root, Error *err)
{
    const char *label = file->image.name;
    Token manifest = token_make(MD_ASSEMBLY, 1);
    if (!md_open(&file->md, label, root, err))
        return false;
    file->name = assembly_name_read(&file->md, manifest);
    if (file->name.name[0] == '\0')
        return pe_bad_image(label, err, "it has no assembly manifest");
    if (md_row_count(&file->md, MD_TYPE_DEF) == 0)
        return pe_bad_image(label, err, "it has no <Module> type");
    if (md_find_attribute(&file->md, manifest, ATTRIBUTE_REFERENCE_ASSEMBLY, NULL))
        return pe_bad_image(label, err, "it is a reference assembly, which holds no code to run");
    return true;
}

static bool close_unless(bool opened, AssemblyFile *file)
{
    if (!opened)
        assembly_file_close(file);
    return opened;
}

static bool read_image(AssemblyFile *file, Error *err)
{
    return check_platform(&file->image, err) && read_manifest(file, file->image.metadata, err);
}

bool assembly_file_open(AssemblyFile *file, const char *path, Error *err)
{
    *file = (AssemblyFile){.path = path};
    return close_unless(pe_open_file(&file->image, path, err) && read_image(file, err), file);
}

static bool keep_copy(AssemblyFile *file, Bytes *bytes, Error *err)
{
    file->copy = malloc(MAX(bytes->size, 1));
    if (!file->copy)
        return error_set_kind(err, ERR_OUT_OF_MEMORY);
    if (bytes->size > 0)
        memcpy(file->copy, bytes->data, bytes->size);
    bytes->data = file->copy;
    return true;
}

static bool open_in_memory(AssemblyFile *file, const char *path, Bytes bytes, Error *err)
{
    *file = (AssemblyFile){.path = path};
    if (!keep_copy(file, &bytes, err))
        return false;
    const char *name = path ? path : MEMORY_NAME;
    return close_unless(pe_open_memory(&file->image, name, bytes, err) && read_image(file, err), file);
}

bool assembly_file_open_copy(AssemblyFile *file, const char *path, Error *err)
{
    Arena scratch = arena_open();
    Bytes bytes;
    bool opened = file_read(&scratch, path, &bytes, err) && open_in_memory(file, path, bytes, err);
    arena_close(&scratch);
    return opened;
}

bool assembly_file_open_bytes(AssemblyFile *file, Bytes bytes, Error *err)
{
    return open_in_memory(file, NULL, bytes, err);
}

void assembly_file_open_blank(AssemblyFile *file, const DynamicIdentity *identity)
{
    *file = (AssemblyFile){.name = *identity->name, .image.name = DYNAMIC_NAME, .dynamic = identity};
}

void assembly_file_close(AssemblyFile *file)
{
    md_close(&file->md);
    pe_close(&file->image);
    free(file->copy);
    file->copy = NULL;
}

/* Large arrays are fresh pages, which cost nothing until a row on them is resolved. */
static void *row_cache(Module *module, MdTable table)
{
    return LOADER_ARRAY(module->loader, void *, md_row_count(&module->md, table) + 1);
}

static Module *new_module(Assembly *assembly, const AssemblyFile *file)
{
    Module *module = LOADER_NEW(assembly->loader, Module);
    module->assembly = assembly;
    module->loader = assembly->loader;
    module->image = file->image;
    module->md = file->md;
    if (assembly->path) {
        module->image.name = assembly->path;
        module->md.name = assembly->path;
    }
    if (file->dynamic) {
        dynamic_module_start(module, file->dynamic);
        assembly->name = assembly_name_read(&module->md, token_make(MD_ASSEMBLY, 1));
        return module;
    }
    module->type_defs = row_cache(module, MD_TYPE_DEF);
    module->type_refs = row_cache(module, MD_TYPE_REF);
    module->type_specs = row_cache(module, MD_TYPE_SPEC);
    module->method_defs = row_cache(module, MD_METHOD_DEF);
    module->method_specs = row_cache(module, MD_METHOD_SPEC);
    module->fields = row_cache(module, MD_FIELD);
    module->member_refs = row_cache(module, MD_MEMBER_REF);
    module->assembly_refs = row_cache(module, MD_ASSEMBLY_REF);
    return module;
}

static void close_module(void *data)
{
    Module *module = data;
    md_close(&module->md);
    pe_close(&module->image);
}

static void unmap_symbols(void *symbols)
{
    file_unmap(*(const Bytes *)symbols);
}

/* The class library would look for them on the disk. */
static void attach_packed_symbols(Module *module, const char *path)
{
    Arena scratch = arena_open();
    const PackedFile *file =
        packed_files_find(arena_format(&scratch, "%s.pdb", path_without_extension(&scratch, path)));
    arena_close(&scratch);
    Bytes symbols;
    Error ignored;
    if (!file || !packed_file_map(file, &symbols, &ignored))
        return;
    Bytes *kept = loader_copy(module->loader, &symbols, sizeof symbols);
    module->symbols = kept;
    loader_on_free(module->loader, unmap_symbols, kept);
}

Assembly *assembly_file_adopt(AssemblyFile *file, Loader *loader, LoadContext *context)
{
    Assembly *assembly = LOADER_NEW(loader, Assembly);
    assembly->name = file->name;
    assembly->loader = loader;
    assembly->context = context;
    assembly->path = file->path ? loader_string(loader, file->path) : NULL;
    assembly->is_dynamic = file->dynamic != NULL;
    assembly->module = new_module(assembly, file);
    loader_adopt_memory(loader, file->image.file); /* a span of constant data points into it */
    loader_on_free(loader, free, file->copy);
    loader_on_free(loader, close_module, assembly->module);
    if (file->path && packed_files_find(file->path))
        attach_packed_symbols(assembly->module, file->path);
    return assembly;
}
