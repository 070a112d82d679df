find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)

# The reader of CSV files of shapes, which the benchmarks and the tests use too.
add_library(kernpick_shapes STATIC csv.cpp files.cpp shapes.cpp table.cpp)
target_include_directories(kernpick_shapes PUBLIC ${PROJECT_SOURCE_DIR}/src
                                           PRIVATE ${LIBCSV_INCLUDE_DIR})
target_link_libraries(kernpick_shapes PUBLIC kernpick::kernpick PRIVATE fmt::fmt ${LIBCSV_LIBRARY})
