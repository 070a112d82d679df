add_library(test_support STATIC example.cpp exact.cpp exact_weighted.cpp support.cpp
                                variable_${this_system}.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels
                                               ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC kernpick::kernpick fmt::fmt GTest::gmock)

function(kernpick_add_library_test name)
  kernpick_add_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
endfunction()
