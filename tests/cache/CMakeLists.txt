kernpick_add_library_test(
  cache_tests
  SOURCES fixture.cpp in_memory_test.cpp limits_test.cpp mishaps_test.cpp processes_test.cpp
          reuse_test.cpp upkeep_test.cpp
  LIBRARIES kernpick_child)
if(NOT WIN32)
  target_sources(cache_tests PRIVATE full_disk_test.cpp) # It forks, and limits the size of files.
endif()
add_test(NAME fingerprint_test COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                                       -P ${CMAKE_CURRENT_SOURCE_DIR}/fingerprint_test.cmake)
