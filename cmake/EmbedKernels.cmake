# cmake -DROOT=<checkout> -DOUTPUT=<file.cpp> -P EmbedKernels.cmake
# Writes the definitions of source_files() and kernels_fingerprint().
file(GLOB_RECURSE kernels RELATIVE "${ROOT}/kernels" "${ROOT}/kernels/*.cl" "${ROOT}/kernels/*.h")
set(entries "")
foreach(name IN LISTS kernels)
  file(READ "${ROOT}/kernels/${name}" text)
  # In pieces, since MSVC takes no literal of over 16,380 bytes.
  set(literals "")
  string(LENGTH "${text}" length)
  foreach(start RANGE 0 ${length} 16000)
    string(SUBSTRING "${text}" ${start} 16000 piece)
    string(APPEND literals " R\"kernel(${piece})kernel\"")
  endforeach()
  # The suffix gives the length. Counting it would pass Clang's limit for a constant.
  string(APPEND entries "      {\"${name}\",${literals}sv},\n")
endforeach()

# A planner decides what a candidate's name means, as much as its kernel does.
file(GLOB_RECURSE planners "${ROOT}/src/plan/*pp" "${ROOT}/src/cores/*pp" "${ROOT}/src/ops/*pp")
set(everything "${entries}")
foreach(planner IN LISTS planners)
  file(READ "${planner}" text)
  string(APPEND everything "${text}")
endforeach()
string(SHA1 fingerprint "${everything}")

file(WRITE "${OUTPUT}" "#include \"runtime/sources.hpp\"

std::span<const kernpick::detail::SourceFile> kernpick::detail::source_files() {
  using namespace std::string_view_literals;
  static constexpr SourceFile files[] = {
${entries}  };
  return files;
}

std::string kernpick::detail::kernels_fingerprint() { return \"${fingerprint}\"; }
")
