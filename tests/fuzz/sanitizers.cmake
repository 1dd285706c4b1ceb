# The toolchain of the sanitized build: AddressSanitizer, UndefinedBehaviorSanitizer, and the coverage that guides libFuzzer.
set(CLARET_SANITIZED ON)
find_program(CMAKE_C_COMPILER NAMES clang-14 clang REQUIRED)
set(CMAKE_BUILD_TYPE Sanitized CACHE STRING "")

# Adding zero to a null pointer is how an empty vector is walked, and pointer-overflow cannot be told to allow it.
set(CMAKE_C_FLAGS_INIT "-O1 -gline-tables-only -gdwarf-4 -DCLARET_SANITIZED \
-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=pointer-overflow -fno-sanitize-recover=all \
-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uncovered.txt")
