cmake_minimum_required(VERSION 3.20)
project(claret_examples C)

find_package(claret REQUIRED)

foreach(name host reload)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE claret::claret)
endforeach()
