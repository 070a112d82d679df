file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=${embedded}
          -P ${embed_script}
  DEPENDS ${kernels} ${embed_script}
  COMMENT "Embedding the kernels"
  VERBATIM)

# Globbed, so that a new family is its own two files and one line in its operation's list.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     api/*.cpp cores/*.cpp ops/*.cpp plan/*.cpp runtime/*.cpp tune/*.cpp)
add_library(kernpick ${sources} ${embedded})
add_library(kernpick::kernpick ALIAS kernpick)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_compile_features(kernpick PUBLIC cxx_std_20)
target_include_directories(
  kernpick
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(
  kernpick
  PUBLIC OpenCL::OpenCL
  PRIVATE clblast fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_target_properties(kernpick PROPERTIES POSITION_INDEPENDENT_CODE ON)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernpick)
write_basic_package_version_file(kernpickConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS kernpick EXPORT kernpickTargets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(EXPORT kernpickTargets NAMESPACE kernpick:: DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/cmake/kernpickConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/kernpickConfigVersion.cmake
        DESTINATION ${package_folder})
