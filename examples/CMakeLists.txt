find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)

# What the examples that train a network share. It is not installed.
add_library(kernpick_training STATIC
  training/architecture.cpp
  training/dataset.cpp
  training/graph.cpp
  training/idx.cpp
  training/network.cpp
  training/notation.cpp
  training/options.cpp
  training/parameters.cpp
  training/pick_table.cpp
  training/program.cpp
  training/safetensors.cpp
  training/train.cpp
  training/wiring.cpp)
target_include_directories(kernpick_training PUBLIC .)
target_link_libraries(kernpick_training PUBLIC kernpick::kernpick
                                        PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
                                                ZLIB::ZLIB)

foreach(example attention one_layer train_mlp train_mnist train_resnet)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE kernpick_training)
  kernpick_use_utf8(${example})
endforeach()

add_executable(train_gpt train_gpt/main.cpp train_gpt/settings.cpp train_gpt/text.cpp)
target_link_libraries(train_gpt PRIVATE kernpick_training CLI11::CLI11 fmt::fmt)
kernpick_use_utf8(train_gpt)

add_executable(own_queue own_queue/main.cpp)
target_link_libraries(own_queue PRIVATE kernpick::kernpick)

enable_language(C)
add_executable(from_c from_c.c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(from_c PRIVATE kernpick::kernpick)

set(MPI_CXX_SKIP_MPICXX ON)
if(KERNPICK_BUILD_TESTS AND NOT WIN32)
  find_package(MPI REQUIRED COMPONENTS CXX)
else()
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_FOUND)
  add_executable(train_mpi train_mpi/devices.cpp train_mpi/main.cpp train_mpi/world.cpp)
  target_link_libraries(train_mpi PRIVATE kernpick_training fmt::fmt MPI::MPI_CXX)
  kernpick_use_utf8(train_mpi)
else()
  message(STATUS "train_mpi is left out, since MPI is missing (libopenmpi-dev)")
endif()
