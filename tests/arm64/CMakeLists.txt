# What only arm64 needs to have tested. These run in a cross build.
add_executable(print_rows print_rows.c)
add_executable(print_simd_rows print_simd_rows.c)
add_executable(stock_host stock_host.c)
target_link_libraries(print_rows PRIVATE jit)
target_link_libraries(print_simd_rows PRIVATE jit)
add_dependencies(print_rows print_simd_rows)
foreach(program print_rows print_simd_rows stock_host)
    add_launcher(${program})
    add_dependencies(test-programs ${program})
endforeach()

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
set(environment CLARET_TEST_BUILD=${PROJECT_BINARY_DIR} CLARET_TEST_RUNTIME=${LAUNCHERS}/claret
    CLARET_TEST_FRAMEWORK=${framework} "CLARET_TEST_EMULATOR='${emulator}'" CLARET_TEST_CC=${CMAKE_C_COMPILER})
file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME arm64/${name} COMMAND ${PYTHON_PROGRAM} ${script})
    set_tests_properties(arm64/${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT "${environment}")
endforeach()
# On an idle core these take under half a minute, and the comparison with the stock runtime one minute.
set_tests_properties(arm64/rows_test arm64/first_faults_test arm64/masks_test PROPERTIES TIMEOUT 300)
set_tests_properties(arm64/intrinsics_test PROPERTIES TIMEOUT 600)

# The other scripts of tests/cli are about x86-64, or need the launchers and the `dotnet` of an arm64 SDK.
foreach(name broken_input check compiler embedding images importer options process profile publish running_out
        shadow_stack stress tracing)
    add_test(NAME cli/${name}_test COMMAND ${PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/run_cli.py ${name}_test)
    set_tests_properties(cli/${name}_test PROPERTIES TIMEOUT 1200 COST 10 ENVIRONMENT "${environment}")
endforeach()
