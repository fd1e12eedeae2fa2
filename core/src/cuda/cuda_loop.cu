#include <cusk/internal/for_each.hpp>

#include "cuda/cuda_backend.hpp"

namespace cusk::detail {
namespace {

__global__ void repeat_while(cudaGraphConditionalHandle condition, const int* flag) {
  await_previous_kernel();
  cudaGraphSetConditional(condition, *flag != 0 ? 1 : 0);
}

void capture_into(cudaGraph_t graph, cudaStream_t stream, const std::function<void()>& work) {
  // Relaxed, because the body may allocate on another stream.
  check(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed),
        "starting a graph capture");
  cudaGraph_t captured = nullptr;
  try {
    work();
  } catch (...) {
    ignore(cudaStreamEndCapture(stream, &captured));
    throw;
  }
  check(cudaStreamEndCapture(stream, &captured), "capturing a graph");
}

}  // namespace

int CudaBackend::kernel_architecture(Device device) {
  const OnGpu on(device);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, repeat_while), "loading a kernel");
  return attributes.ptxVersion;
}

std::function<void()> CudaBackend::record_loop(const int* flag, const std::function<void()>& body) {
  const OnGpu on(device_);
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating a graph");
  const std::shared_ptr<CUgraph_st> graph_owner(graph,
                                                [](cudaGraph_t g) { ignore(cudaGraphDestroy(g)); });

  cudaGraphConditionalHandle condition{};
  check(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault),
        "creating a graph's condition");
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop), "adding a loop to a graph");
  {
    // A private non-blocking stream, so that the capture forbids nothing to other streams.
    const StreamScope capturing{Stream(device_)};
    capture_into(loop.conditional.phGraph_out[0], current_stream(), [&] {
      body();
      detail::launch(device_, repeat_while, Grid{}, condition, flag);
    });
  }

  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "instantiating a graph");
  const std::shared_ptr<CUgraphExec_st> owner(
      executable, [](cudaGraphExec_t e) { ignore(cudaGraphExecDestroy(e)); });
  check(cudaGraphUpload(executable, current_stream()), "uploading a graph");
  return [this, owner] {
    const OnGpu running_on(device_);
    check(cudaGraphLaunch(owner.get(), current_stream()), "launching a graph");
  };
}

}  // namespace cusk::detail
