#include "multigrid/coarsening/corners.hpp"

#include "base/halo/node_halo.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// A curved edge's middle node may be this share of the edge's length away from halfway.
constexpr double most_misfit = 0.15;

struct LiesWithinTwo {
  CsrGraph a;
  int64_t rows;
  Sample sample;

  CUSK_HOST_DEVICE bool lies_within(int64_t i, int64_t j) const {
    if (j >= rows || a.indptr[j + 1] - a.indptr[j] <= a.indptr[i + 1] - a.indptr[i]) return false;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      if (a.find(j, a.indices[k]) < 0) return false;
    }
    return true;
  }

  CUSK_HOST_DEVICE int64_t operator()(int64_t number, const Lanes& lanes) const {
    const int64_t i = sample[number];
    int count = 0;
    for (Position k = a.indptr[i] + lanes.lane; k < a.indptr[i + 1]; k += lanes.count) {
      count += lies_within(i, a.indices[k]) ? 1 : 0;
    }
    return lanes.sum(count) >= 2 && lanes.leads() ? 1 : -(lanes.leads() ? 1 : 0);
  }
};

// Each row's length, and a Bloom filter of its columns in two words. Those stand in for the
// pattern, since a false parent only makes one row of P a little worse.
struct Signatures {
  CsrGraph a;
  int32_t* lengths;
  uint64_t *low, *high;

  CUSK_HOST_DEVICE bool lies_within(int64_t i, int64_t j) const {
    return (low[i] & ~low[j]) == 0 && (high[i] & ~high[j]) == 0;
  }
};

struct Sign : Signatures {
  int64_t first, own;
  const int64_t* ghosts;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    uint64_t in_low = 0;
    uint64_t in_high = 0;
    a.each(i, lanes, [&](Position, int32_t j) {
      const uint64_t place = hash_of(j < own ? first + j : ghosts[j - own]) >> 57;
      (place < 64 ? in_low : in_high) |= uint64_t{1} << (place % 64);
    });
    const auto unite = [](uint64_t x, uint64_t y) { return x | y; };
    in_low = lanes.combine(in_low, unite);
    in_high = lanes.combine(in_high, unite);
    if (!lanes.leads()) return;
    lengths[i] = static_cast<int32_t>(a.indptr[i + 1] - a.indptr[i]);
    low[i] = in_low;
    high[i] = in_high;
  }
};

// Writes a corner's length, and zero for any other node.
struct MarkCorner : Signatures {
  int32_t* corners;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const int32_t own = lengths[i];
    bool is_within = false;
    a.each(
        i, lanes, [&](Position, int32_t j) { return lengths[j]; },
        [&](Position, int32_t j, int32_t length) {
          is_within = is_within || (length > own && lies_within(i, j));
        });
    is_within = lanes.any(is_within);
    if (lanes.leads()) corners[i] = is_within ? 0 : own;
  }
};

struct ListParents : Signatures {
  const int32_t* corners;
  int32_t *counts, *parents;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position last = lanes.is_spare || corners[i] > 0 ? 0 : a.indptr[i + 1];
    int count = 0;
    for (Position k = a.indptr[i] + lanes.lane; in_any_lane(k < last); k += lanes.count) {
      const int32_t j = k < last ? a.indices[k] : 0;
      const bool is_parent = k < last && corners[j] > lengths[i] && lies_within(i, j);
      const Lanes::Tally found = lanes.tally(is_parent);
      if (is_parent && count + found.before < Parents::most) {
        parents[i * Parents::most + count + found.before] = j;
      }
      count += found.total;
    }
    // With one parent, it is a corner all of whose elements share another, or its other end is
    // gone.
    if (lanes.leads()) counts[i] = count >= 2 && count <= Parents::most ? count : Parents::coarse;
  }
};

// On a surface, an edge with one or two elements lies within their other corners too.
struct KeepFittingParents {
  const double* values;
  int64_t width;
  int32_t *counts, *parents;

  // The squared distance from their mean, over that between the first and the last of them.
  CUSK_HOST_DEVICE double misfit(int64_t i, const int32_t* some, int count) const {
    double off = 0;
    double span = 0;
    for (int64_t c = 0; c < width; ++c) {
      double mean = 0;
      for (int n = 0; n < count; ++n) mean += values[some[n] * width + c] / count;
      const double error = values[i * width + c] - mean;
      const double along = values[some[0] * width + c] - values[some[count - 1] * width + c];
      off += error * error;
      span += along * along + 1e-20 * mean * mean;
    }
    return off == 0 ? 0 : off / span;
  }

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int count = counts[i];
    if (count == Parents::coarse) return;
    int32_t* own = parents + i * Parents::most;
    double least = misfit(i, own, count);
    int32_t best[2] = {-1, -1};  // NOLINT(modernize-avoid-c-arrays): device code
    // The middle of a hexahedron's face is also halfway along each diagonal.
    for (int n = 0; n < count * count && count > 2 && least > 1e-6; ++n) {
      const int32_t pair[2] = {own[n / count], own[n % count]};  // NOLINT(modernize-avoid-c-arrays)
      const double of_pair = pair[0] < pair[1] ? misfit(i, pair, 2) : INFINITY;
      if (!(of_pair < least)) continue;
      least = of_pair;
      best[0] = pair[0];
      best[1] = pair[1];
    }
    if (!(least <= most_misfit * most_misfit)) {
      counts[i] = Parents::coarse;
    } else if (best[0] >= 0) {
      own[0] = best[0];
      own[1] = best[1];
      counts[i] = 2;
    }
  }
};

