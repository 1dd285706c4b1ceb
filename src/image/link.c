/* Makes running code of a record: checks what it rests on, fills in this process's addresses, and installs a copy. */
#include "base/options.h"
#include "image/identity.h"
#include "image/image.h"
#include "jit/runtime.h"
#include "os/memory.h"
#include "vm/code_heap.h"
#include "vm/exceptions.h"

Image *image_open(Arena *arena, Bytes bytes, Error *err)
{
    Image *image = ARENA_NEW(arena, Image);
    if (!image_file_open(&image->file, arena, bytes, err))
        return NULL;
    const ImageHeader *header = &image->file.header;
    if (header->compatibility != image_compatibility()) {
        error_set(err, ERR_BAD_IMAGE, "it was made by another build of claret, for another processor or other options");
        return NULL;
    }
    size_t values_size = header->sections[SECTION_SYMBOLS].count * sizeof *image->symbol_values;
    image->symbol_values = memory_map(align_up(values_size + 1, MEMORY_PAGE_SIZE));
    if (!image->symbol_values) {
        error_set(err, ERR_OUT_OF_MEMORY, "there is no memory for its symbols");
        return NULL;
    }
    image->assemblies = ARENA_ARRAY(arena, AssemblyMatch, header->sections[SECTION_ASSEMBLIES].count);
    image->binding_verdicts = arena_allocate(arena, header->sections[SECTION_BINDINGS].count);
    image->closure_verdicts = arena_allocate(arena, header->sections[SECTION_CLOSURES].count);
    return image;
}

static bool closures_hold(Image *image, const uint32_t *closures, uint32_t count, bool may_load)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!image_closure_holds(image, closures[i], may_load))
            return false;
    }
    return true;
}

/* The record may be for a copy of the method in another load context, so nothing is loaded until that is ruled out. */
static bool is_applicable(Image *image, const RecordView *view, const Method *method, bool may_load, Error *err)
{
    const ImageRecord *record = view->record;
    uint32_t own_count = MIN(record->own_closure_count, record->closure_count);
    if (!closures_hold(image, view->closures, own_count, false) ||
        image_resolve(image, record->method, err) != (uintptr_t)method ||
        !closures_hold(image, view->closures + own_count, record->closure_count - own_count, may_load))
        return false;
    for (uint32_t i = 0; i < record->requirement_count; i++) {
        if (!image_resolve(image, view->requirements[i], err))
            return false;
    }
    return true;
}

/* A short field was chosen for an address below 2 GiB. */
static const uint8_t *relocate(Image *image, Arena *arena, const RecordView *view, Error *err)
{
    uint8_t *instructions = arena_copy(arena, view->instructions, view->record->code.size);
    for (uint32_t i = 0; i < view->record->relocation_count; i++) {
        ImageRelocation relocation = view->relocations[i];
        uintptr_t address = image_resolve(image, relocation.symbol, err);
        if (!address || (!relocation.field.is_long && address > INT32_MAX))
            return NULL;
        wide_field_write(instructions, relocation.field, address + wide_field_read(instructions, relocation.field));
    }
    return instructions;
}

static bool resolve_in_place(Image *image, void **pointer, Error *err)
{
    if (!*pointer)
        return true;
    *pointer = (void *)image_resolve(image, (uint32_t)((uintptr_t)*pointer - 1), err);
    return *pointer;
}

/* Some of CoreLib's bodies are replaced only under stress, which saved code knows nothing of. */
static bool may_have_other_body(Method *method, Error *err)
{
    if (LIKELY(!options.gc_stress) || method->module != core_types.module || !method_has_body(method))
        return false;
    MethodSource source;
    return !jit_runtime->method_source(method, &source, err) || source.body != method;
}

static bool resolve_tables(Image *image, Arena *arena, const RecordView *view, Code *code, Error *err)
{
    Handler *handlers = ARENA_ARRAY(arena, Handler, code->handler_count);
    InlineFrame *frames = ARENA_ARRAY(arena, InlineFrame, code->inline_frame_count);
    code->handlers = handlers;
    code->inline_frames = frames;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        handlers[i] = view->handlers[i];
        if (!resolve_in_place(image, (void **)&handlers[i].catch_type, err))
            return false;
    }
    for (uint32_t i = 0; i < code->inline_frame_count; i++) {
        frames[i] = view->inline_frames[i];
        if (!resolve_in_place(image, (void **)&frames[i].method, err) || may_have_other_body(frames[i].method, err))
            return false;
    }
    return true;
}

static const Code *install(Image *image, const RecordView *view, Method *method, Error *err)
{
    Arena arena = arena_open();
    Code draft = view->record->code;
    draft.method = method;
    draft.slots = view->slots;
    draft.safepoints = view->safepoints;
    draft.ranges = view->ranges;
    draft.positions = view->positions;
    draft.start = relocate(image, &arena, view, err);
    bool is_complete = draft.start && resolve_tables(image, &arena, view, &draft, err);
    const Code *code = is_complete ? code_heap_install_saved(&draft, err) : NULL;
    arena_close(&arena);
    return code;
}

LinkedCode image_link(Image *image, uint32_t position, Method *method, Grade grade)
{
    Error err;
    error_clear(&err);
    RecordView view;
    LinkedCode linked = {0};
    if (image_file_record(&image->file, position, &view) &&
        is_applicable(image, &view, method, grade < GRADE_PROVISIONAL, &err))
        linked = (LinkedCode){install(image, &view, method, &err), view.record->wants_profile};
    if (linked.code)
        atomic_fetch_add_explicit(&image->linked_count, 1, memory_order_relaxed);
    exception_forget(&err); /* the compiler will meet the same trouble, and report it */
    return linked;
}
