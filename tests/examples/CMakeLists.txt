find_package(ZLIB REQUIRED)

kernpick_add_test(examples_test
  SOURCES architecture_test.cpp dataset_test.cpp network_test.cpp programs_test.cpp
  LIBRARIES kernpick_training ZLIB::ZLIB)
target_compile_definitions(examples_test PRIVATE PROGRAMS="$<TARGET_FILE_DIR:one_layer>/")
add_dependencies(examples_test attention one_layer train_mlp train_mnist train_resnet)
