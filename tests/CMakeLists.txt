add_subdirectory(support)
add_subdirectory(api)
add_subdirectory(cache)
add_subdirectory(search)
add_subdirectory(cli)
if(WIN32)
  add_subdirectory(windows)
  return() # The others need CLBlast, a POSIX shell or a linker that wraps OpenCL's functions.
endif()

add_subdirectory(drivers)
add_subdirectory(fuzz)
add_subdirectory(kernels)
add_subdirectory(python)
if(KERNPICK_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KERNPICK_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

# tools/check-packages runs these from outside. Here they are only kept compiling.
add_library(package_programs OBJECT package/public_interface.cpp package/trainer.cpp)
target_link_libraries(package_programs PRIVATE kernpick::kernpick)
