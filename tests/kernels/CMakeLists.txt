find_package(rapidcheck REQUIRED)
kernpick_add_library_test(
  kernel_tests
  SOURCES examine.cpp gradients_test.cpp products_test.cpp random_shapes_test.cpp
          resources_test.cpp small_ops_test.cpp
  LIBRARIES kernpick_shapes rapidcheck)
