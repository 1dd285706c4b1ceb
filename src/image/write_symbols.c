/* The recipes by which another process finds what saved code refers to. image/symbols.c follows them. */
#include "image/writing.h"
#include "jit/replacement.h"
#include "metadata/blob.h"
#include "types/field.h"
#include "types/method.h"

#include <string.h>

static uint32_t write_symbol(Writer *writer, unsigned kind, uint32_t subject, uint32_t detail)
{
    if (subject == NOT_SAVED || detail == NOT_SAVED || writer->symbols.count == IMAGE_MOST_SYMBOLS)
        return NOT_SAVED;
    uint64_t key = (uint64_t)detail << 32 | subject << 8 | kind;
    uint32_t number;
    if (number_find(&writer->recipes, key, &number))
        return number;
    VECTOR_PUSH(writer->arena, &writer->symbols, (ImageSymbol){kind, subject, detail});
    return number_keep(writer, &writer->recipes, key, writer->symbols.count - 1);
}

static uint32_t write_root(Writer *writer, Module *module)
{
    uint32_t assembly = write_assembly(writer, module);
    VECTOR_EACH(root, &writer->roots) {
        if (*root == assembly)
            return assembly;
    }
    if (assembly != NOT_SAVED)
        VECTOR_PUSH(writer->arena, &writer->roots, assembly);
    return assembly;
}

static uint32_t write_type(Writer *writer, Type *type);

static uint32_t write_types(Writer *writer, Type *const *types, uint32_t count)
{
    uint32_t symbols[IMAGE_MOST_ARGUMENTS];
    if (count > COUNT_OF(symbols))
        return NOT_SAVED;
    for (uint32_t i = 0; i < count; i++) {
        symbols[i] = write_type(writer, types[i]);
        if (symbols[i] == NOT_SAVED)
            return NOT_SAVED;
    }
    return write_list(writer, symbols, count * sizeof *symbols);
}

static uint32_t write_type(Writer *writer, Type *type)
{
    static const uint8_t wrappers[] = {[ELEMENT_SZARRAY] = SYMBOL_VECTOR,
                                       [ELEMENT_ARRAY] = SYMBOL_ARRAY,
                                       [ELEMENT_PTR] = SYMBOL_POINTER,
                                       [ELEMENT_BYREF] = SYMBOL_BYREF};
    if (type->element < COUNT_OF(wrappers) && wrappers[type->element])
        return write_symbol(writer, wrappers[type->element], write_type(writer, type->target), type->rank);
    if (type_is_descriptor(type))
        return NOT_SAVED;
    if (type->definition == type)
        return write_symbol(writer, SYMBOL_TYPE_DEFINITION, write_root(writer, type->module), type->token);
    uint32_t definition = write_type(writer, type->definition);
    return write_symbol(writer, SYMBOL_TYPE_INSTANCE, definition,
                        write_types(writer, type->arguments, type->argument_count));
}

uint32_t write_method(Writer *writer, Method *method)
{
    if (!method || method->kind == METHOD_KIND_SYNTHETIC)
        return NOT_SAVED;
    uint32_t member = write_symbol(writer, SYMBOL_METHOD, write_type(writer, method->owner), method->index);
    if (!method->argument_count || method_is_generic_definition(method))
        return member;
    return write_symbol(writer, SYMBOL_METHOD_INSTANCE, member,
                        write_types(writer, method->arguments, method->argument_count));
}

static uint32_t write_subject(Writer *writer, const Reference *reference)
{
    const Field *field = reference->subject;
    switch (reference_subject_kind(reference->kind)) {
    case SUBJECT_TYPE:
        return write_type(writer, reference->subject);
    case SUBJECT_FIELD:
        return write_symbol(writer, SYMBOL_FIELD, write_type(writer, field->owner), field->index);
    case SUBJECT_METHOD:
        return write_method(writer, reference->subject);
    default:
        return 0;
    }
}

static uint32_t write_profile(Writer *writer, const Linkage *linkage)
{
    for (uint32_t i = 0; i < linkage->reference_count; i++) {
        if (linkage->references[i].kind == REFERENCE_PROFILE)
            return write_reference(writer, linkage, &linkage->references[i]);
    }
    return NOT_SAVED;
}

static uint32_t write_frame(Writer *writer, uint32_t method, const BaselineFrame *frame)
{
    size_t size = sizeof *frame + frame->variable_count * sizeof *frame->variables;
    return write_symbol(writer, SYMBOL_FRAME, method, write_list(writer, frame, size));
}

static uint32_t write_static_value(Writer *writer, const Reference *reference)
{
    uint32_t words[STATIC_VALUE_WORDS] = {reference->detail};
    memcpy(&words[1], &reference->value, sizeof reference->value);
    return write_list(writer, words, sizeof words);
}

uint32_t write_reference(Writer *writer, const Linkage *linkage, const Reference *reference)
{
    uint32_t subject = write_subject(writer, reference);
    uint32_t detail = reference->detail;
    switch (reference->kind) {
    case REFERENCE_NAMED_TYPE:
    case REFERENCE_FIELD:
    case REFERENCE_METHOD:
        return subject;
    case REFERENCE_RECEIVER_SITE:
        subject = write_profile(writer, linkage);
        break;
    case REFERENCE_LOOP:
        subject = write_frame(writer, subject, ((const LoopCounter *)reference->address)->frame);
        break;
    case REFERENCE_STATIC_VALUE:
        detail = write_static_value(writer, reference);
        break;
    case REFERENCE_STATIC_CLASS:
        detail = write_type(writer, (Type *)reference->value);
        break;
    default:
        break;
    }
    return write_symbol(writer, reference->kind, subject, detail);
}
