#include "vm/literals.h"

#include "gc/gc.h"
#include "gc/handles.h"
#include "types/assembly.h"
#include "types/resolve.h"
#include "vm/dispatch.h"
#include "vm/statics.h"

#include "vm/linker_known.def"

/* One `ldstr` token. Compiling it only notes where the text is: most literals are messages that are never needed. */
typedef struct Literal {
    Object *string; /* first, since its address stands for the whole */
    Bytes text;
} Literal;

/* Guards additions to the table and to the modules' maps. */
static Mutex lock;
static Arena tables;
static Map interned;

static Bytes text_of(const String *string)
{
    return (Bytes){(const uint8_t *)string->characters, string->length * sizeof(uint16_t)};
}

static bool has_text(const void *string, const void *text)
{
    return bytes_equal(text_of(string), *(const Bytes *)text);
}

static String *find(Bytes text)
{
    return map_find(&interned, hash_bytes(text.data, text.size), has_text, &text);
}

/* `string` never moves. Returns it, or the one that another thread has added meanwhile. */
static String *add(String *string)
{
    Bytes text = text_of(string);
    uint64_t hash = hash_bytes(text.data, text.size);
    mutex_lock(&lock);
    String *winner = map_find(&interned, hash, has_text, &text);
    if (!winner)
        map_add(&tables, &interned, hash, string);
    mutex_unlock(&lock);
    return winner ? winner : string;
}

String *literal_from_utf16(Thread *self, Bytes utf16, Error *err)
{
    String *string = find(utf16);
    if (string)
        return string;
    size_t length = utf16.size / sizeof(uint16_t);
    string = (String *)gc_allocate(&self->mutator, &core_types.string->table, length, GC_IMMORTAL, err);
    if (!string)
        return NULL;
    if (length)
        memcpy(string->characters, utf16.data, utf16.size);
    return add(string);
}

bool literals_start(Thread *self, Error *err)
{
    tables = arena_open();
    if (!dispatch_prepare(core_types.string, err))
        return false;
    String *empty = literal_from_utf16(self, (Bytes){(const uint8_t *)"", 0}, err);
    *(String **)statics_known_address(&FIELD_STRING_EMPTY) = empty;
    return empty;
}

String *literal_find(const String *string)
{
    return find(text_of(string));
}

String *literal_intern(MAYBE_UNUSED Thread *self, Handle string, MAYBE_UNUSED Error *err)
{
    String *given = (String *)handle_get(string);
    String *winner = literal_find(given);
    if (winner)
        return winner;
    GcHandle pin = gc_handle_new(GC_HANDLE_PINNED, &given->header);
    winner = add(given);
    if (winner != given)
        gc_handle_free(pin);
    return winner;
}

static Literal *new_literal(Method *body, uint32_t token, Error *err)
{
    Arena arena = arena_open();
    Bytes text;
    Literal *literal = NULL;
    if (resolve_string(body, token, &arena, &text, err)) {
        bool lies_in_file = body->kind == METHOD_KIND_DEFINED && !body->module->assembly->is_dynamic;
        literal = loader_allocate_process(body->loader, sizeof *literal);
        literal->text = text;
        if (!lies_in_file)
            literal->text.data = text.size ? loader_copy(body->loader, text.data, text.size) : (const uint8_t *)"";
    }
    arena_close(&arena);
    return literal;
}

/* Shared by all the code of a module, so that a method's later tiers find the slots that its first has filled. */
static Literal *module_literal(Method *body, uint32_t token, Error *err)
{
    Module *module = body->module;
    Map *literals = atomic_load_explicit(&module->literals, memory_order_acquire);
    Literal *literal = literals ? map_get(literals, token) : NULL;
    if (literal)
        return literal;
    literal = new_literal(body, token, err);
    if (!literal)
        return NULL;
    mutex_lock(&lock);
    if (!module->literals)
        module->literals = loader_allocate_process(module->loader, sizeof(Map));
    if (!map_get(module->literals, token))
        map_put(&tables, module->literals, token, literal);
    mutex_unlock(&lock);
    return literal;
}

static Object *fill(Literal *literal, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Object *string = (Object *)literal_from_utf16(self, literal->text, err);
    if (string)
        __atomic_store_n(&literal->string, string, __ATOMIC_RELEASE);
    thread_switch_mode(self, former);
    return string;
}

Object **literal_slot(Method *body, uint32_t token, bool now, Error *err)
{
    bool is_synthetic = body->kind == METHOD_KIND_SYNTHETIC;
    Literal *literal = is_synthetic ? new_literal(body, token, err) : module_literal(body, token, err);
    if (!literal || (now && !__atomic_load_n(&literal->string, __ATOMIC_ACQUIRE) && !fill(literal, err)))
        return NULL;
    return &literal->string;
}

uintptr_t helper_string_literal(uintptr_t slot, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    return (uintptr_t)fill((Literal *)slot, err);
}
