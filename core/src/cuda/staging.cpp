#include "cuda/staging.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <cusk/internal/bus_copy.hpp>

#include "runtime/backend.hpp"

namespace cusk::detail {
namespace {

constexpr std::size_t block_bytes = pinned_block_bytes;
constexpr std::size_t ring_blocks = 4;

}  // namespace

class PinnedRing {
 public:
  struct Block {
    void* memory = nullptr;
    cudaEvent_t copied = nullptr;

    bool is_busy() const {
      return copied != nullptr && cudaEventQuery(copied) == cudaErrorNotReady;
    }

    void send(void* target, std::size_t bytes, cudaStream_t stream) const {
      check(cudaMemcpyAsync(target, memory, bytes, cudaMemcpyHostToDevice, stream),
            "copying to the device");
      check(cudaEventRecord(copied, stream), "recording an event");
    }

    void fetch(const void* source, std::size_t bytes, cudaStream_t stream) const {
      check(cudaMemcpyAsync(memory, source, bytes, cudaMemcpyDeviceToHost, stream),
            "copying from the device");
      check(cudaEventRecord(copied, stream), "recording an event");
    }
  };

  /// Block `number`, counted round the ring, once its last copy is complete.
  Block& ready(std::size_t number) {
    Block& block = blocks_[number % ring_blocks];
    if (block.copied == nullptr) {
      check(cudaEventCreateWithFlags(&block.copied, cudaEventDisableTiming), "creating an event");
    }
    if (block.memory == nullptr) {
      check(cudaMallocHost(&block.memory, block_bytes), "pinning memory");
    }
    check(cudaEventSynchronize(block.copied), "waiting for the device");
    return block;
  }

  /// The first free block, since pinning another costs half a millisecond a megabyte. If all are
  /// busy, the next in turn.
  Block& next_free() {
    for (std::size_t number = 0; number < ring_blocks; ++number) {
      if (!blocks_[number].is_busy()) return ready(number);
    }
    return ready(turns_++);
  }

  /// Takes the ring for `stream`, unless another stream still has copies queued in it.
  bool claim_for(cudaStream_t stream) {
    if (stream != stream_ && std::ranges::any_of(blocks_, &Block::is_busy)) return false;
    stream_ = stream;
    return true;
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::array<Block, ring_blocks> blocks_{};
  std::size_t turns_ = 0;
};

Staging::Staging() = default;
Staging::~Staging() = default;

std::shared_ptr<PinnedRing> Staging::lease(cudaStream_t stream) {
  std::unique_ptr<PinnedRing> ring;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(),
                                    [&](const auto& idle) { return idle->claim_for(stream); });
    if (found != idle_.end()) {
      ring = std::move(*found);
      idle_.erase(found);
    }
  }
  if (!ring) {
    ring = std::make_unique<PinnedRing>();
    ring->claim_for(stream);
  }
  return {ring.release(), [this](PinnedRing* leased) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_back(leased);
          }};
}

void Staging::upload(void* target, const void* host, std::size_t bytes, cudaStream_t stream) {
  const auto ring = lease(stream);
  for (std::size_t offset = 0; offset < bytes; offset += block_bytes) {
    const std::size_t length = std::min(block_bytes, bytes - offset);
    const auto& block = ring->next_free();
    cpu_backend().copy(block.memory, static_cast<const std::byte*>(host) + offset, length);
    block.send(static_cast<std::byte*>(target) + offset, length, stream);
  }
}

void Staging::download(void* host, const void* source, std::size_t bytes, cudaStream_t stream) {
  const auto ring = lease(stream);
  const std::size_t pieces = (bytes + block_bytes - 1) / block_bytes;
  const auto length = [&](std::size_t piece) {
    return std::min(block_bytes, bytes - piece * block_bytes);
  };
  std::size_t requested = 0;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    for (; requested < std::min(pieces, piece + ring_blocks); ++requested) {
      ring->ready(requested).fetch(static_cast<const std::byte*>(source) + requested * block_bytes,
                                   length(requested), stream);
    }
    cpu_backend().copy(static_cast<std::byte*>(host) + piece * block_bytes,
                       ring->ready(piece).memory, length(piece));
  }
}

void Staging::download_by_kernel(void* host, const void* source, std::size_t bytes, Device device) {
  cudaStream_t stream = Stream::current(device).native();
  const auto ring = lease(stream);
  void* pinned = ring->next_free().memory;
  copy_over_bus(device, static_cast<std::byte*>(pinned), static_cast<const std::byte*>(source),
                bytes);
  check(cudaStreamSynchronize(stream), "waiting for the device");
  std::memcpy(host, pinned, bytes);
}

void Staging::produce(void* target, std::size_t bytes, const Producer& producer,
                      cudaStream_t stream) {
  const auto ring = lease(stream);
  const auto& block = ring->next_free();
  producer(static_cast<std::byte*>(block.memory));
  block.send(target, bytes, stream);
}

void Staging::consume(const void* source, std::size_t bytes, const Consumer& consumer,
                      cudaStream_t stream) {
  const auto ring = lease(stream);
  ring->ready(0).fetch(source, bytes, stream);
  consumer(static_cast<const std::byte*>(ring->ready(0).memory));
}

}  // namespace cusk::detail
