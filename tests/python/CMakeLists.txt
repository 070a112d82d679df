# The Python module's library for tools/check-python, from the objects that the tests use.
add_library(python_library MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:kernpick>)
target_link_libraries(python_library PRIVATE kernpick::kernpick)
set_target_properties(python_library PROPERTIES OUTPUT_NAME kernpick
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/kernpick)
