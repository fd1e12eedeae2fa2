#include <cusk/internal/for_each.hpp>

#include "cuda/cuda_backend.hpp"
#include "cuda/graph_builder.hpp"

namespace cusk::detail {
namespace {

__global__ void repeat_while(cudaGraphConditionalHandle condition, const int* flag) {
  await_previous_kernel();
  cudaGraphSetConditional(condition, *flag != 0 ? 1 : 0);
}

}  // namespace

void launch_loop_condition(Device device, cudaGraphConditionalHandle condition, const int* flag) {
  launch(device, repeat_while, Grid{}, condition, flag);
}

int CudaBackend::kernel_architecture(Device device) {
  const OnGpu on(device);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, repeat_while), "loading a kernel");
  return attributes.ptxVersion;
}

}  // namespace cusk::detail
