kernpick_add_test(shapes_test SOURCES shapes_test.cpp LIBRARIES kernpick_shapes)

add_executable(sample_child sample_child.cpp)
kernpick_use_utf8(sample_child)
# A sanitizer would turn its crash into an exit code.
target_compile_options(sample_child PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-sanitize=all>)
target_link_options(sample_child PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-sanitize=all>)
kernpick_add_test(child_test SOURCES child_test.cpp LIBRARIES kernpick_child)
target_compile_definitions(child_test PRIVATE SAMPLE_CHILD="$<TARGET_FILE:sample_child>")
add_dependencies(child_test sample_child)

# These need a POSIX shell and its limits. tests/windows has the program's tests for Windows.
if(KERNPICK_BUILD_PROGRAM AND NOT WIN32)
  kernpick_add_test(program_parts_test
    SOURCES files_test.cpp jobs_test.cpp results_test.cpp survey_test.cpp
    LIBRARIES kernpick_commands)
  target_include_directories(program_parts_test PRIVATE ..)

  kernpick_add_test(program_test SOURCES program_test.cpp
                    LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
  target_include_directories(program_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  foreach(driver crashing_driver noisy_driver)
    add_library(${driver} MODULE ${driver}.cpp)
    target_include_directories(${driver} PRIVATE ${OpenCL_INCLUDE_DIRS})
    target_link_libraries(${driver} PRIVATE ${CMAKE_DL_LIBS})
  endforeach()
  target_compile_definitions(program_test PRIVATE
    PROGRAM="$<TARGET_FILE:kernpick_program>" NOISY_DRIVER="$<TARGET_FILE:noisy_driver>"
    CRASHING_DRIVER="$<TARGET_FILE:crashing_driver>")
  if(KERNPICK_INSTALL)
    target_compile_definitions(program_test PRIVATE
      CMAKE="${CMAKE_COMMAND}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
  endif()
  add_dependencies(program_test kernpick_program crashing_driver noisy_driver)
endif()
