kernpick_add_library_test(
  api_tests
  SOURCES bad_calls_test.cpp c_interface_test.cpp context_test.cpp descriptors_test.cpp
          manual_test.cpp numbers_test.cpp problem_test.cpp strided_test.cpp transfers_test.cpp
          types_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
if(TARGET kernpick_commands)
  # It goes through the program's list of every operation.
  target_sources(api_tests PRIVATE empty_calls_test.cpp)
  target_link_libraries(api_tests PRIVATE kernpick_commands)
endif()
