# The wheel keeps everything inside the Python package, with the library beside the module.
if(WIN32)
  # Windows has no RPATH, so there it lies beside the program.
  install(FILES $<TARGET_FILE:kernpick> DESTINATION kernpick/bin)
else()
  install(TARGETS kernpick LIBRARY DESTINATION kernpick)
  set_target_properties(kernpick_helper PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS kernpick_helper DESTINATION kernpick)
  # With these, kernpick.torch needs only a compiler to be built.
  install(DIRECTORY include DESTINATION kernpick)
  install(DIRECTORY ${OpenCL_INCLUDE_DIR}/CL DESTINATION kernpick/include
          FILES_MATCHING REGEX "/cl(_platform|_version)?\\.h$")
endif()

if(KERNPICK_BUILD_PROGRAM)
  set_target_properties(kernpick_program PROPERTIES INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS kernpick_program DESTINATION kernpick/bin)
  install(DIRECTORY suites DESTINATION kernpick/${CMAKE_INSTALL_DATADIR}/kernpick)
endif()
