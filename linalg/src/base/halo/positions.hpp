#pragma once

// For files listed as KERNELS.

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>

namespace cusk::detail {

template <class Predicate>
struct Mark {
  Predicate holds;
  int64_t* marks;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { marks[i] = holds(i) ? 1 : 0; }
};

struct ListMarked {
  const int64_t* before;
  int32_t* listed;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (before[i + 1] > before[i]) listed[before[i]] = static_cast<int32_t>(i);
  }
};

/// Each i below `count` for which `holds(i)`, rising, as int32. Waits.
template <class Predicate>
static UntypedArray positions_where(Device device, int64_t count, const Predicate& holds) {
  const UntypedArray marks = csr::new_counts(count, device);
  for_each(device, count, Mark<Predicate>{holds, csr::values_out<int64_t>(marks)});
  UntypedArray listed = allocate(csr::int32, csr::scan(marks), device);
  for_each(device, count,
           ListMarked{csr::values_in<int64_t>(marks), csr::values_out<int32_t>(listed)});
  return listed;
}

}  // namespace cusk::detail
