#include "solver/accuracy/connectivity.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/halo/halo.hpp>
#include <cusk/internal/row_teams.hpp>
#include <cusk/internal/surveys.hpp>
#include <cusk/internal/union_find.hpp>

#include "solver/accuracy/links.hpp"

namespace cusk::detail::accuracy {
namespace {

struct JoinLinks {
  Magnitudes a;
  Forest forest;
  double least;
  ElementMagnitudes diagonals;  // Read only for ghosts.

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Span row = a.span(i);
    const double diagonal = a.at(i, i);
    // A constraint has no diagonal entry, so its largest stands in.
    double largest = 0;
    for (int64_t k = row.first + lanes.lane; k < row.last && diagonal == 0; k += lanes.count) {
      largest = greater(largest, a[k]);
    }
    const double bound = least * greater(diagonal, lanes.largest(largest));
    for (int64_t k = row.first + lanes.lane; k < row.last; k += lanes.count) {
      const int64_t j = a.column(k);
      // Labels reach only the rank that makes a link, so both sides make a constraint's.
      const bool is_constraint = j >= a.pattern.rows && diagonals[j] == 0;
      if (a[k] > 0 && (a[k] >= bound || is_constraint)) forest.join(i, j);
    }
  }
};

// A component's label is the largest that any of its unknowns has had, on any rank.
struct RaiseLabel {
  Forest forest;
  int64_t* labels;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t own = load_relaxed(labels[i]);
    int64_t& of_root = labels[forest.root_of(i)];
    if (own > load_relaxed(of_root)) raise_to(of_root, own);
  }
};

// Returns 1 where the label changes.
struct TakeLabel {
  Forest forest;
  int64_t* labels;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    const int64_t label = labels[forest.root_of(i)];
    if (label == labels[i]) return 0;
    labels[i] = label;
    return 1;
  }
};

struct Cuts {
  double strongest = 0;
  int64_t least_label = INT64_MAX, largest_label = 0;
  friend CUSK_HOST_DEVICE Cuts operator+(Cuts a, Cuts b) {
    return {greater(a.strongest, b.strongest), lesser(a.least_label, b.least_label),
            greater(a.largest_label, b.largest_label)};
  }
};

struct FindCuts {
  Magnitudes a;
  const int64_t* labels;

  CUSK_HOST_DEVICE Cuts operator()(int64_t i, const Lanes& lanes) const {
    // What an assembly leaves of terms that cancel.
    constexpr double noise = 1e-15;
    const Span row = a.span(i);
    double diagonal = 0;
    double rest = 0;
    double cut = 0;
    for (int64_t k = row.first + lanes.lane; k < row.last; k += lanes.count) {
      const int64_t j = a.column(k);
      (j == i ? diagonal : rest) += a[k];
      if (labels[j] != labels[i]) cut = greater(cut, a[k]);
    }
    diagonal = lanes.sum(diagonal);
    if (!(lanes.sum(rest) > least_coupling * diagonal)) return {};
    return {cut > noise * diagonal ? cut / diagonal : 0, labels[i], labels[i]};
  }
};

}  // namespace

Connectivity connectivity_of(const SparseOperator& a, int64_t longest_row, int most_rounds) {
  const csr::Matrix entries = a.entries();
  const Device device = a.device();
  const Space& space = a.space();
  const Halo* halo = a.halo();
  const UntypedArray parents = csr::counting(entries.columns(), csr::int64, device);
  const UntypedArray labels =
      halo != nullptr ? halo->numbering().global(parents) : copy(parents, device);
  const Forest forest{csr::values_out<int64_t>(parents)};
  auto* label = csr::values_out<int64_t>(labels);
  const RowTeams teams =
      RowTeams::of(device, entries.rows(), entries.nnz(), 4).suited_to(longest_row);
  const UntypedArray diagonals =
      allocate(a.dtype(), halo != nullptr ? entries.columns() : 0, device);
  if (halo != nullptr) {
    assign(csr::part(diagonals, 0, entries.rows()), csr::diagonal(entries, 0));
    halo->complete(diagonals);
  }
  double least = firm_link;
  for (int round = 0; round < most_rounds; ++round) {
    for_each_row(teams,
                 JoinLinks{Magnitudes(entries), forest, least, ElementMagnitudes(diagonals)});
    for (bool has_changed = true; has_changed;) {
      for_each(device, entries.columns(), RaiseLabel{forest, label});
      has_changed = sum_on_host(device, entries.rows(), TakeLabel{forest, label}) > 0;
      if (halo != nullptr) halo->complete(labels);
      has_changed = halo != nullptr && space.any(has_changed);
    }
    const Cuts cuts =
        space.allreduce(sum_rows_on_host(teams, FindCuts{Magnitudes(entries), label}));
    if (cuts.strongest == 0) return {least, round == 0 && cuts.least_label == cuts.largest_label};
    least = std::min(cuts.strongest, least) / 4;
  }
  return {};
}

}  // namespace cusk::detail::accuracy
