// Devices as their drivers describe them.
#include <CL/cl_ext.h>

#include "drivers/machine.hpp"

namespace kernpick::test::mock {
namespace {

constexpr const char* amd_vendor = "Advanced Micro Devices, Inc.";
constexpr const char* intel_vendor = "Intel(R) Corporation";
const std::string dpas = "cl_intel_subgroup_matrix_multiply_accumulate";

enum Placement : cl_bool { discrete = CL_FALSE, integrated = CL_TRUE };

struct Figures {
  const char* name;
  cl_uint compute_units;
  std::size_t max_work_group;
  Placement placement = discrete;
};

MockDevice gpu(const char* platform, const char* vendor, const Figures& figures) {
  return {platform,
          {{CL_DEVICE_NAME, figures.name},
           {CL_DEVICE_VENDOR, vendor},
           {CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU}},
           {CL_DEVICE_EXTENSIONS, "cl_khr_byte_addressable_store"},
           {CL_DEVICE_MAX_COMPUTE_UNITS, figures.compute_units},
           {CL_DEVICE_MAX_WORK_GROUP_SIZE, figures.max_work_group},
           {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1U},
           {CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{figures.placement}}}};
}

MockDevice on_rocm(const char* board, const Figures& figures) {
  return gpu("AMD Accelerated Parallel Processing", amd_vendor, figures)
      .with(CL_DEVICE_EXTENSIONS, "cl_khr_fp16 cl_amd_device_attribute_query ")
      .with(CL_DEVICE_BOARD_NAME_AMD, board);
}

MockDevice on_intel(const Figures& figures, const std::vector<std::size_t>& subgroup_sizes,
                    const std::string& more_extensions = "") {
  return gpu("Intel(R) OpenCL Graphics", intel_vendor, figures)
      .with(CL_DEVICE_EXTENSIONS,
            ("cl_khr_fp16 cl_intel_required_subgroup_size " + more_extensions).c_str())
      .with(CL_DEVICE_SUB_GROUP_SIZES_INTEL, subgroup_sizes);
}

}  // namespace

MockDevice radeon_7900_xtx() { return on_rocm("AMD Radeon RX 7900 XTX", {"gfx1100", 48, 256}); }

MockDevice radeon_7900_xtx_on_rusticl() {
  return gpu("rusticl", "AMD", {"AMD Radeon RX 7900 XTX (radeonsi, navi31)", 96, 1024});
}

MockDevice radeon_rx_580() { return on_rocm("Radeon RX 580 Series", {"gfx803", 36, 256}); }

MockDevice radeon_rx_580_on_clover() {
  return gpu("Clover", "AMD", {"AMD Radeon RX 580 Series (polaris10)", 36, 256})
      .with(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 ");
}

// Older releases of ROCm do not say that it shares the host's memory.
MockDevice ryzen_7000_graphics() { return on_rocm("AMD Radeon Graphics", {"gfx1036", 1, 256}); }

MockDevice rtx_4070_laptop() {
  return gpu("NVIDIA CUDA", "NVIDIA Corporation", {"NVIDIA GeForce RTX 4070 Laptop GPU", 36, 1024});
}

MockDevice uhd_770() {
  return on_intel({"Intel(R) UHD Graphics 770", 32, 512, integrated}, {8, 16, 32});
}

MockDevice meteor_lake() {
  return on_intel({"Intel(R) Arc(TM) Graphics", 128, 1024, integrated}, {8, 16, 32});
}

MockDevice arc_a770() {
  return on_intel({"Intel(R) Arc(TM) A770 Graphics", 512, 1024}, {8, 16, 32}, dpas)
      .with(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{4294959104});
}

MockDevice arc_a770_on_rusticl() {
  return gpu("rusticl", "Intel", {"Mesa Intel(R) Arc(tm) A770 Graphics (DG2)", 32, 1024});
}

MockDevice arc_b580() {
  return on_intel({"Intel(R) Arc(TM) B580 Graphics", 160, 1024}, {16, 32},
                  dpas + " cl_intel_subgroup_2d_block_io");
}

MockDevice ponte_vecchio() {
  return on_intel({"Intel(R) Data Center GPU Max 1100", 448, 1024}, {16, 32}, dpas);
}

MockDevice fpga_emulator() {
  return gpu("Intel(R) FPGA Emulation Platform for OpenCL(TM)", intel_vendor,
             {"Intel(R) FPGA Emulation Device", 24, 67108864, integrated})
      .with(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_ACCELERATOR});
}

MockDevice many_core_cpu() {
  return gpu("Portable Computing Language", "AuthenticAMD",
             {"pthread-znver3-AMD EPYC 7763 64-Core Processor", 128, 4096, integrated})
      .with(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU});
}

}  // namespace kernpick::test::mock
