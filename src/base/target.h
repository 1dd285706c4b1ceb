/* base/target.h: the processor that claret is built for. What depends on it is in folders named `x64` or `arm64`, of
 * which the build takes one kind. Assembly files may include this header too. */
#pragma once

#define TARGET_TEXT(path) #path

/* TARGET_FILE names a header in the target's folder. The names are .NET's. */
/* clang-format off */
#if defined(__x86_64__)
#define TARGET_FILE(folder, name) TARGET_TEXT(folder/x64/name)
#define TARGET_NAME "x64"
#define TARGET_ROOT_VARIABLE "DOTNET_ROOT_X64"
#define TARGET_ELF_MACHINE EM_X86_64
#define TARGET_PE_MACHINE PE_MACHINE_AMD64
#elif defined(__aarch64__)
#define TARGET_FILE(folder, name) TARGET_TEXT(folder/arm64/name)
#define TARGET_NAME "arm64"
#define TARGET_ROOT_VARIABLE "DOTNET_ROOT_ARM64"
#define TARGET_ELF_MACHINE EM_AARCH64
#define TARGET_PE_MACHINE PE_MACHINE_ARM64
#else
#error "claret runs on x86-64 and on arm64"
#endif
/* clang-format on */
