kernpick_add_library_test(windows_tests SOURCES ../cache/fixture.cpp library_test.cpp)
if(KERNPICK_BUILD_PROGRAM)
  target_sources(windows_tests PRIVATE program_test.cpp)
  target_link_libraries(windows_tests PRIVATE kernpick_child nlohmann_json::nlohmann_json)
  set_property(SOURCE program_test.cpp
               PROPERTY COMPILE_DEFINITIONS PROGRAM="$<TARGET_FILE:kernpick_program>")
  add_dependencies(windows_tests kernpick_program)
endif()
