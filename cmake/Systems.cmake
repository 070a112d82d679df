# What differs between systems is in pairs of files: NAME_posix.cpp and NAME_windows.cpp.
if(WIN32)
  set(this_system windows)
  set(other_system posix)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
else()
  set(this_system posix)
  set(other_system windows)
endif()

# Unoptimised tests have more sections than a plain object file can hold.
if(MINGW)
  add_compile_options(-Wa,-mbig-obj)
endif()

if(MSVC)
  add_compile_options(/utf-8 /bigobj $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
  # These warn that a DLL and its users must share one standard library, which they must anyway.
  add_compile_options(/wd4251 /wd4275)
endif()

# kernpick_use_utf8(<program>...) has Windows give them their arguments, and take their file names,
# in UTF-8.
function(kernpick_use_utf8)
  if(NOT WIN32)
    return()
  endif()
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  foreach(program IN LISTS ARGN)
    target_sources(${program} PRIVATE ${folder}/utf8.$<IF:$<BOOL:${MSVC}>,manifest,rc>)
  endforeach()
endfunction()
