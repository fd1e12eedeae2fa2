#include "solver/hint_values.hpp"

#include <numeric>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

// The branches are the same in every thread, and spare a kernel for each type.
struct AnyNumbers {
  const void* data;
  DType dtype;

  template <class Signed, class Unsigned>
  CUSK_HOST_DEVICE double integer(int64_t i) const {
    return dtype.kind == DType::Kind::signed_integer
               ? static_cast<double>(static_cast<const Signed*>(data)[i])
               : static_cast<double>(static_cast<const Unsigned*>(data)[i]);
  }

  CUSK_HOST_DEVICE double operator[](int64_t i) const {
    if (dtype.kind == DType::Kind::real) {
      return dtype.bytes == 8 ? static_cast<const double*>(data)[i]
                              : static_cast<const float*>(data)[i];
    }
    if (dtype.bytes == 1) return integer<std::int8_t, std::uint8_t>(i);
    if (dtype.bytes == 2) return integer<std::int16_t, std::uint16_t>(i);
    return dtype.bytes == 4 ? integer<int32_t, uint32_t>(i) : integer<int64_t, uint64_t>(i);
  }
};

// These return whether the element is unusable.
struct WriteLabel {
  AnyNumbers given;
  double largest;
  int32_t* labels;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    const double value = given[i];
    const bool is_label = value >= 0 && value <= largest && value == std::floor(value);
    labels[i] = is_label ? static_cast<int32_t>(value) : 0;
    return !is_label;
  }
};

struct WriteCoordinate {
  AnyNumbers given;
  double* points;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return !is_finite(points[i] = given[i]); }
};

}  // namespace

ConvertedHint as_labels(const UntypedArray& given, int64_t largest) {
  const Device device = given.buffer.device();
  const UntypedArray labels = allocate(csr::int32, given.size(), device);
  return {labels, find_first(device, given.size(),
                             WriteLabel{{given.data_to_read(), given.dtype},
                                        static_cast<double>(largest),
                                        csr::values_out<int32_t>(labels)})};
}

ConvertedHint as_points(const UntypedArray& given) {
  const Device device = given.buffer.device();
  const UntypedArray points = allocate(dtype_of<double>(), given.shape, device);
  return {points, find_first(device, given.size(),
                             WriteCoordinate{{given.data_to_read(), given.dtype},
                                             csr::values_out<double>(points)})};
}

std::vector<int64_t> count_labels(const UntypedArray& labels, int kinds) {
  const csr::Sorted sorted = csr::sort_keys(copy(labels, labels.buffer.device()), kinds - 1);
  std::vector<int64_t> counts =
      Array<int64_t>(csr::offsets_of(sorted.keys, kinds, csr::int64)).to_vector();
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  counts.erase(counts.begin());
  return counts;
}

}  // namespace cusk::detail
