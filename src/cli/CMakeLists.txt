find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)

# The reader of CSV files of shapes, which the benchmarks and the tests use too.
add_library(kernpick_shapes STATIC csv.cpp files.cpp shapes.cpp table.cpp)
target_include_directories(kernpick_shapes PUBLIC ${PROJECT_SOURCE_DIR}/src
                                           PRIVATE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(kernpick_shapes PUBLIC kernpick::kernpick PRIVATE fmt::fmt ${LIBCSV_LIBRARY})

# Child processes, which the tests start too.
add_library(kernpick_child STATIC child_${this_system}.cpp)
target_include_directories(kernpick_child PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kernpick_child PRIVATE fmt::fmt)

if(KERNPICK_BUILD_PROGRAM)
  find_package(CLI11 2.1 REQUIRED)

  # All of the program but its command line, as a library so that its parts can be tested.
  add_library(kernpick_commands STATIC
    cache.cpp charts.cpp compare.cpp devices.cpp html.cpp jobs.cpp json.cpp progress.cpp
    report.cpp results.cpp runs.cpp shift.cpp standard_output.cpp suites.cpp survey.cpp text.cpp)
  target_sources(kernpick_commands PRIVATE standard_output_${this_system}.cpp)
  target_link_libraries(kernpick_commands PUBLIC kernpick_child kernpick_shapes fmt::fmt
                                          PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(kernpick_commands PUBLIC KERNPICK_VERSION="${PROJECT_VERSION}")
  file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR}
       ${CMAKE_INSTALL_FULL_DATADIR}/kernpick)
  set_property(SOURCE suites.cpp
               PROPERTY COMPILE_DEFINITIONS KERNPICK_DATA_FROM_PROGRAM="${data_from_program}")

  # So that `report` finds its suites before the program is installed, too.
  if(PROJECT_IS_TOP_LEVEL)
    foreach(suite conv families gemm transformer)
      configure_file(${PROJECT_SOURCE_DIR}/suites/${suite}.csv
        ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${data_from_program}/suites/${suite}.csv COPYONLY)
    endforeach()
  endif()

  add_executable(kernpick_program main.cpp)
  target_link_libraries(kernpick_program PRIVATE kernpick_commands CLI11::CLI11)
  kernpick_use_utf8(kernpick_program)
  add_dependencies(kernpick_program kernpick_helper)
  set_target_properties(kernpick_program PROPERTIES OUTPUT_NAME kernpick)
endif()
