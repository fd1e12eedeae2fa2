#include "multigrid/coarsening/prolongator.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

constexpr int32_t past_all = INT32_MAX;

struct Sources {
  Sources(const csr::Pattern& pattern, const Prolongation& how)
      : a(pattern),
        aggregates(pointer(how.aggregates.of_rows)),
        links(how.links ? pointer(*how.links) : nullptr),
        along(how.along) {}

  CsrGraph a;
  const int32_t* aggregates;
  const std::uint8_t* links;
  std::uint8_t along;

  CUSK_HOST_DEVICE bool smooths(Position k) const {
    return links != nullptr && (links[k] & along) != 0;
  }
};

// A lane's share of a row. The first few stay in registers, since each column of P goes over them.
struct Share {
#ifdef __CUDA_ARCH__
  static constexpr int held = 8;
#else
  static constexpr int held = 32;  // One lane has the whole row.
#endif
  Position first, last;
  int step;

  CUSK_HOST_DEVICE Share(const CsrGraph& a, int64_t row, const Lanes& lanes)
      : first(a.indptr[row] + lanes.lane), last(a.indptr[row + 1]), step(lanes.count) {}

  /// Calls `work(n, position, is_in_row)`. A GPU also goes past the row's end, and each call should
  /// make one load: a branch for each entry would keep them from being in flight together.
  template <class Work>
  CUSK_HOST_DEVICE void each_held(const Work& work) const {
#ifdef __CUDA_ARCH__
    CUSK_UNROLL
    for (int n = 0; n < held; ++n) work(n, first + n * step, first + n * step < last);
#else
    for (Position n = 0; n < lesser<Position>(held, last - first); ++n) work(n, first + n, true);
#endif
  }

  template <class Work>
  CUSK_HOST_DEVICE void each_other(const Work& work) const {
    CUSK_NO_UNROLL
    for (Position k = first + held * step; k < last; k += step) work(k);
  }
};

// The aggregates of the neighbours that smooth a row, and -1 for the others.
struct Neighbours : Share {
  const Sources& from;
  int32_t columns[held], aggregates[held];  // NOLINT(modernize-avoid-c-arrays): device code
  std::uint8_t links[held];                 // NOLINT(modernize-avoid-c-arrays): device code

  CUSK_HOST_DEVICE Neighbours(const Sources& sources, int64_t row, const Lanes& lanes)
      : Share(sources.a, row, lanes), from(sources) {
    const bool has_links = from.links != nullptr;
    each_held([&](int n, Position k, bool is_in) { columns[n] = is_in ? from.a.indices[k] : -1; });
    each_held(
        [&](int n, Position k, bool is_in) { links[n] = is_in && has_links ? from.links[k] : 0; });
    each_held([&](int n, Position, bool) {
      aggregates[n] = smooths(n) ? from.aggregates[columns[n]] : -1;
    });
  }

  CUSK_HOST_DEVICE bool smooths(int n) const { return (links[n] & from.along) != 0; }
  CUSK_HOST_DEVICE int32_t aggregate_at(Position k) const {
    const int32_t found = from.aggregates[from.a.indices[k]];
    return from.smooths(k) ? found : -1;
  }

  /// The least aggregate above `previous`, among theirs and `own`.
  CUSK_HOST_DEVICE int32_t next(int32_t previous, int32_t own, const Lanes& lanes) const {
    int32_t least = own > previous ? own : past_all;
    const auto take = [&](int32_t other) {
      least = other > previous ? lesser(least, other) : least;
    };
    each_held([&](int n, Position, bool) { take(aggregates[n]); });
    each_other([&](Position k) { take(aggregate_at(k)); });
    return lanes.least(least);
  }
};

// How hard each of them pulls. Relative to the diagonal, a float holds any of that.
struct Pulls : Neighbours {
  const double* couplings;
  double sum = 0;  // Of this lane's entries.
  double unit = 0;
  float pulls[held];  // NOLINT(modernize-avoid-c-arrays): device code

