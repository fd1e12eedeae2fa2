#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/union_find.hpp>
#include <cusk/sparse/graphs.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

struct JoinEnds {
  Forest forest;
  Indices rows, columns;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { forest.join(rows[k], columns[k]); }
};

struct MarkRoot {
  Indices parents, marks;
  CUSK_HOST_DEVICE void operator()(int64_t v) const { marks.set(v, parents[v] == v ? 1 : 0); }
};

struct LabelByRoot {
  Forest forest;
  Indices roots_before, labels;
  CUSK_HOST_DEVICE void operator()(int64_t v) const {
    labels.set(v, roots_before[forest.root_of(v)]);
  }
};

}  // namespace

Labels connected_components(const Pattern& a) {
  require_square(a, "connected_components");
  const Device device = a.device();
  const UntypedArray parents = counting(a.rows(), int64, device);
  const Forest forest{values_out<int64_t>(parents)};
  const UntypedArray rows = rows_of(a);
  for_each(device, a.nnz(), JoinEnds{forest, to_read(rows), to_read(a.indices)});

  const UntypedArray roots_before = new_counts(a.rows(), device);
  for_each(device, a.rows(), MarkRoot{to_read(parents), to_write(roots_before)});
  Labels found{scan(roots_before), allocate(a.index_type(), a.rows(), device)};
  for_each(device, a.rows(), LabelByRoot{forest, to_read(roots_before), to_write(found.labels)});
  return found;
}

}  // namespace cusk::detail::csr
