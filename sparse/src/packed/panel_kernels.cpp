#include <algorithm>
#include <optional>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/segments.hpp>

#include "packed/differences.hpp"
#include "packed/pack_kernels.hpp"

namespace cusk::detail {
namespace {

template <class K, class Index>
struct EntriesIfSpanning {
  CsrView<K, Index> a;
  int64_t distance;
  CUSK_HOST_DEVICE int64_t operator()(int64_t row) const {
    const int64_t first = a.indptr[row];
    const int64_t end = a.indptr[row + 1];
    return first < end && a.indices[end - 1] - a.indices[first] > distance ? end - first : 0;
  }
};

template <class K, class Index>
struct LocatePiece {
  CsrView<K, Index> a;
  int64_t first_column;
  int64_t end_column;
  int64_t* sources;
  int64_t* lengths;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    sources[row] = lower_bound(a.indices, a.indptr[row], a.indptr[row + 1], first_column);
    lengths[row] =
        lower_bound(a.indices, sources[row], a.indptr[row + 1], end_column) - sources[row];
  }
};

// Each row's piece of one panel: where it starts in the matrix, and where in the panel. Both are
// empty if the panel is the whole matrix.
struct Pieces {
  std::optional<Array<int64_t>> sources, offsets;
  int64_t nnz;
};

template <class T, class Index>
Pieces locate_pieces(const sparse::Csr<T, Index>& matrix, int64_t columns_per_panel,
                     int64_t number) {
  if (columns_per_panel >= matrix.shape(1)) return {std::nullopt, std::nullopt, matrix.nnz()};
  const int64_t rows = matrix.shape(0);
  const auto sources = empty<int64_t>(rows, matrix.device());
  const auto offsets = empty<int64_t>(rows + 1, matrix.device());
  const int64_t first = number * columns_per_panel;
  const int64_t end = first + lesser(columns_per_panel, matrix.shape(1) - first);
  for_each(matrix.device(), rows,
           LocatePiece<Kernel<T>, Index>{view_of(matrix), first, end, pointer(sources),
                                         pointer(offsets)});
  return {sources, offsets, counts_to_offsets(offsets)};
}

// Item i serves both the panel's offset i and its entry i. With `Compare`, also looks at what the
// panel held.
template <class K, class Index, bool Compare>
struct CopyPiece {
  CsrView<K, Index> a;
  const int64_t* sources;  // Null if the panel is the whole matrix, which spares the search.
  const int64_t* offsets;
  Index* indptr;
  Index* indices;
  K* data;

  template <class Value>
  CUSK_HOST_DEVICE static int32_t replace(Value& stored, Value value) {
    const bool differs = Compare && !(stored == value);
    // Equal values may still differ in the sign of zero.
    if (differs || !Compare || !std::is_integral_v<Value>) stored = value;
    return differs ? 1 : 0;
  }

  CUSK_HOST_DEVICE Differences operator()(int64_t i) const {
    Differences found;
    const bool is_whole = sources == nullptr;
    if (i <= a.rows) {
      found.pattern = replace(indptr[i], is_whole ? a.indptr[i] : static_cast<Index>(offsets[i]));
    }
    if (i >= (is_whole ? a.nnz : offsets[a.rows])) return found;
    int64_t source = i;
    if (!is_whole) {
      const int64_t row = segment_of(offsets, a.rows, i);
      source = sources[row] + (i - offsets[row]);
    }
    return found +
           Differences{replace(data[i], a.data[source]), replace(indices[i], a.indices[source])};
  }
};

template <bool Compare, class T, class Index>
Change copy_pieces(const sparse::Csr<T, Index>& panel, const sparse::Csr<T, Index>& matrix,
                   const Pieces& pieces) {
  if (panel.nnz() != pieces.nnz) return Change::pattern;
  // A panel's pattern is the snapshot's own memory.
  const CopyPiece<Kernel<T>, Index, Compare> copy{
      view_of(matrix),
      pieces.sources ? pointer(*pieces.sources) : nullptr,
      pieces.offsets ? pointer(*pieces.offsets) : nullptr,
      const_cast<Index*>(pointer(panel.indptr())),
      const_cast<Index*>(pointer(panel.indices())),
      pointer(panel.data())};
  return sum_on_host(matrix.device(), greater(matrix.shape(0) + 1, pieces.nnz), copy).change();
}

}  // namespace

template <class T, class Index>
int64_t entries_in_rows_spanning(const sparse::Csr<T, Index>& matrix, int64_t distance) {
  return sum_on_host(matrix.device(), matrix.shape(0),
                     EntriesIfSpanning<Kernel<T>, Index>{view_of(matrix), distance});
}

template <class T, class Index>
ColumnPanels<T, Index> split_columns(const sparse::Csr<T, Index>& matrix, int64_t panel_count) {
  const Device device = matrix.device();
  ColumnPanels<T, Index> split{(matrix.shape(1) - 1) / panel_count + 1, {}};
  for (int64_t number = 0; number < panel_count; ++number) {
    const Pieces pieces = locate_pieces(matrix, split.columns_per_panel, number);
    split.panels.emplace_back(Unchecked{}, matrix.shape(),
                              empty<Index>(matrix.shape(0) + 1, device),
                              empty<Index>(pieces.nnz, device), empty<T>(pieces.nnz, device));
    copy_pieces<false>(split.panels.back(), matrix, pieces);
  }
  return split;
}

template <class T, class Index>
Change refresh_values(const ColumnPanels<T, Index>& snapshot, const sparse::Csr<T, Index>& matrix) {
  Change change = Change::none;
  int64_t number = 0;
  for (const auto& panel : snapshot.panels) {
    const Pieces pieces = locate_pieces(matrix, snapshot.columns_per_panel, number++);
    change = std::max(change, copy_pieces<true>(panel, matrix, pieces));
  }
  return change;
}

#define CUSK_INSTANTIATE(T, Index)                                                      \
  template int64_t entries_in_rows_spanning(const sparse::Csr<T, Index>&, int64_t);     \
  template ColumnPanels<T, Index> split_columns(const sparse::Csr<T, Index>&, int64_t); \
  template Change refresh_values(const ColumnPanels<T, Index>&, const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
