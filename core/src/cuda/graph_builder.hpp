#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include <cusk/internal/cuda_launch.hpp>
#include <cusk/internal/cuda_status.hpp>

#include "graph/recorder.hpp"

namespace cusk::detail {

/// Builds a CUDA graph node by node.
///
/// It avoids stream capture for as long as it can: while any stream is captured, another thread's
/// cudaDeviceSynchronize fails and ruins the capture. Only code that asks for a lane's
/// cudaStream_t starts one, which then lasts to the end, since that code may keep the stream.
class GraphBuilder final : public Recorder {
 public:
  /// With a `flag`, the work repeats until the int there is zero: in a loop node, or else driven
  /// by the host.
  GraphBuilder(Device device, const int* flag, bool uses_loop_node);
  ~GraphBuilder() override;

  /// The builder that takes this thread's work on `device`. Null if that work is to go to the
  /// current stream, to run or to be captured.
  static GraphBuilder* taking_nodes(Device device);

  // These add a node to the current lane.
  cudaError_t add_kernel(const KernelLaunch& launch);
  cudaError_t add_clear(void* target, std::size_t bytes);
  cudaError_t add_copy(void* target, const void* source, std::size_t bytes);

  void add_lane(NativeStream stream) override;
  void wait(std::size_t waiter, std::size_t lane) override;
  void capture_streams() override;
  std::function<void()> finish() override;

 private:
  struct Lane {
    cudaStream_t stream;
    std::vector<cudaGraphNode_t> frontier{};  // What its next node will follow.
    bool ends_in_kernel = false;              // The frontier is one kernel's node.

    void end_in(cudaGraphNode_t node, bool is_kernel) {
      frontier = {node};
      ends_in_kernel = is_kernel;
    }
  };
  struct Destroy {
    void operator()(cudaGraph_t graph) const { ignore(cudaGraphDestroy(graph)); }
    void operator()(cudaEvent_t event) const { ignore(cudaEventDestroy(event)); }
  };
  using EventHandle = std::unique_ptr<CUevent_st, Destroy>;

  void add_loop_node();
  Lane& current_lane();
  cudaError_t add_node(cudaGraphNodeParams& parameters, bool overlaps);
  EventHandle mark(const Lane& lane) const;
  void join_capture(Lane& lane) const;
  cudaError_t end_capture();

  Device device_;
  OnGpu on_;
  const int* flag_;
  bool has_loop_node_;
  std::unique_ptr<CUgraph_st, Destroy> graph_;
  cudaGraph_t body_ = nullptr;  // Where nodes go: the graph, or the body of its loop.
  cudaGraphConditionalHandle condition_{};
  std::vector<Lane> lanes_;

  std::once_flag capture_started_;  // A block may hand a lane to several threads.
  std::atomic<bool> is_capturing_ = false;
  EventHandle capture_start_;
};

/// Submits the kernel that ends a loop node if the int at `flag` is zero.
void launch_loop_condition(Device device, cudaGraphConditionalHandle condition, const int* flag);

}  // namespace cusk::detail
