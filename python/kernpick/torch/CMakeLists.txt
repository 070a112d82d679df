# kernpick::torch, built for the LibTorch or the PyTorch whose folder is in CMAKE_PREFIX_PATH.
# Torch's own package is not needed, and in a build for CUDA it would ask for CUDA's compiler.
find_path(KERNPICK_TORCH_HEADERS ATen/ATen.h REQUIRED)
find_library(KERNPICK_TORCH_CPU torch_cpu HINTS ${KERNPICK_TORCH_HEADERS}/../lib REQUIRED)
find_library(KERNPICK_TORCH_C10 c10 HINTS ${KERNPICK_TORCH_HEADERS}/../lib REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(kernpick_torch SHARED ${sources})
add_library(kernpick::torch ALIAS kernpick_torch)
target_include_directories(kernpick_torch PUBLIC include)
target_include_directories(kernpick_torch SYSTEM PUBLIC ${KERNPICK_TORCH_HEADERS}
                           ${KERNPICK_TORCH_HEADERS}/torch/csrc/api/include)
target_compile_features(kernpick_torch PUBLIC cxx_std_20)
target_compile_definitions(kernpick_torch PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(kernpick_torch PUBLIC ${KERNPICK_TORCH_CPU} ${KERNPICK_TORCH_C10}
                      PRIVATE kernpick::kernpick)
# Reading ATen's headers would otherwise be most of the build.
set_target_properties(kernpick_torch PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON
                      UNITY_BUILD_BATCH_SIZE 14)