struct CountParents {
  const int32_t* counts;
  int64_t *coarse, *entries;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    coarse[i] = counts[i] == Parents::coarse ? 1 : 0;
    entries[i] = counts[i] == Parents::coarse ? 1 : greater(counts[i], 0);
  }
};

struct NumberCoarse {
  const int64_t* before;
  int32_t* numbers;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    numbers[i] = before[i + 1] > before[i] ? static_cast<int32_t>(before[i]) : -1;
  }
};

struct FillWeights {
  const int32_t *counts, *parents, *numbers;
  const Position* indptr;
  int32_t* indices;
  double* weights;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const Position length = indptr[i + 1] - indptr[i];
    for (Position n = 0; n < length; ++n) {
      indices[indptr[i] + n] =
          numbers[counts[i] == Parents::coarse ? i : parents[i * Parents::most + n]];
      weights[indptr[i] + n] = 1.0 / length;
    }
  }
};

}  // namespace

bool has_middle_nodes(const csr::Pattern& nodes, const Halo* halo) {
  const Sample sample(nodes.rows());
  const int64_t votes =
      sum_rows_on_host(RowTeams::of(nodes.device(), sample.count, 32 * sample.count, 1),
                       LiesWithinTwo{CsrGraph(nodes), nodes.rows(), sample});
  return space_of(halo).allreduce(votes) > 0;
}

Parents find_corners(const csr::Pattern& nodes, const Halo* halo,
                     const std::optional<Array<double>>& values) {
  const Device device = nodes.device();
  const auto lengths = empty<int32_t>(nodes.columns(), device);
  const auto corners = empty<int32_t>(nodes.columns(), device);
  const auto words = empty<int64_t>({2, nodes.columns()}, device);
  const auto complete = [halo](const auto& array) {
    if (halo != nullptr) halo->complete(array.untyped());
  };
  auto* low = csr::values_out<uint64_t>(words.untyped());
  const Signatures rows{CsrGraph(nodes), pointer(lengths), low, low + nodes.columns()};
  for_each_row(teams_for(nodes),
               Sign{rows, space_of(halo).first_row, nodes.rows(),
                    halo != nullptr ? pointer(halo->numbering().ghosts) : nullptr});
  complete(lengths);
  complete(words(0));
  complete(words(1));
  for_each_row(teams_for(nodes), MarkCorner{rows, pointer(corners)});
  complete(corners);
  Parents parents{empty<int32_t>(nodes.rows(), device),
                  empty<int32_t>(nodes.rows() * Parents::most, device)};
  for_each_row(teams_for(nodes, 4), ListParents{rows, pointer(corners), pointer(parents.counts),
                                                pointer(parents.nodes)});
  if (!values) return parents;
  const Array<double> all = with_ghosts(halo, *values);
  for_each(device, nodes.rows(),
           KeepFittingParents{pointer(all), all.shape(1), pointer(parents.counts),
                              pointer(parents.nodes)});
  return parents;
}

NodeInterpolation interpolation_from(const Parents& parents, int64_t columns, const Halo* halo) {
  const Device device = parents.counts.device();
  const int64_t rows = parents.counts.size();
  const UntypedArray coarse = csr::new_counts(rows, device);
  const UntypedArray entries = csr::new_counts(rows, device);
  for_each(device, rows,
           CountParents{pointer(parents.counts), csr::values_out<int64_t>(coarse),
                        csr::values_out<int64_t>(entries)});
  const int64_t count = csr::scan(coarse);
  const auto numbers = empty<int32_t>(columns, device);
  for_each(device, rows, NumberCoarse{csr::values_in<int64_t>(coarse), pointer(numbers)});
  std::optional<Halo> shared = share_groups(halo, numbers, count);
  const csr::Pattern pattern =
      pattern_from_counts({rows, shared ? shared->numbering().size() : count}, entries);
  const csr::Matrix p{pattern, allocate(dtype_of<double>(), pattern.nnz(), device)};
  for_each(device, rows,
           FillWeights{pointer(parents.counts), pointer(parents.nodes), pointer(numbers),
                       csr::values_in<Position>(p.indptr), csr::values_out<int32_t>(p.indices),
                       csr::values_out<double>(p.data)});
  return {p, std::move(shared)};
}

}  // namespace cusk::detail::amg
