# kernpick_add_test(<name> SOURCES <files>... [LIBRARIES <targets>...])
# One Google Test program, run as one CTest test so that its cases share compiled kernels.
function(kernpick_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE kernpick::kernpick GTest::gmock_main ${arg_LIBRARIES})
  # Tests run from the project's root, where they find suites/, and never use the user's cache.
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT KERNPICK_CACHE=off TIMEOUT 1500)
endfunction()
