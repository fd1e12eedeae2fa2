#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/segments.hpp>

namespace cusk::detail::csr {
namespace {

struct Count {
  Indices out;
  int64_t start, step;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { out.set(i, start + i * step); }
};

struct CopyIndex {
  Indices target, source, positions;
  int64_t shift;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    target.set(i, source[positions.or_identity(i)] + shift);
  }
};

// So many positions share a search through all the segments.
constexpr int64_t stretch = 256;

struct LabelStretch {
  Indices offsets, firsts;
  int64_t segments, count;
  CUSK_HOST_DEVICE void operator()(int64_t number) const {
    firsts.set(number, segment_of(offsets, segments, lesser(number * stretch, count - 1)));
  }
};

// One short search serves a few neighbouring positions.
struct Label {
  static constexpr int64_t group = 4;
  Indices offsets, firsts, labels;
  int64_t count;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t first = item * group;
    int64_t segment = firsts[first / stretch];
    const int64_t last_segment = firsts[first / stretch + 1];
    for (int64_t k = first; k < lesser(count, first + group); ++k) {
      if (offsets[segment + 1] <= k) ++segment;
      if (offsets[segment + 1] <= k) {
        segment = lower_bound(offsets, segment + 1, last_segment + 1, k + 1) - 1;
      }
      labels.set(k, segment);
    }
  }
};

struct FindSegmentStart {
  Indices labels, offsets;
  int64_t count;
  CUSK_HOST_DEVICE void operator()(int64_t segment) const {
    offsets.set(segment, lower_bound(labels, 0, count, segment));
  }
};

struct IsOutside {
  Indices indices;
  int64_t low, high;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    return indices[k] < low || indices[k] >= high;
  }
};

struct Differs {
  Indices a, b;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const { return a[k] != b[k]; }
};

template <class Index>
Sorted sort_as(UntypedArray keys, int bits) {
  using Key = std::make_unsigned_t<Index>;
  Array<Index> order(counting(keys.size(), keys.dtype, keys.buffer.device()));
  keys.dtype = dtype_of<Key>();
  Array<Key> sorted(keys);
  sort_by_key(sorted, order, bits);
  keys = sorted.untyped();
  keys.dtype = dtype_of<Index>();
  return {keys, order.untyped()};
}

}  // namespace

int64_t element(const UntypedArray& indices, int64_t position) {
  const UntypedArray one = subscript(indices, {position});
  return one.dtype == int64 ? Array<int64_t>(one).item() : Array<int32_t>(one).item();
}

UntypedArray counting(int64_t count, DType dtype, Device device, int64_t start, int64_t step) {
  UntypedArray numbers = allocate(dtype, count, device);
  for_each(device, count, Count{to_write(numbers), start, step});
  return numbers;
}

void copy_indices(const UntypedArray& target, const UntypedArray& source,
                  const UntypedArray& positions, int64_t shift) {
  for_each(target.buffer.device(), target.size(),
           CopyIndex{to_write(target), to_read(source), to_read(positions), shift});
}

UntypedArray converted(const UntypedArray& indices, DType dtype) {
  UntypedArray result = allocate(dtype, indices.shape, indices.buffer.device());
  copy_indices(result, contiguous(indices));
  return result;
}

int64_t scan(const UntypedArray& counts) { return counts_to_offsets(Array<int64_t>(counts)); }

UntypedArray labels_of(const UntypedArray& offsets, int64_t count) {
  const Device device = offsets.buffer.device();
  const int64_t segments = offsets.size() - 1;
  UntypedArray labels = allocate(offsets.dtype, count, device);
  if (count == 0) return labels;
  const UntypedArray firsts = allocate(offsets.dtype, divide_up(count, stretch) + 1, device);
  for_each(device, firsts.size(), LabelStretch{to_read(offsets), to_write(firsts), segments, count},
           {.items_per_thread = 1});
  for_each(device, divide_up(count, Label::group),
           Label{to_read(offsets), to_read(firsts), to_write(labels), count},
           {.items_per_thread = 1});
  return labels;
}

UntypedArray offsets_of(const UntypedArray& sorted_labels, int64_t segments, DType dtype) {
  const Device device = sorted_labels.buffer.device();
  UntypedArray offsets = allocate(dtype, segments + 1, device);
  for_each(device, segments + 1,
           FindSegmentStart{to_read(sorted_labels), to_write(offsets), sorted_labels.size()});
  return offsets;
}

Sorted sort_keys(const UntypedArray& keys, int64_t largest) {
  if (keys.dtype == int64) return sort_as<int64_t>(keys, bits_for(largest));
  if (keys.size() > INT32_MAX) return sort_keys(converted(keys, int64), largest);
  return sort_as<int32_t>(keys, bits_for(largest));
}

std::optional<int64_t> find_outside(const UntypedArray& indices, int64_t low, int64_t high) {
  return find_first(indices.buffer.device(), indices.size(),
                    IsOutside{to_read(indices), low, high});
}

std::optional<int64_t> find_difference(const UntypedArray& a, const UntypedArray& b) {
  const bool is_shared = BufferAccess::address(a.buffer) == BufferAccess::address(b.buffer) &&
                         a.offset == b.offset && a.dtype == b.dtype;
  if (is_shared) return std::nullopt;
  return find_first(a.buffer.device(), a.size(), Differs{to_read(a), to_read(b)});
}

bool same_pattern(const Pattern& a, const Pattern& b) {
  return a.shape == b.shape && a.nnz() == b.nnz() && a.device() == b.device() &&
         !find_difference(a.indptr, b.indptr) && !find_difference(a.indices, b.indices);
}

Pattern retained(const Pattern& a) {
  const auto own = [&](const UntypedArray& array) {
    return array.buffer.is_borrowed() ? copy(array, a.device()) : array;
  };
  return {a.shape, own(a.indptr), own(a.indices)};
}

}  // namespace cusk::detail::csr
