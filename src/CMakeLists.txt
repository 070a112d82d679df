# generate(SCRIPT INPUT...) has cmake/SCRIPT.cmake write a source file from the files that match.
function(generate script)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${ARGN})
  set(path ${PROJECT_SOURCE_DIR}/cmake/${script}.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${script}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output} -P ${path}
    DEPENDS ${inputs} ${path}
    VERBATIM)
  set(generated ${generated} ${output} PARENT_SCOPE)
endfunction()

set(generated "")
generate(EmbedKernels ${PROJECT_SOURCE_DIR}/kernels/* plan/*pp cores/*pp ops/*pp)
generate(ListOperations ${PROJECT_SOURCE_DIR}/include/kernpick/ops/*.hpp)

# Globbed, so that a new family is its own two files and one line in its operation's list.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     api/*.cpp c/*.cpp cores/*.cpp ops/*.cpp plan/*.cpp runtime/*.cpp search/*.cpp system/*.cpp)
list(FILTER sources EXCLUDE REGEX "_${other_system}\\.cpp$")
if(KERNPICK_CLBLAST)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/runtime/no_blas.cpp)
else()
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/runtime/blas.cpp)
endif()
add_library(kernpick ${sources} ${generated})
add_library(kernpick::kernpick ALIAS kernpick)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_compile_features(kernpick PUBLIC cxx_std_20)
target_include_directories(
  kernpick
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels ${XXHASH_INCLUDE_DIR})
target_link_libraries(
  kernpick
  PUBLIC OpenCL::OpenCL
  PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_precompile_headers(kernpick PRIVATE ${common_headers} <fmt/format.h>)
if(KERNPICK_CLBLAST)
  target_link_libraries(kernpick PRIVATE clblast)
endif()
set_target_properties(kernpick PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                          VISIBILITY_INLINES_HIDDEN ON)

if(BUILD_SHARED_LIBS AND NOT SKBUILD)
  # Structs grow between minor versions, so programs are built again for each.
  set_target_properties(kernpick PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(kernpick PRIVATE LINKER:--version-script=${exports})
  set_target_properties(kernpick PROPERTIES LINK_DEPENDS ${exports})
endif()

if(WIN32)
  target_link_libraries(kernpick PRIVATE ntdll)
  # With every compiler it is libkernpick.dll, so that its side files differ from the program's.
  set_target_properties(kernpick PROPERTIES PREFIX lib DEFINE_SYMBOL KERNPICK_BUILDING_DLL)
  # Threads compile here. The target is for projects that depend on it by name.
  add_custom_target(kernpick_helper)
  return()
endif()

# It compiles kernels for the library, which looks for it beside itself and on the PATH.
add_executable(kernpick_helper helper/main.cpp)
target_include_directories(kernpick_helper PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kernpick_helper PRIVATE kernpick::kernpick)
set_target_properties(kernpick_helper PROPERTIES OUTPUT_NAME kernpick-helper)
