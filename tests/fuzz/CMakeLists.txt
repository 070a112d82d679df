foreach(parser cache problem)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_include_directories(fuzz_${parser} PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
  target_link_libraries(fuzz_${parser} PRIVATE kernpick::kernpick fmt::fmt)
  if(KERNPICK_FUZZ)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  else()
    set_target_properties(fuzz_${parser} PROPERTIES EXCLUDE_FROM_ALL ON) # they have no main
  endif()
endforeach()

if(KERNPICK_FUZZ)
  target_compile_options(kernpick PRIVATE -fsanitize=fuzzer-no-link)
endif()
