/* Stack traces, as System.Diagnostics takes them. CoreLib reads the symbol files itself. */
#include "corelib/entry_points.h"
#include "types/assembly.h"
#include "vm/assembly_objects.h"
#include "vm/code_table.h"
#include "vm/exception_trace.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

#include "corelib/stack_traces_known.def"

/* An element of one of the table's columns, as an lvalue of C type T. */
#define COLUMN(T, table, field, row) (((T *)array_data((Array *)object_get_reference(handle_get(table), field)))[row])

static KnownField *const frame_columns[] = {&FIELD_METHODS, &FIELD_NATIVE_OFFSETS, &FIELD_IL_OFFSETS,
                                            &FIELD_LAST_FOREIGN};

static KnownField *const source_columns[] = {
    &FIELD_ASSEMBLIES,       &FIELD_ASSEMBLY_PATHS, &FIELD_IMAGE_ADDRESSES, &FIELD_IMAGE_SIZES, &FIELD_IS_FILE_LAYOUT,
    &FIELD_SYMBOL_ADDRESSES, &FIELD_SYMBOL_SIZES,   &FIELD_METHOD_TOKENS,   &FIELD_FILE_NAMES,  &FIELD_LINES,
    &FIELD_COLUMNS,
};

static bool add_columns(Handle table, KnownField *const *columns, size_t column_count, uint32_t row_count, Error *err)
{
    for (size_t i = 0; i < column_count; i++) {
        Type *type = field_type(known_field(columns[i]), err);
        const Array *column = type ? array_new(thread_self(), type, row_count, err) : NULL;
        if (!column)
            return false;
        object_set_reference(handle_get(table), columns[i], column);
    }
    return true;
}

static bool set_object(Handle table, KnownField *column, uint32_t row, const void *object)
{
    if (object)
        array_set_reference((Array *)object_get_reference(handle_get(table), column), row, object);
    return object != NULL;
}

static bool describe_frame(Handle table, uint32_t row, const TraceFrame *frame, Error *err)
{
    const LogicalFrame *logical = &frame->logical;
    /* An inlined method's owner may have been loaded only in part. */
    if (!type_load(logical->method->owner, LOAD_FULL, err))
        return false;
    COLUMN(Method *, table, &FIELD_METHODS, row) = logical->method;
    COLUMN(uint32_t, table, &FIELD_NATIVE_OFFSETS, row) = logical->native_offset;
    COLUMN(int32_t, table, &FIELD_IL_OFFSETS, row) =
        logical->il_offset == NO_IL_OFFSET ? -1 : (int32_t)logical->il_offset;
    COLUMN(bool, table, &FIELD_LAST_FOREIGN, row) = frame->is_last_foreign;
    return true;
}

/* A row whose token stays 0 is not looked up. */
static bool describe_source(Handle table, uint32_t row, const Method *method, Error *err)
{
    Thread *self = thread_self();
    Assembly *assembly = method->module->assembly;
    if (!method->token || assembly->is_dynamic)
        return true;
    if (!set_object(table, &FIELD_ASSEMBLIES, row, assembly_object(assembly, err)))
        return false;
    if (assembly->path && !set_object(table, &FIELD_ASSEMBLY_PATHS, row, string_from_utf8(self, assembly->path, err)))
        return false;
    Bytes image = method->module->image.file;
    COLUMN(const uint8_t *, table, &FIELD_IMAGE_ADDRESSES, row) = image.data;
    COLUMN(int32_t, table, &FIELD_IMAGE_SIZES, row) = (int32_t)image.size;
    COLUMN(bool, table, &FIELD_IS_FILE_LAYOUT, row) = true;
    const Bytes *symbols = method->module->symbols;
    if (symbols) {
        COLUMN(const uint8_t *, table, &FIELD_SYMBOL_ADDRESSES, row) = symbols->data;
        COLUMN(int32_t, table, &FIELD_SYMBOL_SIZES, row) = (int32_t)symbols->size;
    }
    COLUMN(uint32_t, table, &FIELD_METHOD_TOKENS, row) = method->token;
    return true;
}

/* The table names methods by their addresses, and may be read after their frames are gone. */
static bool keep_loaders(Handle table, const TraceFrames *frames, Error *err)
{
    if (!lifetimes.living)
        return true;
    Array *keys = array_new_of(thread_self(), core_types.object, frames->count, err);
    for (uint32_t row = 0; keys && row < frames->count; row++)
        array_set_reference(keys, row, loader_key(frames->items[row].logical.method->loader));
    object_set_reference(handle_get(table), &FIELD_LOADER_KEYS, keys);
    return keys;
}

static bool fill_table(Handle table, const TraceFrames *frames, bool with_sources, Error *err)
{
    if (!add_columns(table, frame_columns, COUNT_OF(frame_columns), frames->count, err))
        return false;
    if (with_sources && !add_columns(table, source_columns, COUNT_OF(source_columns), frames->count, err))
        return false;
    for (uint32_t row = 0; row < frames->count; row++) {
        if (!describe_frame(table, row, &frames->items[row], err))
            return false;
        if (with_sources && !describe_source(table, row, frames->items[row].logical.method, err))
            return false;
    }
    OBJECT_FIELD(uint32_t, handle_get(table), &FIELD_FRAME_COUNT) = frames->count;
    return keep_loaders(table, frames, err);
}

static TraceFrames frames_of_this_thread(Arena *arena)
{
    TraceFrames frames = {0};
    LogicalWalk walk = logical_walk_open(thread_self());
    for (LogicalFrame frame; logical_walk_next(&walk, &frame);)
        VECTOR_PUSH(arena, &frames, (TraceFrame){frame, false});
    return frames;
}

static void get_frames(ObjectHandleOnStack table, WideBool with_sources, ObjectHandleOnStack exception, Error *err)
{
    Arena scratch = arena_open();
    const Object *thrown = stack_handle_get(exception);
    TraceFrames frames =
        thrown ? exception_trace_frames(&scratch, exception_trace_of(thrown)) : frames_of_this_thread(&scratch);
    fill_table(table.slot, &frames, with_sources, err);
    arena_close(&scratch);
}

static void get_frozen_trace(ObjectHandleOnStack exception, ObjectHandleOnStack result)
{
    stack_handle_set(result, exception_trace_of(stack_handle_get(exception)));
}

static void get_throwing_method(ObjectHandleOnStack trace, ObjectHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    TraceFrames frames = exception_trace_frames(&scratch, (Array *)stack_handle_get(trace));
    if (frames.count > 0)
        stack_handle_set(result, method_object(thread_self(), frames.items[0].logical.method->definition, err));
    arena_close(&scratch);
}

static Method *method_at_address(const void *address)
{
    const Code *code = code_table_find(address);
    return code ? code->method : NULL;
}

#include "corelib/stack_traces.def"
