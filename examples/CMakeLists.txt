find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)

# What the examples that train a network share. It is not installed.
add_library(kernpick_training STATIC
  training/architecture.cpp
  training/dataset.cpp
  training/idx.cpp
  training/network.cpp
  training/notation.cpp
  training/options.cpp
  training/program.cpp
  training/train.cpp
  training/wiring.cpp)
target_include_directories(kernpick_training PUBLIC .)
target_link_libraries(kernpick_training PUBLIC kernpick::kernpick
                                        PRIVATE CLI11::CLI11 fmt::fmt ZLIB::ZLIB)

foreach(example attention one_layer train_mlp train_mnist train_resnet)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE kernpick_training)
endforeach()
