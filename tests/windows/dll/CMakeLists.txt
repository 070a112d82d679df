# Tests of the installed DLL, outside kernpick's own build. tools/check-windows builds and runs them.
cmake_minimum_required(VERSION 3.22)
project(kernpick_dll_tests LANGUAGES CXX)

find_package(kernpick REQUIRED)
find_package(GTest REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=120)

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE kernpick::kernpick)
set_target_properties(plugin PROPERTIES PREFIX "")

add_executable(dll_tests dll_test.cpp)
target_link_libraries(dll_tests PRIVATE kernpick::kernpick GTest::gmock_main)
