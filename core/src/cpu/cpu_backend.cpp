#include "cpu/cpu_backend.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include <fmt/core.h>
#include <omp.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/host_memory.hpp>
#include <cusk/internal/portable.hpp>

#include "graph/recording.hpp"

namespace cusk::detail {
namespace {

class Heap final : public Allocator {
 public:
  void* allocate(std::size_t bytes, const Stream& /*stream*/) override {
    // The kernel might promise such a block, and kill the process when it is filled.
    if (bytes > host_memory_bytes()) return nullptr;
    return ::operator new(bytes, cache_line, std::nothrow);
  }
  void deallocate(void* pointer, std::size_t /*bytes*/,
                  const Stream& /*stream*/) noexcept override {
    ::operator delete(pointer, cache_line);
  }

 private:
  static constexpr std::align_val_t cache_line{64};
};

class StepRecorder final : public Recorder {
 public:
  explicit StepRecorder(const int* flag) : flag_(flag) {}

  std::function<void()> finish() override {
    return [flag = flag_, steps = std::move(Recording::active(Device::cpu())->cpu_steps())] {
      do {
        for (const auto& step : steps) step();
      } while (flag != nullptr && *flag != 0);
    };
  }

 private:
  const int* flag_;
};

// Calls `piece(offset, length)` in parallel: one core cannot fill the memory bus.
template <class Piece>
void in_pieces(std::size_t bytes, Piece piece) {
  constexpr int64_t piece_bytes = int64_t{1} << 19;
  const auto total = static_cast<int64_t>(bytes);
  launch_on_cpu(divide_up(total, piece_bytes), [=](int64_t number) {
    const int64_t offset = number * piece_bytes;
    piece(offset, std::min(piece_bytes, total - offset));
  });
}

}  // namespace

CpuBackend::CpuBackend() : heap_(std::make_shared<Heap>()) {}

DeviceInfo CpuBackend::info() const {
  return {.device = Device::cpu(),
          .name = "CPU",
          .memory_bytes = host_memory_bytes(),
          .processors = omp_get_max_threads()};
}

void CpuBackend::require_reachable(const void* pointer) {
  if (const auto gpu = gpu_holding(pointer)) {
    throw DeviceError(fmt::format("the pointer borrowed for cpu is to memory of cuda:{}", *gpu));
  }
}

void CpuBackend::clear(void* target, std::size_t bytes) {
  in_pieces(bytes, [=](int64_t offset, int64_t length) {
    std::memset(static_cast<std::byte*>(target) + offset, 0, length);
  });
}

void CpuBackend::copy(void* target, const void* source, std::size_t bytes) {
  in_pieces(bytes, [=](int64_t offset, int64_t length) {
    std::memcpy(static_cast<std::byte*>(target) + offset,
                static_cast<const std::byte*>(source) + offset, length);
  });
}

void CpuBackend::upload(void* target, const void* host, std::size_t bytes) {
  copy(target, host, bytes);
}

void CpuBackend::download(void* host, const void* source, std::size_t bytes) {
  copy(host, source, bytes);
}

void CpuBackend::launch(const void* /*kernel*/, const Grid& /*grid*/, void** /*arguments*/) {
  throw DeviceError("a CUDA kernel cannot run on the CPU");
}

std::unique_ptr<Recorder> CpuBackend::new_recorder(const int* flag) {
  return std::make_unique<StepRecorder>(flag);
}

Backend& cpu_backend() {
  static auto* const instance = new CpuBackend;
  return *instance;
}

}  // namespace cusk::detail
