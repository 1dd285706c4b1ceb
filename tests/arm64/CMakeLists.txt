# What only arm64 needs to have tested. These run in a cross build.
add_executable(print_rows print_rows.c)
target_link_libraries(print_rows PRIVATE jit)
add_launcher(print_rows)
add_dependencies(test-programs print_rows)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME arm64/${name} COMMAND ${PYTHON_PROGRAM} ${script})
    set_tests_properties(arm64/${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT
        "CLARET_TEST_BUILD=${PROJECT_BINARY_DIR};CLARET_TEST_RUNTIME=${LAUNCHERS}/claret")
endforeach()
