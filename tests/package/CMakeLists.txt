# A user's project, outside kernpick's own build. `tools/check-all package` builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(kernpick_user LANGUAGES CXX)

find_package(kernpick REQUIRED)

add_executable(public_interface public_interface.cpp)
target_link_libraries(public_interface PRIVATE kernpick::kernpick)
target_compile_definitions(public_interface PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(public_interface PRIVATE -Wall -Wextra -Werror)
# Warnings in kernpick's headers count too.
set_target_properties(public_interface PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
