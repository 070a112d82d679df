// kernpick_planted NAME runs a kernel with a fault, which tools/check-devices expects Oclgrind to
// find.
#include <array>
#include <iostream>

#include <kernpick/kernpick.hpp>

#include "runtime/opencl.hpp"

int main(int argc, char** argv) try {
  using namespace kernpick;
  const char* source = R"(
    kernel void no_fault(global float* data) { data[get_local_id(0)] += 1; }
    kernel void missing_barrier(global float* data) {
      local float room[4];
      room[get_local_id(0)] = data[get_local_id(0)];
      data[get_local_id(0)] = room[3 - get_local_id(0)];
    }
    kernel void unwritten(global float* data) {
      local float room[4];
      if (get_local_id(0) > 0) room[get_local_id(0)] = 1;
      data[get_local_id(0)] = room[get_local_id(0)];
    }
    kernel void overread(global float* data) { data[get_local_id(0)] += data[4 + get_local_id(0)]; })";
  const Context context;
  const Buffer data{context, std::array<float, 4>{}};
  const auto program =
      detail::create("reading", clCreateProgramWithSource, context.context(), 1, &source, nullptr);
  detail::check(clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr), "building");
  const auto kernel =
      detail::create("naming", clCreateKernel, program.get(), argc > 1 ? argv[1] : "");
  cl_mem memory = data.mem();
  const std::size_t items = 4;
  detail::check(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &memory), "binding");
  detail::check(clEnqueueNDRangeKernel(context.queue(), kernel.get(), 1, nullptr, &items, &items, 0,
                                       nullptr, nullptr),
                "launching");
  context.finish();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
