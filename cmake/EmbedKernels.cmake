# cmake -DFOLDER=<kernels> -DOUTPUT=<file.cpp> -P EmbedKernels.cmake
# Writes the definition of source_files(), with each .cl file as a raw string.
file(GLOB kernels RELATIVE "${FOLDER}" "${FOLDER}/*.cl")
set(entries "")
foreach(name IN LISTS kernels)
  file(READ "${FOLDER}/${name}" text)
  string(APPEND entries "      {\"${name}\", R\"kernel(${text})kernel\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"runtime/sources.hpp\"

std::span<const kernpick::detail::SourceFile> kernpick::detail::source_files() {
  static constexpr SourceFile files[] = {
${entries}  };
  return files;
}
")
