# kernpick_add_test(<name> SOURCES <files>... [LIBRARIES <targets>...] [PARTS <filters>...])
# One Google Test program, run as one CTest test so that its cases share compiled kernels. The
# cases of each filter in PARTS run as a test of their own, beside the rest.
function(kernpick_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PARTS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE kernpick::kernpick GTest::gmock_main ${arg_LIBRARIES})
  # Tests spend their time in the library. Optimising their own code would only slow the build.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  list(LENGTH arg_SOURCES count)
  if(count GREATER 3)
    target_precompile_headers(${name} PRIVATE ${common_headers} <gmock/gmock.h>)
  endif()

  list(JOIN arg_PARTS ":" all_parts)
  foreach(filter ${arg_PARTS} "-${all_parts}")
    string(REGEX MATCH "^[A-Za-z]+" part "${filter}")
    string(JOIN "." test ${name} ${part})
    # Tests run from the project's root, where they find suites/, and never use the user's cache.
    add_test(NAME ${test} COMMAND ${name} --gtest_filter=${filter}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT KERNPICK_CACHE=off TIMEOUT 1800)
    if(arg_PARTS)
      # So that they start first, and the rest, which is the longest, before them.
      set_tests_properties(${test} PROPERTIES COST 100)
      if(NOT part)
        set_tests_properties(${test} PROPERTIES COST 300)
      endif()
    endif()
  endforeach()
endfunction()
