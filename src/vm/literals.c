#include "vm/literals.h"

#include "gc/gc.h"
#include "gc/handles.h"
#include "types/assembly.h"
#include "types/resolve.h"
#include "vm/dispatch.h"
#include "vm/statics.h"

#include <stdlib.h>

#include "vm/linker_known.def"

/* One `ldstr` token. Compiling it only notes where the text is: most literals are messages that are never needed. */
typedef struct Literal {
    Object *string; /* first, since its address stands for the whole */
    Bytes text;
} Literal;

/* A string that only collectible code has asked for so far. It stays interned while any of that code is loaded. */
typedef struct Borrowed {
    String *string;
    GcHandle handle;
    size_t users;
} Borrowed;

/* Guards additions to `interned`, and all use of `borrowed`. A text that is in both has the same string in both. */
static Mutex lock;
static Arena tables;
static Map interned;
static Map borrowed;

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

static bool lends_text(const void *entry, const void *text)
{
    return has_text(((const Borrowed *)entry)->string, text);
}

/* Under the lock. */
static Borrowed *find_borrowed(Bytes text)
{
    return map_find(&borrowed, hash_bytes(text.data, text.size), lends_text, &text);
}

static void give_back(void *data)
{
    Borrowed *entry = data;
    mutex_lock(&lock);
    if (--entry->users == 0) {
        Bytes text = text_of(entry->string);
        map_remove(&borrowed, hash_bytes(text.data, text.size), entry);
        gc_handle_free(entry->handle);
        free(entry);
    }
    mutex_unlock(&lock);
}

static Borrowed *add_borrowed(String *string, uint64_t hash)
{
    Borrowed *entry = malloc(sizeof *entry);
    if (!entry)
        fatal("out of memory for string literals");
    *entry = (Borrowed){string, gc_handle_new(GC_HANDLE_STRONG, &string->header), 0};
    map_add(&tables, &borrowed, hash, entry);
    return entry;
}

/* Interns a text for as long as `loader` lives. `fresh` never moves, and is used unless the text has a string. */
static String *add(Loader *loader, Bytes text, String *fresh)
{
    uint64_t hash = hash_bytes(text.data, text.size);
    mutex_lock(&lock);
    String *string = find(text);
    Borrowed *entry = string ? NULL : find_borrowed(text);
    if (!string && !entry && loader_is_collectible(loader))
        entry = add_borrowed(fresh, hash);
    if (entry) {
        entry->users++;
        loader_on_free(loader, give_back, entry);
        fresh = entry->string;
    }
    if (!string && !loader_is_collectible(loader))
        map_add(&tables, &interned, hash, fresh);
    mutex_unlock(&lock);
    return string ? string : fresh;
}

static String *intern_text(Thread *self, Loader *loader, Bytes utf16, Error *err)
{
    String *string = find(utf16);
    if (string)
        return string;
    size_t length = utf16.size / sizeof(uint16_t);
    unsigned flags = loader_is_collectible(loader) ? GC_NEVER_MOVE : GC_IMMORTAL;
    string = (String *)gc_allocate(&self->mutator, &core_types.string->table, length, flags, err);
    if (!string)
        return NULL;
    if (length)
        memcpy(string->characters, utf16.data, utf16.size);
    return add(loader, utf16, string);
}

String *literal_from_utf16(Thread *self, Bytes utf16, Error *err)
{
    return intern_text(self, loader_global(), utf16, err);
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
    String *found = find(text_of(string));
    if (found)
        return found;
    mutex_lock(&lock);
    const Borrowed *entry = find_borrowed(text_of(string));
    found = entry ? entry->string : NULL;
    mutex_unlock(&lock);
    return found;
}

String *literal_intern(MAYBE_UNUSED Thread *self, Handle string, MAYBE_UNUSED Error *err)
{
    String *given = (String *)handle_get(string);
    String *winner = find(text_of(given));
    if (winner)
        return winner;
    GcHandle pin = gc_handle_new(GC_HANDLE_PINNED, &given->header);
    winner = add(loader_global(), text_of(given), given);
    if (winner != given)
        gc_handle_free(pin);
    return winner;
}

static Literal *new_literal(Loader *loader, Method *body, uint32_t token, Error *err)
{
    Arena arena = arena_open();
    Bytes text;
    Literal *literal = NULL;
    if (resolve_string(body, token, &arena, &text, err)) {
        bool lies_in_file = body->kind == METHOD_KIND_DEFINED && !body->module->assembly->is_dynamic;
        literal = loader_allocate_process(loader, sizeof *literal);
        literal->text = text;
        if (!lies_in_file)
            literal->text.data = text.size ? loader_copy(loader, text.data, text.size) : (const uint8_t *)"";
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
    literal = new_literal(module->loader, body, token, err);
    if (!literal)
        return NULL;
    loader_lock(module->loader);
    if (!module->literals)
        module->literals = loader_allocate_process(module->loader, sizeof(Map));
    if (!map_get(module->literals, token))
        map_put(&module->loader->tables, module->literals, token, literal);
    loader_unlock(module->loader);
    return literal;
}

static Object *fill(Literal *literal, Error *err)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Object *string = (Object *)intern_text(self, loader_at(literal), literal->text, err);
    if (string)
        __atomic_store_n(&literal->string, string, __ATOMIC_RELEASE);
    thread_switch_mode(self, former);
    return string;
}

Object **literal_slot(Method *body, uint32_t token, bool now, Error *err)
{
    bool is_synthetic = body->kind == METHOD_KIND_SYNTHETIC;
    Literal *literal = is_synthetic ? new_literal(body->loader, body, token, err) : module_literal(body, token, err);
    if (!literal || (now && !__atomic_load_n(&literal->string, __ATOMIC_ACQUIRE) && !fill(literal, err)))
        return NULL;
    return &literal->string;
}

uintptr_t helper_string_literal(uintptr_t slot, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    return (uintptr_t)fill((Literal *)slot, err);
}
