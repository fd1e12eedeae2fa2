#include "amg/strength.hpp"

#include "amg/graph.hpp"

namespace cusk::detail::amg {
namespace {

// Writes sqrt(m_i) with the diagonal's sign, or zero for a row that is left out.
struct MeasureRow {
  Entries a;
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
  Entries a;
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
      has_strong |= is_strong;
      links[k] = (pulls ? pulling : 0) | (is_strong ? strong : 0) | (smooths ? smoothing : 0);
    });
    const Role role = lanes.any(has_strong) ? Role::strongly_linked : Role::weakly_linked;
    if (lanes.leads()) roles[i] = static_cast<std::uint8_t>(own > 0 ? role : Role::left_out);
  }
};

struct Mirror {
  Entries a;
  double* mirrored;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position first = a.indptr[i];
    // In a stencil, it lies as far from its row's end as this one from the start.
    struct Guess {
      int32_t column;
      double value;
    };
    const auto guess = [&](Position k, int32_t j) {
      if (a.indptr[j] == a.indptr[j + 1]) return Guess{-1, 0};
      const Position last = a.indptr[j + 1] - 1;
      const Position place = last - lesser(k - first, last - a.indptr[j]);
      return Guess{a.indices[place], a.values[place]};
    };
    a.each(i, lanes, guess, [&](Position k, int32_t j, Guess guessed) {
      if (guessed.column != i) {
        const int64_t other = a.find(j, i);
        guessed.value = other < 0 ? 0 : a.values[other];
      }
      mirrored[k] = guessed.value;
    });
  }
};

}  // namespace

Links find_links(const csr::Matrix& a, Thresholds thresholds) {
  const auto reaches = empty<double>(a.rows(), a.device());
  const auto floors = empty<float>(a.rows(), a.device());
  Links links{empty<std::uint8_t>(a.nnz(), a.device()), empty<std::uint8_t>(a.rows(), a.device())};
  for_each_row(teams_for(a), MeasureRow{Entries(a), pointer(reaches), pointer(floors)});
  for_each_row(teams_for(a),
               MarkLinks{Entries(a), pointer(reaches), pointer(floors), thresholds,
                         pointer(links.of_entries), pointer(links.roles)},
               {.backwards = true});
  return links;
}

UntypedArray mirrored_values(const csr::Matrix& a, int64_t least_room) {
  UntypedArray mirrored =
      csr::part(allocate(a.data.dtype, greater(a.nnz(), least_room), a.device()), 0, a.nnz());
  for_each_row(teams_for(a, 4), Mirror{Entries(a), csr::values_out<double>(mirrored)});
  return mirrored;
}

csr::Matrix symmetric_part_doubled(const csr::Matrix& a,
                                   const std::optional<UntypedArray>& mirrored) {
  return mirrored ? csr::combined(csr::Op::add, a, {a.data}, {*mirrored}) : a;
}

}  // namespace cusk::detail::amg
