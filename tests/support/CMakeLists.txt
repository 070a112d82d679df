add_library(test_support STATIC example.cpp exact.cpp exact_weighted.cpp support.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC kernpick::kernpick fmt::fmt GTest::gmock)

# The library's tests spend their time in the library and in test_support. Optimising their own
# code would only triple the time that they take to build.
function(kernpick_add_library_test name)
  kernpick_add_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
endfunction()
