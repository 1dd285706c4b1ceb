/* image/format.h: an image, as it lies in a file. docs/internals/images.md gives the reasons.
 * Only the build of claret that wrote an image reads it, so the layout is that of these structures, and may change
 * freely. Offsets count from the start of the file.
 *
 *   header, a checksum for each block of the body, padding to a block; then the body: sections and records */
#pragma once

#include "jit/references.h"
#include "vm/saved_code.h"

#define IMAGE_MAGIC "claretim"
#define IMAGE_EXTENSION ".image"

enum { IMAGE_BLOCK_SIZE = 4096, IMAGE_ALIGNMENT = 8, IMAGE_LARGEST_SIZE = 1 << 30 };

typedef enum ImageSectionKind {
    SECTION_ASSEMBLIES, /* ImageAssembly */
    SECTION_BINDINGS,   /* ImageBinding */
    SECTION_CLOSURES,   /* ImageClosure */
    SECTION_SYMBOLS,    /* ImageSymbol */
    SECTION_WORDS,      /* uint32_t: lists, each led by its length */
    SECTION_INDEX,      /* ImageEntry: a hash table, with a power of two of them, that is never full */
    SECTION_COUNT
} ImageSectionKind;

typedef struct ImageSection {
    uint32_t offset;
    uint32_t count;
} ImageSection;

typedef struct ImageHeader {
    char magic[8];
    uint64_t checksum;      /* of the rest of the header */
    uint64_t compatibility; /* see image/identity.h */
    uint64_t seed;          /* of the blocks' checksums, so that pieces of two files cannot pass as one */
    uint32_t size;
    uint32_t body_offset;
    ImageSection sections[SECTION_COUNT];
} ImageHeader;

typedef struct ImageAssembly {
    uint64_t fingerprint;
    uint32_t name; /* a list of words that holds the simple name and a NUL */
    uint32_t unused;
} ImageAssembly;

/* What an AssemblyRef row was bound to. */
typedef struct ImageBinding {
    uint32_t source;
    uint32_t row;
    uint32_t target;
    uint32_t is_plain; /* the default context answered with its assembly of that name, and will again */
} ImageBinding;

/* An assembly, with all the bindings that led on from it when some code was compiled. */
typedef struct ImageClosure {
    uint32_t assembly;
    uint32_t bindings; /* a list */
} ImageClosure;

/* A symbol is a recipe for one word of the process. These kinds name the subjects of the kinds of ReferenceKind. */
typedef enum SymbolKind {
    SYMBOL_TYPE_DEFINITION = REFERENCE_KIND_COUNT, /* subject: an assembly. detail: the token */
    SYMBOL_TYPE_INSTANCE,                          /* detail: a list of types */
    SYMBOL_VECTOR,
    SYMBOL_ARRAY, /* detail: the rank */
    SYMBOL_POINTER,
    SYMBOL_BYREF,
    SYMBOL_FIELD,           /* subject: the owner. detail: the index */
    SYMBOL_METHOD,          /* likewise */
    SYMBOL_METHOD_INSTANCE, /* detail: a list of types */
    SYMBOL_FRAME,           /* subject: a method. detail: a list that holds its BaselineFrame */
    SYMBOL_KIND_COUNT
} SymbolKind;

/* The subject is an earlier symbol. That of a RECEIVER_SITE is a PROFILE, and that of a LOOP is a FRAME. The detail of
 * a STATIC_VALUE is a list of its reference's detail and value, and that of a STATIC_CLASS is a type. */
typedef struct ImageSymbol {
    uint32_t kind : 8;
    uint32_t subject : 24;
    uint32_t detail;
} ImageSymbol;

enum { IMAGE_MOST_SYMBOLS = 1 << 24, IMAGE_MOST_ARGUMENTS = 32, STATIC_VALUE_WORDS = 3 };

typedef struct ImageEntry {
    uint32_t key; /* the upper half of image_method_key */
    uint32_t grade : 2;
    uint32_t position : 30; /* of the record, in units of IMAGE_ALIGNMENT; 0 in an empty entry */
} ImageEntry;

/* The field holds what is to be added to the symbol. */
typedef struct ImageRelocation {
    WideField field;
    uint32_t symbol;
} ImageRelocation;

/* The parts that follow a record, each aligned. name, item, count */
#define IMAGE_RECORD_PARTS(PART)                              \
    PART(closures, uint32_t, closure_count)                   \
    PART(requirements, uint32_t, requirement_count)           \
    PART(relocations, ImageRelocation, relocation_count)      \
    PART(instructions, uint8_t, code.size)                    \
    PART(handlers, Handler, code.handler_count)               \
    PART(inline_frames, InlineFrame, code.inline_frame_count) \
    PART(slots, FrameSlot, code.slot_count)                   \
    PART(safepoints, Safepoint, code.safepoint_count)         \
    PART(ranges, HandlerRange, code.range_count)              \
    PART(positions, Position, code.position_count)

/* One piece of code. Handlers and inline frames hold symbols in place of pointers, plus one so that null is kept. */
typedef struct ImageRecord {
    uint32_t method; /* a symbol */
    uint32_t closure_count;
    uint32_t own_closure_count; /* the first ones, of the assemblies that name the method itself */
    uint32_t requirement_count; /* symbols that must resolve though no field holds them; assumptions come first */
    uint32_t relocation_count;
    bool wants_profile;
    Code code; /* with null pointers */
} ImageRecord;

typedef struct RecordView {
    const ImageRecord *record;
#define PART(name, item, count) const item *name;
    IMAGE_RECORD_PARTS(PART)
#undef PART
} RecordView;
