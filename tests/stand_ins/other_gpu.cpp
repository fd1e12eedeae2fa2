// Preloaded, this makes a real GPU pass for one without memory pools, and of an architecture that
// NVRTC does not know.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  const auto real = reinterpret_cast<decltype(&cudaDeviceGetAttribute)>(dlsym(RTLD_NEXT, __func__));
  const cudaError_t status = real(value, attr, device);
  if (attr == cudaDevAttrMemoryPoolsSupported) *value = 0;
  // NVRTC knows no sm_91 or sm_101.
  if (attr == cudaDevAttrComputeCapabilityMinor && *value == 0) *value = 1;
  return status;
}

extern "C" cudaError_t cudaMemPoolCreate(cudaMemPool_t* /*pool*/,
                                         const cudaMemPoolProps* /*properties*/) {
  return cudaErrorNotSupported;
}
// NOLINTEND(readability-identifier-naming)
