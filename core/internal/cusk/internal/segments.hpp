#pragma once

// Segments of an array, described by offsets as CSR rows are. For files listed as KERNELS.

#include <cusk/internal/for_each.hpp>

namespace cusk::detail {

/// The segment that holds `position`.
template <class Index>
CUSK_HOST_DEVICE int64_t segment_of(const Index* offsets, int64_t segments, int64_t position) {
  return lower_bound(offsets, 0, segments + 1, position + 1) - 1;
}

template <class Index>
struct FindSegmentStart {
  const Index* labels;
  int64_t items;
  Index* offsets;
  CUSK_HOST_DEVICE void operator()(int64_t segment) const {
    offsets[segment] = static_cast<Index>(lower_bound(labels, 0, items, segment));
  }
};

template <class Index>
struct LabelWithSegment {
  const Index* offsets;
  int64_t segments;
  Index* labels;
  CUSK_HOST_DEVICE void operator()(int64_t position) const {
    labels[position] = static_cast<Index>(segment_of(offsets, segments, position));
  }
};

/// Fills `offsets` from each item's segment number, in sorted order.
template <class Index>
static void offsets_from_labels(const Array<const Index>& labels, const Array<Index>& offsets) {
  for_each(offsets.device(), offsets.size(),
           FindSegmentStart<Index>{pointer(labels), labels.size(), pointer(offsets)});
}

/// Fills `labels` with each item's segment number.
template <class Index>
static void labels_from_offsets(const Array<const Index>& offsets, const Array<Index>& labels) {
  for_each(labels.device(), labels.size(),
           LabelWithSegment<Index>{pointer(offsets), offsets.size() - 1, pointer(labels)});
}

}  // namespace cusk::detail
