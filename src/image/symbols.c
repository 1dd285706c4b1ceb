/* Turns an image's symbols into the types, members and addresses of this process, by asking what the compiler asks. */
#include "abi/cast_table.h"
#include "abi/helpers.h"
#include "image/image.h"
#include "jit/profile.h"
#include "jit/replacement.h"
#include "types/field.h"
#include "vm/cells.h"

#include <string.h>

/* What a resolver is given. `subject` has been resolved, and is of the class that the kind implies. */
typedef struct Request {
    Image *image;
    ImageSymbol symbol;
    union {
        void *subject;
        Type *type;
        Field *field;
        Method *method;
    };
    Error *err;
} Request;

typedef const void *Resolver(const Request *request);

/* Types and members */

static const void *type_definition(const Request *request)
{
    Image *image = request->image;
    if (request->symbol.subject >= image->file.header.sections[SECTION_ASSEMBLIES].count)
        return NULL;
    Module *module = image->assemblies[request->symbol.subject].module;
    return module ? type_from_definition(module, request->symbol.detail, request->err) : NULL;
}

/* Returns how many there are, or 0. */
static uint32_t resolve_arguments(const Request *request, Type *arguments[IMAGE_MOST_ARGUMENTS])
{
    WordList list = image_file_list(&request->image->file, request->symbol.detail);
    if (list.count > IMAGE_MOST_ARGUMENTS)
        return 0;
    for (uint32_t i = 0; i < list.count; i++) {
        arguments[i] = (Type *)image_resolve(request->image, list.items[i], request->err);
        if (!arguments[i])
            return 0;
    }
    return list.count;
}

static const void *type_instance(const Request *request)
{
    Type *arguments[IMAGE_MOST_ARGUMENTS];
    uint32_t count = resolve_arguments(request, arguments);
    return count ? type_instantiate(request->type, arguments, count, request->err) : NULL;
}

static const void *method_instance(const Request *request)
{
    Type *arguments[IMAGE_MOST_ARGUMENTS];
    uint32_t count = resolve_arguments(request, arguments);
    return count ? method_instantiate(request->method, arguments, count, request->err) : NULL;
}

static const void *vector(const Request *request)
{
    return type_vector_of(request->type, request->err);
}

static const void *array(const Request *request)
{
    return type_array_of(request->type, request->symbol.detail, request->err);
}

static const void *pointer(const Request *request)
{
    return type_pointer_to(request->type, request->err);
}

static const void *byref(const Request *request)
{
    return type_byref_to(request->type, request->err);
}

static const void *field_at(const Request *request)
{
    return type_field_at(request->type, request->symbol.detail);
}

static const void *method_at(const Request *request)
{
    return type_method_at(request->type, request->symbol.detail);
}

/* Addresses */

static const void *helpers(MAYBE_UNUSED const Request *request)
{
    return helper_table;
}

static const void *casts(MAYBE_UNUSED const Request *request)
{
    return cast_table;
}

static const void *subject_itself(const Request *request)
{
    return request->subject;
}

static const void *loaded_type(const Request *request)
{
    return type_load(request->type, LOAD_FULL, request->err) ? request->type : NULL;
}

static const void *new_type(const Request *request)
{
    return jit_runtime->prepare_instances(request->type, request->err) ? request->type : NULL;
}

static const void *type_state(const Request *request)
{
    return loaded_type(request) ? request->type->table.state : NULL;
}

static const void *type_object(const Request *request)
{
    return jit_runtime->type_object(request->type, request->err);
}

static const void *statics(const Request *request)
{
    return jit_runtime->statics(request->type, request->err);
}

static const void *open_thunk(const Request *request)
{
    return loaded_type(request) ? jit_runtime->open_thunk(request->type, request->err) : NULL;
}

static const void *field_data(const Request *request)
{
    return field_rva_data(request->field, request->err);
}

static const void *prepared_method(const Request *request)
{
    return method_prepare_call(request->method, request->err) ? request->method : NULL;
}

static const void *cell(const Request *request)
{
    return prepared_method(request) ? method_cell(request->method) : NULL;
}

static const void *dispatch_cell(const Request *request)
{
    return prepared_method(request) ? method_dispatch_cell(request->method) : NULL;
}

static const void *native_slot(const Request *request)
{
    MethodSource source;
    bool found = jit_runtime->method_source(request->method, &source, request->err);
    return found && source.kind != SOURCE_IL ? source.target : NULL;
}

static const void *bound_slot(const Request *request)
{
    const void *const *slot = native_slot(request);
    return slot && *slot ? slot : NULL;
}

static const void *native_entry(const Request *request)
{
    return jit_runtime->native_entry(request->method, request->err);
}

static const void *literal_slot(const Request *request)
{
    return jit_runtime->string_literal(request->method, request->symbol.detail, false, request->err);
}

static const void *literal(const Request *request)
{
    Object **slot = jit_runtime->string_literal(request->method, request->symbol.detail, true, request->err);
    return slot ? *slot : NULL;
}

/* What baseline code counts in */

static const void *counters(const Request *request)
{
    return &method_state(request->method)->counters;
}

static const void *profile(const Request *request)
{
    MethodProfile *fresh = profile_new(request->method, request->symbol.detail);
    atomic_store(jit_runtime->profile_slot(request->method), fresh);
    return fresh;
}

/* The method that the subject of a site or a loop belongs to. */
static Method *counted_method(const Request *request)
{
    const ImageSymbol *holder = image_file_item(&request->image->file, SECTION_SYMBOLS, request->symbol.subject);
    return (Method *)image_resolve(request->image, holder->subject, request->err);
}

