#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/trace.hpp>

#include "packed/pack_kernels.hpp"

namespace cusk {
namespace detail {
namespace {

// Slicing pays while its padding costs less than CSR's indices.
bool slicing_pays(const Shape& shape, int64_t nnz, const SliceSurvey& survey) {
  constexpr int64_t free_padding = int64_t{1} << 16;
  const bool addressable = shape[1] <= INT32_MAX && survey.slots <= INT32_MAX / 4;
  return addressable && survey.slots * slice_rows <= nnz + nnz / 3 + free_padding &&
         !is_too_wide(survey.widest, nnz);
}

// Panels pay when most reads of x would miss the L2 cache, and while a row has enough entries in
// each to make up for reading and writing y once more.
template <class T, class Index>
int64_t panel_count(const sparse::Csr<T, Index>& matrix) {
  // An H100 serves each multiprocessor from one 25 MB half of its cache.
  constexpr int64_t cached_columns = (int64_t{20} << 20) / sizeof(T);
  constexpr int64_t least_entries_per_row = 4;
  constexpr int64_t most_panels = 16;
  const int64_t count = std::min({divide_up(matrix.shape(1), cached_columns), most_panels,
                                  matrix.nnz() / (least_entries_per_row * (matrix.shape(0) + 1))});
  return count > 1 && 2 * entries_in_rows_spanning(matrix, cached_columns) > matrix.nnz() ? count
                                                                                          : 1;
}

// `pattern` is that of the blocks.
template <class T, class Index>
PackedState<T> slice_up(const sparse::Csr<T, Index>& matrix, const csr::Pattern& pattern,
                        const SliceSurvey& survey, int block) {
  SlicedMatrix<T> sliced{slice_pattern(Array<const Index>(pattern.indptr),
                                       Array<const Index>(pattern.indices), survey),
                         empty<T>(survey.slots * slice_rows * block * block, matrix.device()),
                         block};
  if (block > 1) sliced.pattern.tiling.items_per_thread = 1;
  fill_values(sliced, matrix);
  log_event("packing", [&] {
    return fmt::format("{} entries go into slices, in blocks of {}", matrix.nnz(), block);
  });
  return {matrix.shape(), matrix.nnz(), matrix.device(), std::move(sliced)};
}

template <class T, class Index>
PackedState<T> pack(const sparse::Csr<T, Index>& matrix) {
  const Phase phase("packing");
  const SliceSurvey survey = survey_slices(matrix.indptr());
  if (!slicing_pays(matrix.shape(), matrix.nnz(), survey)) {
    log_event("packing", [&] {
      return fmt::format("{} entries stay in CSR, since slices would not pay", matrix.nnz());
    });
    return {matrix.shape(), matrix.nnz(), matrix.device(),
            split_columns(matrix, panel_count(matrix))};
  }
  for (int block = max_block; block > 1 && matrix.shape(0) <= INT32_MAX; --block) {
    if (!survey.block_sizes.has(block)) continue;
    const auto blocks = block_pattern(matrix.untyped(), block);
    if (!blocks) continue;
    const SliceSurvey of_blocks = survey_slices(Array<const Index>(blocks->indptr));
    // Taller slices pad more, and a block's indices are worth at most a quarter of its values.
    if (4 * of_blocks.slots * block * block <= 5 * survey.slots) {
      return slice_up(matrix, *blocks, of_blocks, block);
    }
  }
  return slice_up(matrix, matrix.untyped(), survey, 1);
}

template <class T, class Index>
Change refresh_in_place(const PackedState<T>& state, const sparse::Csr<T, Index>& matrix) {
  if (state.shape != matrix.shape() || state.nnz != matrix.nnz() ||
      state.device != matrix.device()) {
    return Change::pattern;
  }
  if (const auto* sliced = std::get_if<SlicedMatrix<T>>(&state.storage)) {
    return refresh_values(*sliced, matrix);
  }
  const auto* split = std::get_if<ColumnPanels<T, Index>>(&state.storage);
  return split != nullptr ? refresh_values(*split, matrix) : Change::pattern;
}

template <class T>
std::size_t bytes_of(const SlicedMatrix<T>& sliced) {
  const SlicedPattern& pattern = sliced.pattern;
  return pattern.headers.size() + pattern.slots.size() + pattern.deltas.size() +
         sliced.values.nbytes();
}

template <class T, class Index>
std::size_t bytes_of(const ColumnPanels<T, Index>& split) {
  std::size_t bytes = 0;
  for (const auto& panel : split.panels) {
    bytes += panel.indptr().nbytes() + panel.indices().nbytes() + panel.data().nbytes();
  }
  return bytes;
}

}  // namespace

bool is_too_wide(int64_t widest, int64_t entries) {
  constexpr int64_t harmless_width = 256;
  constexpr int64_t entries_in_flight = int64_t{1} << 18;
  return widest > std::max(harmless_width, entries / entries_in_flight);
}

template <class T, class Index>
Change refresh(const sparse::Packed<T>& packed, const sparse::Csr<T, Index>& matrix) {
  PackedState<T>& state = packed.state();
  const Change change = refresh_in_place(state, matrix);
  if (change == Change::pattern) {
    // Frees the old memory first, and leaves no half-written matrix if packing then fails.
    state = {{0, 0}, 0, Device::cpu(), SlicedMatrix<T>()};
    state = pack(matrix);
  }
  return change;
}

}  // namespace detail

namespace sparse {

template <detail::Scalar T>
template <class Index>
Packed<T>::Packed(const Csr<T, Index>& matrix)
    : state_(std::make_shared<detail::PackedState<T>>(detail::pack(matrix))) {}

template <detail::Scalar T>
template <class Index>
void Packed<T>::update(const Csr<T, Index>& matrix) {
  detail::refresh(*this, matrix);
  Stream::current(matrix.device()).synchronize();
}

template <detail::Scalar T>
const Shape& Packed<T>::shape() const {
  return state_->shape;
}

template <detail::Scalar T>
std::int64_t Packed<T>::nnz() const {
  return state_->nnz;
}

template <detail::Scalar T>
Device Packed<T>::device() const {
  return state_->device;
}

template <detail::Scalar T>
std::size_t Packed<T>::nbytes() const {
  return std::visit([](const auto& stored) { return detail::bytes_of(stored); }, state_->storage);
}

}  // namespace sparse

#define CUSK_INSTANTIATE_SCALAR(T) template class sparse::Packed<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_SCALAR)

#define CUSK_INSTANTIATE(T, Index)                                       \
  template sparse::Packed<T>::Packed(const sparse::Csr<T, Index>&);      \
  template void sparse::Packed<T>::update(const sparse::Csr<T, Index>&); \
  template detail::Change detail::refresh(const sparse::Packed<T>&, const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk
