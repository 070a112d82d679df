kernpick_add_library_test(
  cache_tests SOURCES fixture.cpp mishaps_test.cpp reuse_test.cpp upkeep_test.cpp)
