# `cpack` in the build folder makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kernpick project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "The C++ and C library, its headers, and a program that tunes, times and
verifies its kernels on your device.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")

# What a program needs to be built against it. dpkg-shlibdeps adds what it needs to run.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libfmt-dev")
  if(KERNPICK_CLBLAST)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclblast-dev")
  endif()
endif()
include(CPack)
