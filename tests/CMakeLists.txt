# The target `test-programs` builds everything that CTest runs.
add_custom_target(test-programs DEPENDS claret libclaret)
find_program(PYTHON_PROGRAM python3)

# In a cross build, scripts run a program through a launcher of the same name, which starts the emulator.
set(LAUNCHERS ${PROJECT_BINARY_DIR})
function(add_launcher target)
    if(CMAKE_CROSSCOMPILING)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
        file(GENERATE OUTPUT ${LAUNCHERS}/${target}
            CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:${target}>' \"$@\"\n"
            FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    endif()
endfunction()
if(CMAKE_CROSSCOMPILING)
    set(LAUNCHERS ${PROJECT_BINARY_DIR}/emulated)
    add_launcher(claret)
    add_custom_command(OUTPUT ${SUPPORT_FOLDER}/framework.image DEPENDS claret ../share/warm-up.cs
        COMMAND ${PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/tools/sdk.py ${PROJECT_SOURCE_DIR}/share/warm-up.cs warm-up
        COMMAND ${PROJECT_SOURCE_DIR}/tools/make-framework-image ${LAUNCHERS}/claret ${SUPPORT_FOLDER}/framework.image
            warm-up/warm-up.dll)
    add_custom_target(framework-image DEPENDS ${SUPPORT_FOLDER}/framework.image)
    # The longest of the random tests do this fraction of their work under an emulator, from the same seeds.
    add_compile_definitions(WORK_DIVISOR=5)
    set(fewer_modes --without=tiered) # the first run of `cached` is much the same
else()
    add_dependencies(test-programs manual)
    add_compile_definitions(WORK_DIVISOR=1)
endif()
add_dependencies(test-programs framework-image)

add_custom_target(unit-programs)
add_dependencies(test-programs unit-programs)

# The folder of Microsoft.NETCore.App, for tests that read real assemblies.
find_program(DOTNET_PROGRAM dotnet HINTS ENV DOTNET_ROOT)
get_filename_component(dotnet_root "${DOTNET_PROGRAM}" REALPATH)
get_filename_component(dotnet_root "${dotnet_root}" DIRECTORY)
if(CMAKE_CROSSCOMPILING)
    set(dotnet_root ${ARM64_ROOT}/dotnet)
endif()
file(GLOB frameworks "${dotnet_root}/shared/Microsoft.NETCore.App/10.*")
list(SORT frameworks COMPARE NATURAL)
list(POP_BACK frameworks framework)

# unit/<layer>/<name>_test.c is one program. Other C files in its folder are shared by that folder's programs.
file(GLOB unit_folders LIST_DIRECTORIES true CONFIGURE_DEPENDS unit/*)
foreach(folder ${unit_folders})
    get_filename_component(layer ${folder} NAME)
    file(GLOB_RECURSE programs CONFIGURE_DEPENDS ${folder}/*_test.c)
    file(GLOB_RECURSE support CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.S)
    list(FILTER support EXCLUDE REGEX "_test\\.c$")
    list(FILTER programs EXCLUDE REGEX "/${OTHER_TARGET}/[^/]*$")
    list(FILTER support EXCLUDE REGEX "/${OTHER_TARGET}/[^/]*$")
    set(libraries runtime cmocka $<$<STREQUAL:${OTHER_TARGET},arm64>:Zydis>)
    if(support)
        add_library(${layer}_support STATIC ${support})
        list(PREPEND libraries ${layer}_support)
    endif()
    foreach(source ${programs})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${layer}_${name} ${source})
        target_link_libraries(${layer}_${name} PRIVATE ${libraries})
        # Tests hand short buffers to inline decoders on purpose, and GCC warns of paths that the length checks exclude.
        target_compile_options(${layer}_${name} PRIVATE -Wno-array-bounds)
        add_dependencies(unit-programs ${layer}_${name})
        add_test(NAME unit/${layer}/${name} COMMAND ${layer}_${name})
        set_tests_properties(unit/${layer}/${name} PROPERTIES ENVIRONMENT CLARET_TEST_FRAMEWORK=${framework})
    endforeach()
endforeach()
target_link_options(types_binder_race_test PRIVATE -Wl,--wrap=assembly_name_hash)
target_link_options(image_assemblies_test PRIVATE -Wl,--wrap=binder_pin_assemblies)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/tools/irtool.c)
    add_executable(irtool tools/irtool.c)
    target_link_libraries(irtool PRIVATE host)
    set_target_properties(irtool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    add_launcher(irtool)
    add_dependencies(test-programs irtool)
endif()

find_program(FILECHECK_PROGRAM NAMES FileCheck-14 FileCheck)
file(GLOB_RECURSE pass_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS jit/*.ir)
list(FILTER pass_tests EXCLUDE REGEX "^jit/${OTHER_TARGET}/")
foreach(file ${pass_tests})
    add_test(NAME ${file} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/run-ir-test ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${file} PROPERTIES
        ENVIRONMENT "IRTOOL=${LAUNCHERS}/irtool;FILECHECK=${FILECHECK_PROGRAM}")
endforeach()

# Each C# program runs in every mode that it asks for. The runner compiles it on first use.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cs)
foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} for_other_target REGEX "^// target: ${OTHER_TARGET}$")
    if(for_other_target)
        continue()
    endif()
    add_test(NAME programs/${name}
        COMMAND ${PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/tools/run_programs.py --build ${PROJECT_BINARY_DIR}
            --claret ${LAUNCHERS}/claret ${fewer_modes} ${name})
    set_tests_properties(programs/${name} PROPERTIES ENVIRONMENT CLARET_TEST_RUNTIME=${LAUNCHERS}/claret)
endforeach()

# The tests below start native tools and hosts of their own, or look into the process. arm64/CMakeLists.txt has
# those that an emulator allows.
if(CMAKE_CROSSCOMPILING)
    add_subdirectory(arm64)
    return()
endif()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/*_test.py)
foreach(script ${cli_tests})
    get_filename_component(name ${script} NAME_WE)
    file(STRINGS ${script} for_other_target REGEX "^# target: ${OTHER_TARGET}$")
    if(for_other_target)
        continue()
    endif()
    add_test(NAME cli/${name} COMMAND ${PYTHON_PROGRAM} ${script})
    set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT CLARET_TEST_BUILD=${PROJECT_BINARY_DIR})
endforeach()

add_test(NAME cli/random_programs
    COMMAND ${PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/tools/random_programs.py --claret $<TARGET_FILE:claret> --count 60)

add_subdirectory(fuzz)

# The limit only ends a test that hangs. The longest tests start first, so that no processor idles at the end.
get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 600)
list(FILTER all_tests INCLUDE REGEX "^cli/")
set_tests_properties(${all_tests} PROPERTIES COST 10)
