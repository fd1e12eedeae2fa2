#include "fake_cuda.hpp"

#include <cstdlib>
#include <cstring>
#include <deque>

#include <cuda_runtime_api.h>

using fake_cuda::state;

fake_cuda::State& fake_cuda::state() {
  static auto* const instance = new State;
  return *instance;
}

namespace {

thread_local int current_gpu = 0;
thread_local bool has_context = false;

// As in CUDA, all but a few queries make a context on the thread's current GPU.
cudaError_t enter_context() {
  state().contexts.insert(current_gpu);
  has_context = true;
  return cudaSuccess;
}

template <class Handle>
cudaError_t create(Handle* handle) {
  static auto* const objects = new std::deque<char>;
  *handle = reinterpret_cast<Handle>(&objects->emplace_back());
  return enter_context();
}

template <class T, class Value>
cudaError_t answer(T* place, Value value) {
  *place = value;
  return cudaSuccess;
}

int get_context(void** context) { return answer(context, has_context ? &has_context : nullptr); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 4); }
cudaError_t cudaGetDevice(int* gpu) { return answer(gpu, current_gpu); }
cudaError_t cudaSetDevice(int gpu) {
  current_gpu = gpu;
  return enter_context();
}
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  if (std::strcmp(name, "cuCtxGetCurrent") != 0) return cudaErrorNotSupported;
  return answer(function, reinterpret_cast<void*>(get_context));
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) { return answer(value, 0); }
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  attributes->ptxVersion = 90;
  return enter_context();
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) {
  return cudaErrorNotSupported;
}
cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  *memory = std::calloc(bytes, 1);
  return enter_context();
}
cudaError_t cudaFreeHost(void* memory) {
  std::free(memory);
  return enter_context();
}
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  std::size_t used = 0;
  for (const auto& [address, size] : state().allocations) used += size;
  if (used + bytes > state().capacity) return cudaErrorMemoryAllocation;
  cudaMallocHost(memory, bytes);
  state().allocations[*memory] = bytes;
  return cudaSuccess;
}
cudaError_t cudaFree(void* memory) {
  state().allocations.erase(memory);
  return cudaFreeHost(memory);
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void*) {
  attributes->type = cudaMemoryTypeManaged;
  return enter_context();
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind,
                            cudaStream_t) {
  std::memcpy(target, source, bytes);
  return enter_context();
}
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t) {
  std::memset(target, value, bytes);
  return enter_context();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return create(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t) { return enter_context(); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return enter_context(); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return enter_context(); }
cudaError_t cudaStreamGetDevice(cudaStream_t, int* gpu) {
  *gpu = current_gpu;
  return enter_context();
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t) { return enter_context(); }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return enter_context(); }
cudaError_t cudaEventQuery(cudaEvent_t) { return enter_context(); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return enter_context(); }
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void*, void**) {
  state().stream_of_last_launch = config->stream;
  return enter_context();
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) { return create(graph); }
cudaError_t cudaGraphDestroy(cudaGraph_t) { return enter_context(); }
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle*, cudaGraph_t, unsigned,
                                             unsigned) {
  return enter_context();
}
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t, const cudaGraphNode_t*,
                             const cudaGraphEdgeData*, size_t, cudaGraphNodeParams* parameters) {
  static cudaGraph_t body = nullptr;
  if (parameters->type == cudaGraphNodeTypeConditional) parameters->conditional.phGraph_out = &body;
  ++state().graph_nodes;
  return create(node);
}
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t, const cudaGraphNode_t*,
                                     size_t, void*, const void*, size_t, cudaMemcpyKind) {
  ++state().graph_nodes;
  return create(node);
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t, unsigned long long) {
  return create(executable);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return enter_context(); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return enter_context(); }
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t, cudaGraph_t, const cudaGraphNode_t*,
                                          const cudaGraphEdgeData*, size_t, cudaStreamCaptureMode) {
  ++state().captures;
  return enter_context();
}
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t, cudaGraphNode_t*,
                                                const cudaGraphEdgeData*, size_t, unsigned) {
  return enter_context();
}
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t*) { return enter_context(); }
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)
