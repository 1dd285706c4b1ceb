/* Intel's CET shadow stack, as Linux and glibc offer it. */
#include "os/return_stack.h"

#include "base/text.h"

#include <cpuid.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_C_LIBRARY "2.39"
#define TUNABLES "GLIBC_TUNABLES"
#define FORMER_TUNABLES "CLARET_FORMER_TUNABLES"
/* Without `on`, a process that has threads cannot load a library that lacks the mark. */
#define WANTED_TUNABLES "glibc.cpu.hwcaps=SHSTK:glibc.cpu.x86_shstk=on"

enum { ASK_FOR_STATUS = 0x5005, STRUCTURED_FEATURES = 7, PROPERTY_ALIGNMENT = 8 };

/* Where there is no such stack, the instruction does nothing. The entry on top is this function's own. */
__attribute__((noinline)) const uint8_t *const *return_stack_top(void)
{
    const uint8_t *const *top = NULL;
    __asm__ volatile("rdsspq %0" : "+r"(top));
    return top ? top + 1 : NULL;
}

static bool processor_offers(void)
{
    unsigned words[4];
    return __get_cpuid_count(STRUCTURED_FEATURES, 0, &words[0], &words[1], &words[2], &words[3]) &&
           (words[2] & bit_SHSTK);
}

bool return_stack_is_signed(void)
{
    return false;
}

bool return_stack_is_offered(Error *err)
{
    uint64_t features;
    if (syscall(SYS_arch_prctl, ASK_FOR_STATUS, &features) != 0)
        return error_set(err, ERR_NOT_SUPPORTED, "the kernel has none for programs (CONFIG_X86_USER_SHADOW_STACK)");
    if (strverscmp(gnu_get_libc_version(), FIRST_C_LIBRARY) < 0)
        return error_set(err, ERR_NOT_SUPPORTED, "glibc is version %s, and " FIRST_C_LIBRARY " is needed",
                         gnu_get_libc_version());
    return processor_offers() || error_set(err, ERR_NOT_SUPPORTED, "the processor has none");
}

/* The segment is one note, named "GNU", that holds a list of properties. */
static bool has_mark(const uint8_t *segment, size_t size)
{
    struct {
        uint32_t type;
        uint32_t size;
        uint32_t bits;
    } property;
    for (size_t at = sizeof(Elf64_Nhdr) + sizeof "GNU"; at + sizeof property <= size;) {
        memcpy(&property, segment + at, sizeof property);
        if (property.type == GNU_PROPERTY_X86_FEATURE_1_AND)
            return property.bits & GNU_PROPERTY_X86_FEATURE_1_SHSTK;
        at += align_up(2 * sizeof(uint32_t) + (size_t)property.size, PROPERTY_ALIGNMENT);
    }
    return false;
}

static bool holds(Bytes file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

bool return_stack_suits_file(Bytes file)
{
    Elf64_Ehdr header;
    if (file.size < sizeof header || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, file.data, sizeof header);
    if (!holds(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        memcpy(&segment, file.data + header.e_phoff + index * sizeof segment, sizeof segment);
        if (segment.p_type == PT_GNU_PROPERTY && holds(file, segment.p_offset, segment.p_filesz))
            return has_mark(file.data + segment.p_offset, segment.p_filesz);
    }
    return false;
}

static int lacks_mark(struct dl_phdr_info *object, MAYBE_UNUSED size_t size, MAYBE_UNUSED void *unused)
{
    if (object->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) /* the kernel's own code */
        return false;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type == PT_GNU_PROPERTY)
            return !has_mark((const uint8_t *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz);
    }
    return true;
}

static bool suits_folder(Arena *arena, const char *folder)
{
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        Bytes file;
        Error err;
        if (!text_matches("*.so", *name) || !file_map(path_join(arena, folder, *name), &file, &err))
            continue;
        bool suits = return_stack_suits_file(file);
        file_unmap(file);
        if (!suits)
            return false;
    }
    return true;
}

bool return_stack_suits_libraries(const Strings *folders)
{
    Arena arena = arena_open();
    bool suits = !dl_iterate_phdr(lacks_mark, NULL);
    VECTOR_EACH(folder, folders)
        suits = suits && suits_folder(&arena, *folder);
    arena_close(&arena);
    return suits;
}

static void run_again(Arena *arena, Bytes command_line, Error *err)
{
    Strings words = {0};
    for (size_t at = 0; at < command_line.size; at += strlen((const char *)command_line.data + at) + 1)
        VECTOR_PUSH(arena, &words, (const char *)command_line.data + at);
    VECTOR_PUSH(arena, &words, NULL);
    const char *former = getenv(TUNABLES);
    const char *wanted = former ? arena_format(arena, "%s:" WANTED_TUNABLES, former) : WANTED_TUNABLES;
    if (setenv(FORMER_TUNABLES, former ? former : "", true) == 0 && setenv(TUNABLES, wanted, true) == 0)
        execv((const char *)getauxval(AT_EXECFN), (char *const *)words.items);
    error_set(err, ERR_NOT_SUPPORTED, "the process cannot start again to turn it on: %s", strerror(errno));
    return_stack_finish_restart();
}

void return_stack_restart(Error *err)
{
    Arena arena = arena_open();
    Bytes command_line;
    if (file_read(&arena, "/proc/self/cmdline", &command_line, err))
        run_again(&arena, command_line, err);
    arena_close(&arena);
}

bool return_stack_finish_restart(void)
{
    const char *former = getenv(FORMER_TUNABLES);
    if (!former)
        return false;
    if (*former)
        setenv(TUNABLES, former, true);
    else
        unsetenv(TUNABLES);
    unsetenv(FORMER_TUNABLES);
    return true;
}
