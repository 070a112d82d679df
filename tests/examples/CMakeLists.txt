find_package(ZLIB REQUIRED)

kernpick_add_test(examples_test
  SOURCES architecture_test.cpp dataset_test.cpp network_test.cpp programs_test.cpp
  LIBRARIES kernpick_training ZLIB::ZLIB)
target_compile_definitions(examples_test PRIVATE
  ONE_LAYER="$<TARGET_FILE:one_layer>" TRAIN_MNIST="$<TARGET_FILE:train_mnist>")
add_dependencies(examples_test one_layer train_mnist)
