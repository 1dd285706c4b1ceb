cmake_minimum_required(VERSION 3.20)
project(claret VERSION 0.1.0 LANGUAGES C ASM)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")

# Objects are read through many types, and stack walks and profilers follow frame pointers.
add_compile_options(-fno-strict-aliasing -fno-omit-frame-pointer -fvisibility=hidden
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Werror>")
add_compile_definitions(_GNU_SOURCE CLARET_VERSION="${PROJECT_VERSION}")
include_directories(src)

# One library for each layer, lowest first. A layer links, and may include, only those before it.
set(below pthread m dl)
foreach(layer base os abi metadata types gc jit vm interop corelib host)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c src/${layer}/*.S)
    if(sources)
        add_library(${layer} STATIC ${sources})
        target_link_libraries(${layer} PUBLIC ${below})
        set(below ${layer})
    endif()
endforeach()
