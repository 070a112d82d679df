find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)

# What the examples that train a network share. It is not installed.
add_library(kernpick_training STATIC
  training/architecture.cpp
  training/dataset.cpp
  training/idx.cpp
  training/network.cpp
  training/notation.cpp
  training/train.cpp)
target_include_directories(kernpick_training PUBLIC .)
target_link_libraries(kernpick_training PUBLIC kernpick::kernpick PRIVATE fmt::fmt ZLIB::ZLIB)

add_executable(train_mnist train_mnist.cpp)
target_link_libraries(train_mnist PRIVATE kernpick_training CLI11::CLI11 fmt::fmt)

add_executable(one_layer one_layer.cpp)
target_link_libraries(one_layer PRIVATE kernpick::kernpick)
