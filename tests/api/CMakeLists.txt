kernpick_add_library_test(
  api_tests
  SOURCES bad_calls_test.cpp c_interface_test.cpp context_test.cpp descriptors_test.cpp
          manual_test.cpp problem_test.cpp transfers_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
