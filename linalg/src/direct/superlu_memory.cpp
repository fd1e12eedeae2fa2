#include "direct/superlu_memory.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>
#include <slu_ddefs.h>

#include <cusk/core/error.hpp>

namespace cusk::detail::direct {
namespace {

// For SuperLU's few small arrays, and the steps in which malloc grows the heap.
constexpr std::size_t slack = 1 << 18;

// Holds all blocks at once, and then frees them for SuperLU. No page is touched.
template <std::size_t Count>
void require_blocks(const std::array<std::size_t, Count>& sizes, const char* purpose) {
  std::array<void*, Count> blocks{};
  std::ranges::transform(sizes, blocks.begin(), superlu_malloc);
  const bool has_room = std::ranges::count(blocks, nullptr) == 0;
  std::ranges::for_each(blocks, superlu_free);
  if (has_room) return;
  throw OutOfMemoryError(fmt::format("out of memory on cpu: {} needs {} more bytes", purpose,
                                     std::reduce(sizes.begin(), sizes.end())));
}

}  // namespace

// The formulas are those of dLUMemInit and dLUWorkInit, in SuperLU 5.
SuperLuSizes plan_factorization(int rows, std::int64_t entries, std::size_t value_bytes) {
  const auto n = static_cast<std::size_t>(rows);
  const auto block_rows = static_cast<std::size_t>(sp_ienv(3)) + sp_ienv(4);
  const auto work_indices = [&](std::size_t panel) { return (2 * panel + 7) * n * sizeof(int); };
  const auto work_values = [&](std::size_t panel) {
    return (panel * n + std::max(n, panel * block_rows)) * value_bytes;
  };
  int panel = sp_ienv(1);
  while (panel > 1 && std::max(work_indices(panel), work_values(panel)) > INT32_MAX) --panel;

  // L's row numbers get only a quarter of the reserve, and need about two for each row.
  const int fill = sp_ienv(6);
  const std::int64_t entries_of_a =
      std::min<std::int64_t>((entries + 8 * std::int64_t{rows}) / fill + 1, INT32_MAX / fill);
  const auto reserve = static_cast<std::size_t>(entries_of_a * fill);
  const std::size_t index_vectors = 8 * (n + 1) * sizeof(int);
  require_blocks(std::array{reserve * value_bytes, reserve * value_bytes, reserve * sizeof(int),
                            reserve / 4 * sizeof(int), work_indices(panel), work_values(panel),
                            index_vectors, slack},
                 "a sparse LU factorization");
  return {panel, static_cast<int>(entries_of_a)};
}

void require_room_to_solve(int rows, std::size_t value_bytes) {
  const std::size_t vector = static_cast<std::size_t>(rows) * value_bytes;
  require_blocks(std::array{vector, vector, vector, slack}, "a solve with LU factors");
}

}  // namespace cusk::detail::direct