static const void *receiver_site(const Request *request)
{
    return profile_add_site(counted_method(request), request->subject, request->symbol.detail);
}

static const void *frame(const Request *request)
{
    return image_file_list(&request->image->file, request->symbol.detail).items;
}

static const void *loop(const Request *request)
{
    Method *method = counted_method(request);
    LoopCounter *counter = loader_allocate_process(method->loader, sizeof *counter);
    *counter = (LoopCounter){TRIPS_BEFORE_REPLACEMENT, request->symbol.detail, method, request->subject, NULL};
    return counter;
}

/* Assumptions. One that has held goes on holding. */

static bool is_initialized(const Type *type)
{
    return type_has_loaded(type, LOAD_FULL) && type->table.state->initialized;
}

static const void *initialized(const Request *request)
{
    return is_initialized(request->type) ? request->type : NULL;
}

static const uint8_t *settled_static(const Request *request)
{
    Field *field = request->field;
    if (type_class_constructor(field->owner) && !is_initialized(field->owner))
        return NULL;
    const uint8_t *block = field_load(field, request->err) ? jit_runtime->statics(field->owner, request->err) : NULL;
    return block ? block + field->offset : NULL;
}

static const void *static_value(const Request *request)
{
    WordList words = image_file_list(&request->image->file, request->symbol.detail);
    const uint8_t *address = words.count == STATIC_VALUE_WORDS ? settled_static(request) : NULL;
    if (!address)
        return NULL;
    uint32_t offset = words.items[0] >> STATIC_VALUE_OFFSET_SHIFT;
    uint32_t size = words.items[0] - (offset << STATIC_VALUE_OFFSET_SHIFT);
    return memcmp(address + offset, &words.items[1], size) == 0 ? address : NULL;
}

static const void *static_class(const Request *request)
{
    Object *const *slot = (Object *const *)settled_static(request);
    Type *held = slot ? jit_runtime->static_object_type(slot) : NULL;
    return held && (uintptr_t)held == image_resolve(request->image, request->symbol.detail, request->err) ? slot : NULL;
}

static bool has_subject(uint32_t kind)
{
    return kind < REFERENCE_KIND_COUNT ? reference_subject_kind(kind) != SUBJECT_NONE : kind != SYMBOL_TYPE_DEFINITION;
}

static Resolver *const resolvers[SYMBOL_KIND_COUNT] = {
    [REFERENCE_HELPERS] = helpers,
    [REFERENCE_CAST_TABLE] = casts,
    [REFERENCE_NAMED_TYPE] = subject_itself,
    [REFERENCE_TYPE] = loaded_type,
    [REFERENCE_NEW_TYPE] = new_type,
    [REFERENCE_TYPE_STATE] = type_state,
    [REFERENCE_TYPE_OBJECT] = type_object,
    [REFERENCE_STATICS] = statics,
    [REFERENCE_OPEN_THUNK] = open_thunk,
    [REFERENCE_FIELD] = subject_itself,
    [REFERENCE_FIELD_DATA] = field_data,
    [REFERENCE_METHOD] = subject_itself,
    [REFERENCE_CELL] = cell,
    [REFERENCE_DISPATCH_CELL] = dispatch_cell,
    [REFERENCE_VIRTUAL_CALL] = prepared_method,
    [REFERENCE_NATIVE_SLOT] = native_slot,
    [REFERENCE_BOUND_SLOT] = bound_slot,
    [REFERENCE_NATIVE_ENTRY] = native_entry,
    [REFERENCE_LITERAL_SLOT] = literal_slot,
    [REFERENCE_LITERAL] = literal,
    [REFERENCE_COUNTERS] = counters,
    [REFERENCE_PROFILE] = profile,
    [REFERENCE_RECEIVER_SITE] = receiver_site,
    [REFERENCE_LOOP] = loop,
    [REFERENCE_INITIALIZED] = initialized,
    [REFERENCE_STATIC_VALUE] = static_value,
    [REFERENCE_STATIC_CLASS] = static_class,
    [SYMBOL_TYPE_DEFINITION] = type_definition,
    [SYMBOL_TYPE_INSTANCE] = type_instance,
    [SYMBOL_VECTOR] = vector,
    [SYMBOL_ARRAY] = array,
    [SYMBOL_POINTER] = pointer,
    [SYMBOL_BYREF] = byref,
    [SYMBOL_FIELD] = field_at,
    [SYMBOL_METHOD] = method_at,
    [SYMBOL_METHOD_INSTANCE] = method_instance,
    [SYMBOL_FRAME] = frame,
};

uintptr_t image_resolve_slow(Image *image, uint32_t symbol, Error *err)
{
    const ImageSymbol *saved = image_file_item(&image->file, SECTION_SYMBOLS, symbol);
    if (!saved || saved->kind >= SYMBOL_KIND_COUNT)
        return 0;
    Request request = {.image = image, .symbol = *saved, .err = err};
    if (has_subject(saved->kind)) {
        request.subject = saved->subject < symbol ? (void *)image_resolve(image, saved->subject, err) : NULL;
        if (!request.subject)
            return 0;
    }
    uintptr_t value = (uintptr_t)resolvers[saved->kind](&request);
    uintptr_t winner = 0;
    return !value || atomic_compare_exchange_strong(&image->symbol_values[symbol], &winner, value) ? value : winner;
}
