#include "multigrid/coarsening/strength.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// Writes sqrt(m_i) with the diagonal's sign, or zero for a row that is left out.
struct MeasureRow {
  CsrEntries a;
  double* reaches;
  float* floors;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    double diagonal = 0;
    double rest = 0;
    double low = 0;
    double high = 0;
    a.each(i, lanes, a.values, [&](Position, int32_t j, double value) {
      const double other = j == i ? 0 : value;
      diagonal += value - other;
      rest += std::fabs(other);
      low = lesser(low, other);
      high = greater(high, other);
    });
    diagonal = lanes.sum(diagonal);
    rest = lanes.sum(rest);
    const double pull = lanes.largest(diagonal < 0 ? high : -low);
    const double push = lanes.largest(diagonal < 0 ? -low : high);
    if (!lanes.leads()) return;
    const bool takes_part = pull > 0 && rest > least_coupling * std::fabs(diagonal);
    reaches[i] = takes_part ? std::copysign(std::sqrt(pull), diagonal) : 0;
    floors[i] = push > 0 ? lesser(0.5F, static_cast<float>(share_of_push * push / pull)) : 0;
  }
};

struct MarkLinks {
  CsrEntries a;
  const double* reaches;
  const float* floors;
  Thresholds thresholds;
  std::uint8_t *links, *roles;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const double own = std::fabs(reaches[i]);
    const double sign = reaches[i] < 0 ? 1 : -1;
    const double floor = floors[i] * own * own;
    bool has_strong = false;
    const auto fetch = [&](Position k, int32_t j) {
      return Beside<double>{a.values[k], reaches[j]};
    };
    a.each(i, lanes, fetch, [&](Position k, int32_t j, Beside<double> entry) {
      const double pull = own > 0 && j != i ? sign * entry.value : 0;
      const double other = std::fabs(entry.of_column);
      const bool pulls = pull > 0 && other > 0;
      const bool is_strong = pulls && pull > floor && pull >= thresholds.strength * own * other;
      const bool smooths = pull > floor && pull >= thresholds.filter * own * own;
      const bool is_firm = smooths && pull >= 2 * thresholds.filter * own * own;
      has_strong |= is_strong;
      links[k] = (pulls ? pulling : 0) | (is_strong ? strong : 0) | (smooths ? smoothing : 0) |
                 (is_firm ? firmly_smoothing : 0);
    });
    const Role role = lanes.any(has_strong) ? Role::strongly_linked : Role::weakly_linked;
    if (lanes.leads()) roles[i] = static_cast<std::uint8_t>(own > 0 ? role : Role::left_out);
  }
};

}  // namespace

Links find_links(const csr::Matrix& a, Thresholds thresholds) {
  const auto reaches = empty<double>(a.rows(), a.device());
  const auto floors = empty<float>(a.rows(), a.device());
  Links links{empty<std::uint8_t>(a.nnz(), a.device()), empty<std::uint8_t>(a.rows(), a.device())};
  for_each_row(teams_for(a), MeasureRow{CsrEntries(a), pointer(reaches), pointer(floors)});
  for_each_row(teams_for(a),
               MarkLinks{CsrEntries(a), pointer(reaches), pointer(floors), thresholds,
                         pointer(links.of_entries), pointer(links.roles)},
               {.backwards = true});
  return links;
}

csr::Matrix symmetric_part_doubled(const csr::Matrix& a,
                                   const std::optional<UntypedArray>& transposed) {
  return transposed ? csr::combined(csr::Op::add, a, {a.data}, {*transposed}) : a;
}

}  // namespace cusk::detail::amg
