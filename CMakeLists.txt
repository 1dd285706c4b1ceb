cmake_minimum_required(VERSION 3.20)
project(claret VERSION 0.1.0 LANGUAGES C ASM)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")

# Objects are read through many types, and stack walks and profilers follow frame pointers.
# The same objects make the program and the library. Thread-local variables stay one load away in both, which a
# library that is opened late can afford only while they are small: see tests/cli/embedding_test.py.
add_compile_options(-fPIC -ftls-model=initial-exec -fno-strict-aliasing -fno-omit-frame-pointer -fvisibility=hidden
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Werror>")
add_compile_definitions(_GNU_SOURCE CLARET_VERSION="${PROJECT_VERSION}")
add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-pie> LINKER:-z,relro,-z,now,-z,noexecstack)
# The linker drops the CET notes if one input lacks them, as Debian's start-up files do. Those and our static libraries
# are plain C, so the note for shadow stacks is true regardless; the one for endbr64 is left to the toolchain.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(OTHER_TARGET arm64)
    set(PROTECTION_LINK_FLAG -Wl,-z,shstk)
    add_compile_options(-fcf-protection=full)
    add_link_options(${PROTECTION_LINK_FLAG})
else()
    # C must compute what it does on x86-64, since the compiler folds constants with it.
    set(OTHER_TARGET x64)
    add_compile_options(-mbranch-protection=standard -fsigned-char -ffp-contract=off)
endif()
include_directories(src include)

# Support files, which src/os/own_files.c finds from the running binary, are built here and installed as a whole.
set(SUPPORT_FOLDER ${PROJECT_BINARY_DIR}/lib/claret)
file(MAKE_DIRECTORY ${SUPPORT_FOLDER})

# Linked statically, so that the program needs only the C library. Zydis is opened when --dump first needs it.
find_library(JSON_C_LIBRARY libjson-c.a REQUIRED)
find_library(MD_LIBRARY libmd.a REQUIRED)
find_library(DEFLATE_LIBRARY libdeflate.a REQUIRED)

# One library for each layer, lowest first. A layer links, and may include, only those before it.
set(below ${JSON_C_LIBRARY} ${MD_LIBRARY} ${DEFLATE_LIBRARY} pthread m dl)
foreach(layer base os abi metadata types gc jit vm interop image trace check corelib host)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c src/${layer}/*.S)
    list(FILTER sources EXCLUDE REGEX "/${OTHER_TARGET}/[^/]*$")
    add_library(${layer} STATIC ${sources})
    target_link_libraries(${layer} PUBLIC ${below})
    set(below ${layer})
endforeach()

# Images are valid only for the sources that made them.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT build_identity.c DEPENDS ${all_sources} cmake/identity.cmake
    COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${PROJECT_SOURCE_DIR}/cmake/identity.cmake)
target_sources(image PRIVATE build_identity.c)

set_source_files_properties(src/trace/flame_graph.S PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/src/trace/flame_graph.html)

# Nothing refers to CoreLib's entry points by symbol, so a program that runs managed code takes that layer whole.
add_library(runtime INTERFACE)
target_link_libraries(runtime INTERFACE -Wl,--whole-archive $<TARGET_FILE:corelib> -Wl,--no-whole-archive host)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(claret ${cli_sources})
target_link_libraries(claret PRIVATE runtime)

# libclaret.so, for include/claret.h and for hosts written for CoreCLR. Its threads outlive dlclose, hence nodelete.
file(GLOB embed_sources CONFIGURE_DEPENDS src/embed/*.c)
add_library(libclaret SHARED ${embed_sources})
set_target_properties(libclaret PROPERTIES OUTPUT_NAME claret SOVERSION 1)
target_link_libraries(libclaret PRIVATE runtime)
target_link_options(libclaret PRIVATE
    LINKER:--no-undefined,-z,nodelete,--version-script=${PROJECT_SOURCE_DIR}/src/embed/exports.map)

# The two small libraries of `claret exec`: see src/embed/support/redirect.c and src/host/private_root.h.
add_library(redirect MODULE src/embed/support/redirect.c)
set_target_properties(redirect PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${SUPPORT_FOLDER})
add_dependencies(libclaret redirect)
add_custom_command(TARGET libclaret POST_BUILD VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -shared -nostdlib -o ${SUPPORT_FOLDER}/forward.so
        ${PROTECTION_LINK_FLAG} -Wl,-z,noexecstack,-rpath,$ORIGIN,--no-as-needed $<TARGET_LINKER_FILE:libclaret>
    BYPRODUCTS ${SUPPORT_FOLDER}/forward.so)

# An image suits one set of processor features, so a cross build makes one only for its tests.
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT ${SUPPORT_FOLDER}/framework.image DEPENDS claret share/warm-up.cs tools/make-framework-image
        COMMAND ${PROJECT_SOURCE_DIR}/tools/make-framework-image $<TARGET_FILE:claret> ${SUPPORT_FOLDER}/framework.image)
    add_custom_target(framework-image ALL DEPENDS ${SUPPORT_FOLDER}/framework.image)
endif()

include(packaging/install.cmake)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
