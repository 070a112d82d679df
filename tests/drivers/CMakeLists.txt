kernpick_add_library_test(
  driver_tests
  SOURCES ../cache/fixture.cpp allocator_test.cpp choice_test.cpp crashes_test.cpp
          dropped_launches_test.cpp failures_test.cpp helpers_test.cpp lifetimes_test.cpp
          machine.cpp matrix_units_test.cpp mock_devices.cpp own_queue_test.cpp process_test.cpp
          quirks_test.cpp shim.cpp stand_ins_test.cpp)
set_tests_properties(driver_tests PROPERTIES COST 200) # a long one, so it starts early
add_dependencies(driver_tests kernpick_helper)
target_include_directories(driver_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples)
file(STRINGS shim.cpp wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^WRAP.([A-Za-z]+).*" "LINKER:--wrap=\\1")
target_link_options(driver_tests PRIVATE ${wrapped})

# A program of its own, so that it is quick to build under ThreadSanitizer.
kernpick_add_test(thread_tests SOURCES threads_test.cpp)
add_dependencies(thread_tests kernpick_helper)

# For tools/check-devices.
if(TARGET kernpick_commands)
  foreach(tool planted sources)
    add_executable(kernpick_${tool} ${tool}.cpp)
    target_include_directories(kernpick_${tool} PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
    target_link_libraries(kernpick_${tool} PRIVATE kernpick_commands fmt::fmt)
  endforeach()
endif()
