# A project of its own, since it needs LibTorch.
cmake_minimum_required(VERSION 3.22)
project(from_libtorch CXX)

find_package(kernpick REQUIRED COMPONENTS torch)
add_executable(from_libtorch from_libtorch.cpp)
target_link_libraries(from_libtorch PRIVATE kernpick::torch)
