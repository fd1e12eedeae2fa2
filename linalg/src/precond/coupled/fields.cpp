#include "precond/coupled/fields.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>

#include "base/halo/positions.hpp"

namespace cusk::detail {
namespace {

struct LabelInTurn {
  int64_t first_row, count;
  int32_t* labels;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    labels[i] = static_cast<int32_t>((first_row + i) % count);
  }
};

struct LabelOf {
  const int32_t* labels;
  CUSK_HOST_DEVICE Largest<int64_t> operator()(int64_t i) const { return {labels[i]}; }
};

struct IsInFields {
  const int32_t* labels;
  int first, last;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    return labels[i] >= first && labels[i] <= last;
  }
};

}  // namespace

std::optional<Array<int32_t>> given_fields(const linalg::Hints& hints) {
  const auto hint = hints.find("fields");
  if (hint == hints.end()) return std::nullopt;
  return Array<int32_t>(hint->second.array().value());
}

Array<int32_t> labels_in_turn(const Operator& a, int64_t count) {
  auto labels = empty<int32_t>(a.shape()[0], a.device());
  for_each(a.device(), labels.size(), LabelInTurn{a.space().first_row, count, pointer(labels)});
  return labels;
}

int last_field(const Array<int32_t>& labels, const Space& space) {
  const auto own = sum_on_host(labels.device(), labels.size(), LabelOf{pointer(labels)});
  return static_cast<int>(space.allreduce(own).value);
}

UntypedArray rows_in_fields(const Array<int32_t>& labels, int first, int last) {
  return positions_where(labels.device(), labels.size(), IsInFields{pointer(labels), first, last});
}

}  // namespace cusk::detail
