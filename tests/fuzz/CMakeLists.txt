# Only the sanitized build links the targets. The ordinary one lists their sources, so that they are linted.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
if(NOT CLARET_SANITIZED)
    add_library(fuzz OBJECT ${fuzz_sources})
    return()
endif()

add_executable(fuzz ${fuzz_sources})
target_link_libraries(fuzz PRIVATE runtime)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_test(NAME fuzz/replay
    COMMAND ${PYTHON_PROGRAM} ${PROJECT_SOURCE_DIR}/tests/tools/fuzz.py --build ${PROJECT_BINARY_DIR} --replay)
