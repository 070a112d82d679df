# For tools/check-windows: MinGW builds, with the dependencies that it has put in build-windows/prefix,
# and Wine runs.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

cmake_path(SET build_windows NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-windows)
set(CMAKE_FIND_ROOT_PATH ${build_windows}/prefix /usr/x86_64-w64-mingw32)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
