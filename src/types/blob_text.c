/* types/blob_text.c: signatures as .NET's messages show them. It reads names only, so it works when nothing resolves.
 */
#include "types/internal.h"

enum { TEXT_DEPTH_LIMIT = 16 };

typedef struct Printer {
    Text *text;
    const Metadata *md;
    BlobReader reader;
} Printer;

static void add_type(Printer *printer, uint32_t depth);

static void add_name(Text *text, const char *name_space, const char *name)
{
    text_format(text, "%s%s%s", name_space, *name_space ? "." : "", name);
}

static void add_list(Printer *printer, uint32_t count, const char *separator, uint32_t depth)
{
    for (uint32_t i = 0; i < count && !printer->reader.failed; i++) {
        text_add(printer->text, i ? separator : "");
        add_type(printer, depth);
    }
}

static void add_wrapper(Printer *printer, uint8_t element, uint32_t depth)
{
    add_type(printer, depth);
    if (element == ELEMENT_BYREF || element == ELEMENT_PTR) {
        text_add(printer->text, element == ELEMENT_PTR ? "*" : " ByRef");
        return;
    }
    uint32_t rank = element == ELEMENT_ARRAY ? blob_array_shape(&printer->reader) : 1;
    text_add_char(printer->text, '[');
    for (uint32_t i = 1; i < MIN(rank, UINT8_MAX); i++)
        text_add_char(printer->text, ',');
    text_add_char(printer->text, ']');
}

static void add_simple(Printer *printer, uint8_t element)
{
    const char *name_space = "";
    const char *name = "?";
    const Type *primitive = type_primitive(element);
    if (primitive) {
        name_space = primitive->is_value_type ? "" : primitive->name_space;
        name = primitive->name;
    } else if (element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE) {
        md_type_name(printer->md, blob_type_token(&printer->reader), &name_space, &name);
    }
    add_name(printer->text, name_space, name);
}

static void add_type(Printer *printer, uint32_t depth)
{
    blob_skip_modifiers(&printer->reader);
    if (depth == TEXT_DEPTH_LIMIT || blob_peek(&printer->reader) == ELEMENT_FNPTR) {
        blob_skip_type(&printer->reader);
        text_add(printer->text, "...");
        return;
    }
    uint8_t element = blob_u8(&printer->reader);
    switch (element) {
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        text_format(printer->text, "%s%u", element == ELEMENT_VAR ? "!" : "!!", blob_compressed(&printer->reader));
        break;
    case ELEMENT_GENERICINST:
        add_type(printer, depth + 1);
        text_add_char(printer->text, '<');
        add_list(printer, blob_count(&printer->reader), ",", depth + 1);
        text_add_char(printer->text, '>');
        break;
    case ELEMENT_BYREF:
    case ELEMENT_PTR:
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        add_wrapper(printer, element, depth + 1);
        break;
    default:
        add_simple(printer, element);
    }
}

void blob_text_add_method(Text *text, const Metadata *md, Bytes signature, const char *owner, const char *name)
{
    Printer printer = {text, md, blob_reader(signature)};
    SigHeader header = blob_method_header(&printer.reader);
    add_type(&printer, 0);
    text_format(text, " %s.%s(", owner, name);
    add_list(&printer, header.parameter_count, ", ", 0);
    text_add_char(text, ')');
}
