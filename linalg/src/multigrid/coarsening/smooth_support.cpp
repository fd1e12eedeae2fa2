#include "multigrid/coarsening/smooth_support.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// A cubic tetrahedron has 20 unknowns, and a quadratic hexahedron 27.
constexpr int most_modes = 27;

struct SupportSummary {
  int64_t kept = 0, dropped = 0;
  double least = INFINITY, largest = -INFINITY;
  friend CUSK_HOST_DEVICE SupportSummary operator+(SupportSummary a, SupportSummary b) {
    return {a.kept + b.kept, a.dropped + b.dropped, lesser(a.least, b.least),
            greater(a.largest, b.largest)};
  }
};

struct LargestValue {
  const double* values;
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t k) const { return {std::fabs(values[k])}; }
};

struct KeepNonzero {
  const double* values;
  int64_t width;
  double noise;
  int32_t* counts;

  CUSK_HOST_DEVICE SupportSummary operator()(int64_t node) const {
    const double* row = values + node * width;
    bool is_kept = false;
    for (int64_t c = 0; c < width; ++c) is_kept = is_kept || std::fabs(row[c]) > noise;
    counts[node] = is_kept ? Parents::coarse : Parents::dropped;
    return is_kept ? SupportSummary{1, 0, row[0], row[0]} : SupportSummary{0, 1};
  }
};

struct DropMiddleNode {
  const int32_t* given;
  int32_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    counts[i] = given[i] == Parents::coarse ? Parents::coarse : Parents::dropped;
  }
};

// Elements' unknowns lie side by side, or else all elements' first ones come first.
struct KeepFirstMode {
  int64_t modes, elements;
  bool is_by_element;
  int32_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const bool is_first = is_by_element ? i % modes == 0 : i < elements;
    counts[i] = is_first ? Parents::coarse : Parents::dropped;
  }
};

// Sums over rows of |A v| / (|A| v), which is near zero for a smooth v, and one for a rough one.
struct Roughness {
  double of_support = 0, of_rest = 0, rows = 0;
  friend CUSK_HOST_DEVICE Roughness operator+(Roughness a, Roughness b) {
    return {a.of_support + b.of_support, a.of_rest + b.of_rest, a.rows + b.rows};
  }
};

struct MeasureRoughness {
  CsrEntries a;
  int64_t rows;
  const int32_t* counts;
  Sample sample;

  struct Product {
    double sum = 0, size = 0;
    CUSK_HOST_DEVICE double roughness() const { return size > 0 ? std::fabs(sum) / size : 1; }
  };

  CUSK_HOST_DEVICE Roughness operator()(int64_t number) const {
    const int64_t i = sample[number];
    if (a.indices[a.indptr[i + 1] - 1] >= rows) return {};
    Product kept;
    Product rest;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      Product& own = counts[a.indices[k]] == Parents::coarse ? kept : rest;
      own = {own.sum + a.values[k], own.size + std::fabs(a.values[k])};
    }
    // A Dirichlet row takes no vector to zero.
    if (std::fabs(kept.sum + rest.sum) == kept.size + rest.size) return {};
    return {kept.roughness(), rest.roughness(), 1};
  }
};

bool is_smooth(const csr::Matrix& a, const Halo* halo, const Parents& support) {
  const Sample sample(a.rows());
  const Roughness found = space_of(halo).allreduce(
      sum_on_host(a.device(), sample.count,
                  MeasureRoughness{CsrEntries(a), a.rows(), pointer(support.counts), sample}));
  // In a system of several fields, the rest is as smooth as the first.
  return found.of_support < 0.15 * found.rows && found.of_rest > 0.1 * found.rows &&
         found.of_support < 0.5 * found.of_rest;
}

}  // namespace

std::optional<Support> support_of(const Array<double>& values, const Space& space) {
  const Device device = values.device();
  const double largest =
      space.largest(sum_on_host(device, values.size(), LargestValue{pointer(values)}).value);
  const Parents nodes{empty<int32_t>(values.shape(0), device)};
  const SupportSummary found = space.allreduce(sum_on_host(
      device, values.shape(0),
      KeepNonzero{pointer(values), values.shape(1), 1e-12 * largest, pointer(nodes.counts)}));
  if (found.kept == 0 || found.dropped < found.kept) return std::nullopt;
  return Support{nodes, values.shape(1) == 1 && found.largest - found.least <= 1e-6 * largest};
}

std::optional<Parents> hierarchical_support(const csr::Matrix& a, const Halo* halo,
                                            const Parents& corners) {
  const Parents support{empty<int32_t>(a.rows(), a.device())};
  for_each(a.device(), a.rows(), DropMiddleNode{pointer(corners.counts), pointer(support.counts)});
  return is_smooth(a, halo, support) ? std::optional(support) : std::nullopt;
}

std::optional<Parents> modal_support(const csr::Matrix& a, const Halo* halo,
                                     std::optional<int> size) {
  Parents support{empty<int32_t>(a.rows(), a.device())};
  for (int modes = size.value_or(most_modes); modes >= size.value_or(2); --modes) {
    if (space_of(halo).any(a.rows() % modes != 0)) continue;
    for (const bool is_by_element : {true, false}) {
      for_each(a.device(), a.rows(),
               KeepFirstMode{modes, a.rows() / modes, is_by_element, pointer(support.counts)});
      if (is_smooth(a, halo, support)) return support;
    }
  }
  return std::nullopt;
}

}  // namespace cusk::detail::amg