  CUSK_HOST_DEVICE Pulls(const Sources& sources, const double* values, const double* of_pulls,
                         int64_t row, const Lanes& lanes)
      : Neighbours(sources, row, lanes), couplings(of_pulls) {
    double entries[held];  // NOLINT(modernize-avoid-c-arrays): device code
    const auto load = [&](const double* array) {
      each_held([&](int n, Position k, bool is_in) { entries[n] = is_in ? array[k] : 0; });
    };
    load(values);
    double diagonal = 0;
    const auto add = [&](int32_t j, double value) {
      sum += value;
      diagonal += j == row ? value : 0;
    };
    each_held([&](int n, Position, bool) { add(columns[n], entries[n]); });
    each_other([&](Position k) { add(from.a.indices[k], values[k]); });
    if (couplings != values) load(couplings);
    unit = 1 / lanes.sum(diagonal);
    each_held([&](int n, Position, bool) { pulls[n] = pull_of(smooths(n), entries[n]); });
  }

  CUSK_HOST_DEVICE float pull_of(bool smooths_row, double coupling) const {
    const auto pull = static_cast<float>(-unit * coupling);
    return smooths_row && pull > 0 ? pull : 0;
  }

  /// Calls `work(aggregate, pull)`.
  template <class Work>
  CUSK_HOST_DEVICE void each(const Work& work) const {
    each_held([&](int n, Position, bool) { work(aggregates[n], pulls[n]); });
    each_other([&](Position k) { work(aggregate_at(k), pull_of(from.smooths(k), couplings[k])); });
  }
};

struct CountAggregates : Sources {
  int64_t* counts;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Neighbours row(*this, i, lanes);
    const int32_t own = aggregates[i];
    int count = 0;
    for (int32_t column = row.next(-1, own, lanes); in_any_lane(column != past_all);
         column = row.next(column, own, lanes)) {
      count += column != past_all ? 1 : 0;
    }
    if (lanes.leads()) counts[i] = count;
  }
};

struct FillRow : Sources {
  const double *values, *couplings;
  const Position* indptr;
  int32_t* indices;
  double* weights;
  bool is_rounded;
  float damping;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Pulls row(*this, values, couplings, i, lanes);

    // What leaks to a boundary, or to rows that are left out, goes to no column.
    float kept = 0;
    float lost = 0;
    row.each([&](int32_t aggregate, float pull) { (aggregate >= 0 ? kept : lost) += pull; });
    kept = lanes.sum(kept);
    lost = lanes.sum(lost) + greater(0.0F, static_cast<float>(row.unit * lanes.sum(row.sum)));
    const bool moves = kept > 0;
    const double share = moves ? damping / (double{kept} + lost) : 0;
    const double stays = moves ? 1.0 - damping : 1;
    const double step = is_rounded ? 1.0 / weight_steps : 1;
    const double total = 1 - share * lost;

    // Running sums are rounded, and the last is the total: so P holds the constant exactly.
    const int32_t own = aggregates[i];
    const Position last = indptr[i + 1] - 1;
    Position k = indptr[i];
    float pulled = 0;
    double before = 0;
    for (int32_t column = row.next(-1, own, lanes); in_any_lane(column != past_all);
         column = row.next(column, own, lanes), ++k) {
      float part = 0;
      row.each([&](int32_t aggregate, float pull) { part += aggregate == column ? pull : 0; });
      pulled += lanes.sum(part);
      if (column == past_all || !lanes.leads()) continue;
      const double so_far = share * pulled + (column >= own ? stays : 0);
      double after = k == last ? total : lesser(total, so_far);
      if (is_rounded) after = std::rint(after * weight_steps);
      if (indices != nullptr) indices[k] = column;
      weights[k] = (after - before) * step;
      before = after;
    }
  }
};

}  // namespace

csr::Pattern prolongator_pattern(const csr::Pattern& a, const Prolongation& how) {
  const UntypedArray counts = csr::new_counts(a.rows(), a.device());
  for_each_row(teams_for(a), CountAggregates{Sources(a, how), csr::values_out<int64_t>(counts)});
  return pattern_from_counts({a.rows(), how.aggregates.count}, counts);
}

csr::Matrix prolongator(const csr::Matrix& a, const Prolongation& how, const csr::Pattern& pattern,
                        const Filling& filling) {
  csr::Matrix p{pattern, allocate(a.data.dtype, pattern.nnz(), a.device())};
  for_each_row(teams_for(a),
               FillRow{Sources(a, how), csr::values_in<double>(a.data),
                       csr::values_in<double>(filling.transposed.value_or(a.data)),
                       csr::values_in<Position>(p.indptr),
                       filling.writes_indices ? csr::values_out<int32_t>(p.indices) : nullptr,
                       csr::values_out<double>(p.data), filling.is_rounded, how.damping});
  return p;
}

}  // namespace cusk::detail::amg
