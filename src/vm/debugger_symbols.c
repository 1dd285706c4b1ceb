#include "vm/debugger_symbols.h"

#include "base/vector.h"
#include "types/names.h"
#include "vm/code_heap.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { INTERFACE_VERSION = 1, ACTION_ADD = 1, ACTION_REMOVE = 2, BREAKPOINT_INSTRUCTION = 0xCC };
enum { SECTION_CODE = 1, SECTION_SYMBOLS, SECTION_NAMES, SECTION_COUNT };

#define CODE_SECTION_NAME "\0.text"

/* An ELF file in memory that says where some methods are. Its symbols follow, and then all names. */
typedef struct SymbolFile {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
} SymbolFile;

/* This, the list and the two symbols for it are as gdb expects them. */
typedef struct Entry {
    struct Entry *next;
    struct Entry *previous;
    const SymbolFile *file;
    uint64_t file_size;
} Entry;

typedef struct EntryList {
    uint32_t version;
    uint32_t action;
    Entry *subject;
    Entry *first;
} EntryList;

/* Code is added in the order of its addresses. */
typedef struct Symbols {
    VECTOR(Elf64_Sym) table;
    Text names;
    const uint8_t *end;
} Symbols;

__attribute__((visibility("default")))
EntryList entry_list __asm__("__jit_debug_descriptor") = {.version = INTERFACE_VERSION};
__attribute__((visibility("default"), noinline)) void tell_debugger(void) __asm__("__jit_debug_register_code");

static Mutex lock;
static _Atomic bool has_caught_up;

void tell_debugger(void)
{
    __asm__ volatile("" ::: "memory");
}

/* A debugger that knows the interface keeps a breakpoint on its function. */
static bool is_debugger_listening(void)
{
    return *(const volatile uint8_t *)tell_debugger == BREAKPOINT_INSTRUCTION;
}

static void announce(uint32_t action, Entry *entry)
{
    entry_list.action = action;
    entry_list.subject = entry;
    tell_debugger();
}

static void list_entry(Entry *entry)
{
    mutex_lock(&lock);
    entry->next = entry_list.first;
    if (entry->next)
        entry->next->previous = entry;
    entry_list.first = entry;
    announce(ACTION_ADD, entry);
    mutex_unlock(&lock);
}

static void withdraw_entry(void *data)
{
    Entry *entry = data;
    mutex_lock(&lock);
    *(entry->previous ? &entry->previous->next : &entry_list.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    announce(ACTION_REMOVE, entry);
    mutex_unlock(&lock);
    free(entry);
}

static Symbols open_symbols(Arena *arena)
{
    Symbols symbols = {.names.arena = arena};
    text_add_bytes(&symbols.names, CODE_SECTION_NAME, sizeof CODE_SECTION_NAME);
    VECTOR_PUSH(arena, &symbols.table, (Elf64_Sym){0});
    return symbols;
}

static void add_symbol(const Code *code, void *context)
{
    Symbols *symbols = context;
    Elf64_Sym symbol = {
        .st_name = (Elf64_Word)symbols->names.length,
        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
        .st_shndx = SECTION_CODE,
        .st_value = (uintptr_t)code->start,
        .st_size = code->size,
    };
    VECTOR_PUSH(symbols->names.arena, &symbols->table, symbol);
    text_add(&symbols->names, names_method(symbols->names.arena, code->method));
    text_add_char(&symbols->names, '\0');
    symbols->end = code->start + code->size;
}

static SymbolFile describe_file(const Symbols *symbols)
{
    uintptr_t start = symbols->table.items[1].st_value;
    size_t table_size = symbols->table.count * sizeof(Elf64_Sym);
    return (SymbolFile){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = TARGET_ELF_MACHINE,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(SymbolFile, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTION_COUNT,
                   .e_shstrndx = SECTION_NAMES},
        .sections[SECTION_CODE] = {.sh_name = 1,
                                   .sh_type = SHT_NOBITS,
                                   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                   .sh_addr = start,
                                   .sh_size = (uintptr_t)symbols->end - start},
        .sections[SECTION_SYMBOLS] = {.sh_type = SHT_SYMTAB,
                                      .sh_offset = sizeof(SymbolFile),
                                      .sh_size = table_size,
                                      .sh_link = SECTION_NAMES,
                                      .sh_info = 1, /* the first global symbol */
                                      .sh_entsize = sizeof(Elf64_Sym)},
        .sections[SECTION_NAMES] = {.sh_type = SHT_STRTAB,
                                    .sh_offset = sizeof(SymbolFile) + table_size,
                                    .sh_size = symbols->names.length},
    };
}

/* Null if there is nothing to name or no memory for it, which only costs the debugger some names. */
static Entry *publish(const Symbols *symbols)
{
    size_t table_size = symbols->table.count * sizeof(Elf64_Sym);
    size_t file_size = sizeof(SymbolFile) + table_size + symbols->names.length;
    Entry *entry = symbols->end ? malloc(sizeof *entry + file_size) : NULL;
    if (!entry)
        return NULL;
    SymbolFile *file = (SymbolFile *)(entry + 1);
    *file = describe_file(symbols);
    memcpy(file + 1, symbols->table.items, table_size);
    memcpy((uint8_t *)(file + 1) + table_size, symbols->names.data, symbols->names.length);
    *entry = (Entry){.file = file, .file_size = file_size};
    list_entry(entry);
    return entry;
}

void claret_name_methods(void)
{
    if (atomic_exchange(&has_caught_up, true))
        return;
    Arena scratch = arena_open();
    Symbols symbols = open_symbols(&scratch);
    code_heap_visit(false, add_symbol, &symbols);
    publish(&symbols);
    arena_close(&scratch);
}

/* Once a debugger has been here, every method is listed, so that the next one finds them all. */
void debugger_symbols_note(Loader *loader, const Code *code)
{
    if (!has_caught_up) {
        if (LIKELY(!is_debugger_listening()))
            return;
        claret_name_methods();
        if (!loader_is_collectible(loader))
            return;
    }
    Arena scratch = arena_open();
    Symbols symbols = open_symbols(&scratch);
    add_symbol(code, &symbols);
    Entry *entry = publish(&symbols);
    if (entry)
        loader_on_free(loader, withdraw_entry, entry);
    arena_close(&scratch);
}
