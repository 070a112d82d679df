#include "runtime/compile.hpp"

#include <map>
#include <vector>

#include "runtime/blas.hpp"
#include "runtime/retarget.hpp"
#include "runtime/workspace.hpp"

namespace kernpick::detail {
namespace {

// The log from its first error on, cut to one line.
std::string first_error(std::string log) {
  if (const auto error = log.find("error"); error != std::string::npos) log.erase(0, error);
  return log.substr(0, log.find('\n'));
}

// Intel's compiler gives a work-item twice the registers only by an option.
std::string options_for(const std::string& source, const std::string& usual) {
  const bool is_large = source.find("#define LARGE_REGISTER_FILE 1\n") != std::string::npos;
  return is_large ? usual + " -cl-intel-256-GRF-per-thread" : usual;
}

Compiled for_sm_90a(cl_program program, cl_context context, cl_device_id device,
                    const std::string& options) {
  const std::optional<std::string> binary = retargeted(binary_of(program, device));
  if (!binary) return {nullptr, "error: the driver's binary is not PTX 8.7 or later for sm_90"};
  Owned<cl_program> loaded = load_binary(context, device, *binary, options);
  if (!loaded) return {nullptr, "error: the driver refuses the program for sm_90a"};
  return {std::move(loaded)};
}

}  // namespace

Compiled compile(cl_context context, std::span<const cl_device_id> devices,
                 const std::string& source, const std::string& options) {
  Owned<cl_program> program;
  // Ctrl-C makes LLVM delete its temporary files, which fails a sound build. So it gets two tries.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const char* text = source.c_str();
    program = create("reading the source", clCreateProgramWithSource, context, 1, &text, nullptr);
    const cl_int status =
        clBuildProgram(program.get(), static_cast<cl_uint>(devices.size()), devices.data(),
                       options_for(source, options).c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) continue;
    check(status, "building");
    if (needs_retargeting(source))
      return for_sm_90a(program.get(), context, devices.front(), options);
    return {std::move(program)};
  }
  return {nullptr, first_error(query<std::string>(clGetProgramBuildInfo, program.get(),
                                                  devices.front(), CL_PROGRAM_BUILD_LOG))};
}

Owned<cl_program> load_binary(cl_context context, cl_device_id device, const std::string& binary,
                              const std::string& options) {
  if (binary.empty()) return nullptr;
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> handle{
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr)};
  const bool usable = handle && clBuildProgram(handle.get(), 1, &device, options.c_str(), nullptr,
                                               nullptr) == CL_SUCCESS;
  return usable ? std::move(handle) : nullptr;
}

// An adopted context may have several devices, and a program has a binary for each.
std::string binary_of(cl_program program, cl_device_id device) {
  const auto devices =
      query<std::vector<cl_device_id>>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  std::vector<std::size_t> sizes(devices.size());
  const auto get = [&](cl_program_info name, auto& values) {
    check(clGetProgramInfo(program, name, std::span{values}.size_bytes(), values.data(), nullptr),
          "reading a program's binary");
  };
  get(CL_PROGRAM_BINARY_SIZES, sizes);

  // OpenCL allows a null pointer for a binary that is not wanted, but Rusticl does not.
  std::map<cl_device_id, std::string> binaries;
  std::vector<char*> destinations(devices.size());
  for (std::size_t index = 0; index < devices.size(); ++index)
    destinations[index] = binaries[devices[index]].assign(sizes[index], '\0').data();
  if (!binaries[device].empty()) get(CL_PROGRAM_BINARIES, destinations);
  return binaries[device];
}

SideContext::SideContext(cl_device_id device, std::string options)
    : device_(device), options_(std::move(options)), handles_(open_queue(device)) {}

std::string SideContext::binary_for(const std::string& source) const {
  if (source == blas_product || source == blas_products) {
    warm_up_blas(source == blas_product ? 1 : 2);
    return {};
  }
  const Compiled compiled = compile(handles_.context.get(), {&device_, 1}, source, options_);
  return compiled.program ? binary_of(compiled.program.get(), device_) : "";
}

// CLBlast builds all of a routine's kernels at its first call, whatever the sizes.
void SideContext::warm_up_blas(Index count) const {
  const Owned<cl_mem> buffer =
      create_buffer(handles_.context.get(), CL_MEM_READ_WRITE, 6 * float_bytes);
  const BlasProduct::Matrix matrix{.base = {}, .leading_dim = 1, .stride = 1};
  Blas::enqueue(handles_.queue.get(), {count, 1, 1, 1, matrix, matrix, matrix}, {buffer.get(), 0},
                {buffer.get(), 2 * float_bytes}, {buffer.get(), 4 * float_bytes});
  drain(handles_.queue.get());
}

}  // namespace kernpick::detail
