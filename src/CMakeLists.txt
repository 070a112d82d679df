add_library(kernpick INTERFACE)
add_library(kernpick::kernpick ALIAS kernpick)
target_include_directories(kernpick INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kernpick INTERFACE OpenCL::OpenCL)
