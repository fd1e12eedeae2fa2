// A's slots are cut into pieces that lie on one diagonal and in one slice of A^H. Sorting brings
// together the two that make a stretch.

#include "operator/adjoint_slices.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scan_sort.hpp>

namespace cusk::detail {
namespace {

// A piece's key holds its slice of A^H, its base and whether it lies in the next slot. Its content
// holds its slot and its lanes.
constexpr int slice_shift = 33;

CUSK_HOST_DEVICE uint64_t key_of(uint32_t slice, uint32_t base, bool is_next) {
  // The least base is -31.
  return uint64_t{slice} << slice_shift | uint64_t{base + slice_rows} << 1 | (is_next ? 1 : 0);
}

CUSK_HOST_DEVICE uint32_t base_in(uint64_t key) {
  return static_cast<uint32_t>(key >> 1) - slice_rows;
}

struct Cutter {
  SlicedPatternView pattern;
  int64_t rows;

  // Calls `work(key, content)` for each piece of a slice of A.
  template <class Work>
  CUSK_HOST_DEVICE void operator()(int64_t slice, const Work& work) const {
    const SliceHeader header = pattern.headers[slice];
    for (int k = 0; k < header.width; ++k) {
      const uint32_t slot = header.first_slot + k;
      uint64_t key = 0;
      uint32_t lanes = 0;
      for (int64_t row = slice * slice_rows; row < lesser(rows, (slice + 1) * slice_rows); ++row) {
        const int64_t column = pattern.visit_row(row, [k](const auto& slots) {
          const auto entry = slots.entry(k);
          return entry.present ? int64_t{entry.column} : -1;
        });
        if (column < 0) continue;
        const int64_t lane = column % slice_rows;
        const uint64_t own = key_of(static_cast<uint32_t>(column / slice_rows),
                                    static_cast<uint32_t>(row - lane), row % slice_rows < lane);
        if (lanes != 0 && own != key) {
          work(key, int64_t{slot} << 32 | lanes);
          lanes = 0;
        }
        key = own;
        lanes |= 1U << lane;
      }
      work(key, int64_t{slot} << 32 | lanes);
    }
  }
};

struct CountPieces {
  Cutter cut;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t slice) const {
    int64_t count = 0;
    cut(slice, [&](uint64_t /*key*/, int64_t /*content*/) { ++count; });
    counts[slice] = count;
  }
};

struct WritePieces {
  Cutter cut;
  const int64_t* starts;
  uint64_t* keys;
  int64_t* contents;
  CUSK_HOST_DEVICE void operator()(int64_t slice) const {
    int64_t piece = starts[slice];
    cut(slice, [&](uint64_t key, int64_t content) {
      keys[piece] = key;
      contents[piece++] = content;
    });
  }
};

struct MarkFirstPieces {
  const uint64_t* keys;
  int64_t* marks;
  CUSK_HOST_DEVICE void operator()(int64_t piece) const {
    const bool is_second = piece > 0 && keys[piece] % 2 == 1 && keys[piece - 1] == keys[piece] - 1;
    marks[piece] = is_second ? 0 : 1;
  }
};

// `places` counts the stretches that begin before each piece.
struct JoinPieces {
  const uint64_t* keys;
  const int64_t *contents, *places;
  int64_t pieces;
  Stretch* stretches;
  CUSK_HOST_DEVICE void operator()(int64_t piece) const {
    if (places[piece + 1] == places[piece]) return;
    const bool is_alone = piece + 1 == pieces || places[piece + 2] != places[piece + 1];
    const int64_t first = contents[piece];
    const int64_t last = contents[is_alone ? piece : piece + 1];
    stretches[places[piece]] = {base_in(keys[piece]), static_cast<uint32_t>(first | last),
                                static_cast<uint32_t>(first >> 32),
                                static_cast<uint32_t>(last >> 32)};
  }
};

struct SliceOfPiece {
  const uint64_t* keys;
  CUSK_HOST_DEVICE int64_t operator[](int64_t piece) const {
    return static_cast<int64_t>(keys[piece] >> slice_shift);
  }
};

struct FindStart {
  SliceOfPiece slices;
  const int64_t* places;
  int64_t pieces;
  int32_t* starts;
  CUSK_HOST_DEVICE void operator()(int64_t slice) const {
    starts[slice] = static_cast<int32_t>(places[lower_bound(slices, 0, pieces, slice)]);
  }
};

struct Width {
  const int32_t* starts;
  CUSK_HOST_DEVICE Largest<int64_t> operator()(int64_t slice) const {
    return {starts[slice + 1] - starts[slice]};
  }
};

template <class K>
struct MultiplyRow {
  AdjointView<K> a;
  const K* x;
  K* y;
  CUSK_HOST_DEVICE void operator()(int64_t row) const { y[row] = a.row_times(row, x); }
};

}  // namespace

void AdjointSlices::apply(const Vector& x, const Vector& y) const {
  with_kernel_type(y.dtype, [&]<class K>(K /*type*/) {
    for_each(y.device(), y.size(), MultiplyRow<K>{view<K>(), x.in<K>(), y.out<K>()}, tiling);
  });
}

std::optional<AdjointSlices> adjoint_slices_of(const SlicedPattern& pattern, const Vector& values,
                                               const Shape& shape) {
  if (values.size() == 0 || shape[0] > INT32_MAX) return std::nullopt;
  const Device device = values.device();
  // A stretch takes about as long as a slot, however few of its lanes have entries.
  const int64_t most_stretches = values.size() / slice_rows * 3 / 2;

  const Cutter cut{pattern.view(), shape[0]};
  const int64_t slices_of_a = divide_up(shape[0], slice_rows);
  const auto counts = empty<int64_t>(slices_of_a + 1, device);
  for_each(device, slices_of_a, CountPieces{cut, pointer(counts)});
  const int64_t pieces = counts_to_offsets(counts);
  if (pieces > 2 * most_stretches) return std::nullopt;

  auto keys = empty<uint64_t>(pieces, device);
  auto contents = empty<int64_t>(pieces, device);
  for_each(device, slices_of_a,
           WritePieces{cut, pointer(counts), pointer(keys), pointer(contents)});
  const int64_t slices = divide_up(shape[1], slice_rows);
  sort_by_key(keys, contents, slice_shift + csr::bits_for(slices));

  const auto places = empty<int64_t>(pieces + 1, device);
  for_each(device, pieces, MarkFirstPieces{pointer(keys), pointer(places)});
  const int64_t stretch_count = counts_to_offsets(places);
  if (stretch_count > most_stretches) return std::nullopt;

  const auto starts = empty<int32_t>(slices + 1, device);
  for_each(device, slices + 1,
           FindStart{{pointer(keys)}, pointer(places), pieces, pointer(starts)});
  const int64_t widest = sum_on_host(device, slices, Width{pointer(starts)}).value;
  if (is_too_wide(widest, values.size())) return std::nullopt;

  const Buffer stretches(sizeof(Stretch) * stretch_count, device);
  for_each(device, pieces,
           JoinPieces{pointer(keys), pointer(contents), pointer(places), pieces,
                      pointer_to<Stretch>(stretches)});
  return AdjointSlices{starts, stretches, values, product_tiling(slices, stretch_count, 0)};
}

}  // namespace cusk::detail
