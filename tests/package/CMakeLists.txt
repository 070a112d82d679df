# A user's project, outside kernpick's own build. tools/check-packages builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(kernpick_user LANGUAGES C CXX)

add_compile_definitions(CL_TARGET_OPENCL_VERSION=200 CL_USE_DEPRECATED_OPENCL_1_2_APIS)

if(kernpick_url)
  include(FetchContent)
  FetchContent_Declare(kernpick GIT_REPOSITORY ${kernpick_url} GIT_TAG main)
  FetchContent_MakeAvailable(kernpick)
elseif(kernpick_folder)
  add_subdirectory(${kernpick_folder} kernpick)
else()
  find_package(kernpick REQUIRED)
endif()

add_executable(trainer trainer.cpp)
target_link_libraries(trainer PRIVATE kernpick::kernpick)

foreach(source public_interface.cpp from_c.c)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE kernpick::kernpick)
  target_compile_options(${program} PRIVATE -Wall -Wextra -Werror)
  # Warnings in kernpick's headers count too.
  set_target_properties(${program} PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
endforeach()

if(kernpick_url OR kernpick_folder)
  foreach(target fmt::fmt clblast nlohmann_json::nlohmann_json kernpick_program kernpick_training
                 kernpick_shapes kernel_tests)
    if(TARGET ${target})
      message(FATAL_ERROR "kernpick brought ${target} into this project")
    endif()
  endforeach()
  if(CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD OR DEFINED CPACK_GENERATOR)
    message(FATAL_ERROR "kernpick changed this project's settings")
  endif()
endif()
