include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
# A static library brings its own dependencies to the link.
find_dependency(CLBlast)
find_dependency(fmt)

include("${CMAKE_CURRENT_LIST_DIR}/kernpickTargets.cmake")
