#include <cusk/internal/for_each.hpp>

#include "cuda/cuda_backend.hpp"
#include "graph/recording.hpp"

namespace cusk::detail {
namespace {

__global__ void repeat_while(cudaGraphConditionalHandle condition, const int* flag) {
  await_previous_kernel();
  cudaGraphSetConditional(condition, *flag != 0 ? 1 : 0);
}

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const { ignore(cudaGraphDestroy(graph)); }
};
using GraphHandle = std::unique_ptr<CUgraph_st, DestroyGraph>;
using ExecutableHandle = std::shared_ptr<CUgraphExec_st>;

GraphHandle new_graph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "creating a graph");
  return GraphHandle(graph);
}

// `graph` is the owner's, or the body of a loop in it.
void capture_into(GraphHandle& owner, cudaGraph_t graph, Device device,
                  const std::function<void()>& work) {
  const Stream stream = Stream::current(device);
  // Relaxed, because the work may allocate on another stream.
  check(cudaStreamBeginCaptureToGraph(stream.native(), graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed),
        "starting a graph capture");
  const auto end_capture = [&] {
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream.native(), &captured);
    // The driver frees a graph whose capture went wrong, and would crash on freeing it again.
    if (status != cudaSuccess) static_cast<void>(owner.release());
    return status;
  };
  try {
    work();
  } catch (...) {
    ignore(end_capture());
    throw;
  }
  check(end_capture(), "capturing a graph");
}

void add_while_node(GraphHandle& graph, Device device, const int* flag,
                    const std::function<void()>& body) {
  cudaGraphConditionalHandle condition{};
  check(cudaGraphConditionalHandleCreate(&condition, graph.get(), 1, cudaGraphCondAssignDefault),
        "creating a graph's condition");
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph.get(), nullptr, nullptr, 0, &loop),
        "adding a loop to a graph");
  capture_into(graph, loop.conditional.phGraph_out[0], device, [&] {
    body();
    launch(device, repeat_while, Grid{}, condition, flag);
  });
}

ExecutableHandle instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "instantiating a graph");
  return {executable, [](cudaGraphExec_t e) { ignore(cudaGraphExecDestroy(e)); }};
}

}  // namespace

int CudaBackend::kernel_architecture(Device device) {
  const OnGpu on(device);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, repeat_while), "loading a kernel");
  return attributes.ptxVersion;
}

std::function<void()> CudaBackend::capture(const std::function<void()>& body, const int* flag) {
  const OnGpu on(device_);
  GraphHandle graph = new_graph();
  if (flag == nullptr || plain_launches_) {
    capture_into(graph, graph.get(), device_, body);
  } else {
    add_while_node(graph, device_, flag, body);
  }
  const ExecutableHandle executable = instantiate(graph.get());
  check(cudaGraphUpload(executable.get(), Recording::memory_stream(device_).native()),
        "uploading a graph");
  return [this, executable, flag] {
    const OnGpu running_on(device_);
    int again = 0;
    do {
      check(cudaGraphLaunch(executable.get(), current_stream()), "launching a graph");
      if (flag != nullptr && plain_launches_) download_result(&again, flag, sizeof again);
    } while (again != 0);
  };
}

}  // namespace cusk::detail
