#include "cuda/graph_builder.hpp"

#include <algorithm>
#include <climits>

#include <cusk/internal/home_gpu.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {

GraphBuilder::GraphBuilder(Device device, const int* flag, bool uses_loop_node)
    : device_(device), on_(device), flag_(flag), has_loop_node_(flag != nullptr && uses_loop_node) {
  check(cudaGraphCreate(&body_, 0), "creating a graph");
  graph_.reset(body_);
  if (has_loop_node_) add_loop_node();
}

GraphBuilder::~GraphBuilder() { ignore(end_capture()); }

GraphBuilder* GraphBuilder::taking_nodes(Device device) {
  Recording* recording = Recording::active(device);
  if (recording == nullptr) return nullptr;
  auto& builder = static_cast<GraphBuilder&>(recording->recorder());
  return builder.is_capturing_ ? nullptr : &builder;
}

void GraphBuilder::add_loop_node() {
  check(cudaGraphConditionalHandleCreate(&condition_, graph_.get(), 1, cudaGraphCondAssignDefault),
        "creating a graph's condition");
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition_;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph_.get(), nullptr, nullptr, 0, &loop),
        "adding a loop to a graph");
  body_ = loop.conditional.phGraph_out[0];
}

GraphBuilder::Lane& GraphBuilder::current_lane() {
  return lanes_[Recording::active(device_)->current_lane()];
}

cudaError_t GraphBuilder::add_node(cudaGraphNodeParams& parameters, bool overlaps) {
  Lane& lane = current_lane();
  // CUDA allows such an edge only between two kernels.
  cudaGraphEdgeData overlap{};
  overlap.from_port = cudaGraphKernelNodePortProgrammatic;
  overlap.type = cudaGraphDependencyTypeProgrammatic;
  cudaGraphNode_t node = nullptr;
  const cudaError_t status = cudaGraphAddNode(&node, body_, lane.frontier.data(),
                                              overlaps && lane.ends_in_kernel ? &overlap : nullptr,
                                              lane.frontier.size(), &parameters);
  if (status == cudaSuccess) lane.end_in(node, parameters.type == cudaGraphNodeTypeKernel);
  return status;
}

cudaError_t GraphBuilder::add_kernel(const KernelLaunch& launch) {
  if (launch.shared_bytes > UINT_MAX) return cudaErrorInvalidValue;
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeKernel;
  parameters.kernel.func = const_cast<void*>(launch.kernel);
  parameters.kernel.gridDim = launch.grid;
  parameters.kernel.blockDim = launch.block;
  parameters.kernel.sharedMemBytes = static_cast<unsigned>(launch.shared_bytes);
  parameters.kernel.kernelParams = launch.arguments;
  return add_node(parameters, launch.overlaps);
}

cudaError_t GraphBuilder::add_clear(void* target, std::size_t bytes) {
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeMemset;
  parameters.memset.dst = target;
  parameters.memset.elementSize = 1;
  parameters.memset.width = bytes;
  parameters.memset.height = 1;
  return add_node(parameters, false);
}

cudaError_t GraphBuilder::add_copy(void* target, const void* source, std::size_t bytes) {
  Lane& lane = current_lane();
  cudaGraphNode_t node = nullptr;
  const cudaError_t status =
      cudaGraphAddMemcpyNode1D(&node, body_, lane.frontier.data(), lane.frontier.size(), target,
                               source, bytes, cudaMemcpyDefault);
  if (status == cudaSuccess) lane.end_in(node, false);
  return status;
}

void GraphBuilder::add_lane(NativeStream stream) {
  lanes_.push_back({stream});
  if (is_capturing_) join_capture(lanes_.back());
}

void GraphBuilder::wait(std::size_t waiter, std::size_t lane) {
  Lane& later = lanes_[waiter];
  if (is_capturing_) {
    check(cudaStreamWaitEvent(later.stream, mark(lanes_[lane]).get()), "ordering two streams");
    return;
  }
  for (cudaGraphNode_t node : lanes_[lane].frontier) {
    if (std::ranges::find(later.frontier, node) != later.frontier.end()) continue;
    later.frontier.push_back(node);
    later.ends_in_kernel = false;
  }
}

GraphBuilder::EventHandle GraphBuilder::mark(const Lane& lane) const {
  EventHandle event(backend(device_).create_event(false));
  backend(device_).record(event.get(), lane.stream);
  return event;
}

void GraphBuilder::capture_streams() {
  std::call_once(capture_started_, [this] {
    const OnGpu on(device_);
    // Relaxed, because the work may allocate on another stream.
    check(cudaStreamBeginCaptureToGraph(lanes_[0].stream, body_, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeRelaxed),
          "starting a graph capture");
    is_capturing_ = true;
    capture_start_ = mark(lanes_[0]);
    for (Lane& lane : lanes_) join_capture(lane);
  });
}

// What the lane captures will follow the nodes that it has so far.
void GraphBuilder::join_capture(Lane& lane) const {
  backend(device_).wait(lane.stream, capture_start_.get());
  if (lane.frontier.empty()) return;
  check(cudaStreamUpdateCaptureDependencies(lane.stream, lane.frontier.data(), nullptr,
                                            lane.frontier.size(), cudaStreamSetCaptureDependencies),
        "starting a graph capture");
}

cudaError_t GraphBuilder::end_capture() {
  if (!is_capturing_.exchange(false)) return cudaSuccess;
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(lanes_[0].stream, &captured);
  // The driver frees a graph whose capture went wrong, and would crash on freeing it again.
  // NOLINTNEXTLINE(bugprone-unused-return-value)
  if (status != cudaSuccess) static_cast<void>(graph_.release());
  return status;
}

std::function<void()> GraphBuilder::finish() {
  if (has_loop_node_) launch_loop_condition(device_, condition_, flag_);
  check(end_capture(), "capturing a graph");
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, graph_.get()), "instantiating a graph");
  const std::shared_ptr<CUgraphExec_st> executable(made, [](cudaGraphExec_t unused) {
    move_new_thread_to_home_gpu();
    ignore(cudaGraphExecDestroy(unused));
  });
  check(cudaGraphUpload(made, Recording::memory_stream(device_).native()), "uploading a graph");
  return [device = device_, executable, flag = has_loop_node_ ? nullptr : flag_] {
    const OnGpu on(device);
    int again = 0;
    do {
      check(cudaGraphLaunch(executable.get(), Stream::current(device).native()),
            "launching a graph");
      if (flag != nullptr) backend(device).download_result(&again, flag, sizeof again);
    } while (again != 0);
  };
}

}  // namespace cusk::detail
