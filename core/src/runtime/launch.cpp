#include <algorithm>
#include <cstring>
#include <vector>

#include <cusk/internal/launch.hpp>
#include <cusk/internal/openmp.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/step.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {
namespace {

constexpr int small_block_threads = 256;
// About as many threads as the largest GPUs hold at once. Below it, every item gets a thread.
constexpr int64_t resident_threads = int64_t{1} << 18;
// Enough work to pay for handing a block to an OpenMP thread.
constexpr int64_t cpu_items_per_block = 4096;
// Once the threads are woken, a few long blocks would leave some of them idle.
constexpr int64_t least_cpu_blocks = 16;

template <class Block>
void run_blocks(int64_t blocks, const Block& block) {
  if (blocks == 1) return block(0);
  with_openmp([&] {
#pragma omp parallel for schedule(static)
    for (int64_t b = 0; b < blocks; ++b) block(b);
  });
}

}  // namespace

Grid plan_grid(Device device, int64_t items, Tiling tiling, int64_t max_blocks) {
  int threads = 1;
  int64_t per_thread = cpu_items_per_block;
  if (device.is_cuda()) {
    threads =
        items < resident_threads ? std::min(tiling.threads, small_block_threads) : tiling.threads;
    per_thread = std::clamp<int64_t>(items / resident_threads, 1, tiling.items_per_thread);
  } else if (items > cpu_items_per_block) {
    per_thread = std::min(per_thread, divide_up(items, least_cpu_blocks));
  }
  per_thread = std::max(per_thread, divide_up(items, max_blocks * threads));
  const int64_t per_block = per_thread * threads;
  return {std::max<int64_t>(divide_up(items, per_block), 1), threads, per_block, tiling.backwards};
}

void launch_any_on_cpu(int64_t blocks, std::function<void(int64_t)> block) {
  Recording* recording = Recording::active(Device::cpu());
  if (recording == nullptr) return run_blocks(blocks, block);
  const Step step(Device::cpu(), "kernel");
  recording->cpu_steps().emplace_back(
      [blocks, block = std::move(block)] { run_blocks(blocks, block); });
}

void launch_plain_on_cpu(int64_t blocks, PlainClosure block) {
  if (Recording::active(Device::cpu()) == nullptr) {
    return run_blocks(blocks, [block](int64_t b) { block.call(block.bytes, b); });
  }
  std::vector<std::max_align_t> kept(block.size / sizeof(std::max_align_t) + 1);
  std::memcpy(kept.data(), block.bytes, block.size);
  launch_any_on_cpu(
      blocks, [call = block.call, kept = std::move(kept)](int64_t b) { call(kept.data(), b); });
}

void launch_on_gpu(Device device, const void* kernel, const Grid& grid, void** arguments) {
  // CUDA refuses an empty grid, which a rank without rows asks for.
  if (grid.blocks == 0) return;
  const Step step(device, "kernel");
  backend(device).launch(kernel, grid, arguments);
}

void clear(const Buffer& buffer) {
  const Step step(buffer.device(), "clear");
  backend(buffer.device()).clear(buffer.data(), buffer.size());
}

void download(const Buffer& buffer, void* host, std::size_t bytes) {
  Recording::forbid("reading a value on the host");
  backend(buffer.device()).download_result(host, buffer.data(), bytes);
}

}  // namespace cusk::detail
