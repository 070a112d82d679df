kernpick_add_test(shapes_test SOURCES shapes_test.cpp LIBRARIES kernpick_shapes)

if(KERNPICK_BUILD_PROGRAM)
  kernpick_add_test(program_parts_test
    SOURCES files_test.cpp jobs_test.cpp results_test.cpp
    LIBRARIES kernpick_commands)

  kernpick_add_test(program_test SOURCES program_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
  target_compile_definitions(program_test PRIVATE PROGRAM="$<TARGET_FILE:kernpick_program>")
  add_dependencies(program_test kernpick_program)
endif()
