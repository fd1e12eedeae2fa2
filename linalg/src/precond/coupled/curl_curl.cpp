#include "precond/coupled/curl_curl.hpp"

#include "base/vector_kernels.hpp"
#include "operator/graph.hpp"

namespace cusk::detail {
namespace curl_curl {
namespace {

// A mesh of tetrahedra has a node, and so a gradient, for each seven edges. Other meshes have more.
constexpr double least_share = 0.05;

// Counts the coupled rows whose sum is small, less the others.
struct VoteOnSum {
  ScalarEntries a;
  Sample sample;
  CUSK_HOST_DEVICE int64_t operator()(int64_t number, const Lanes& lanes) const {
    const int64_t i = sample[number];
    double sum = 0;
    a.each(i, lanes, [&](Position k, int32_t /*j*/) { sum += a.values[k].re + a.values[k].im; });
    sum = lanes.sum(sum);
    const RowSums row = a.sums(i, lanes);
    if (!lanes.leads() || row.rest <= least_coupling * magnitude(row.diagonal)) return 0;
    return std::fabs(sum) < 0.05 * magnitude(row.diagonal) ? 1 : -1;
  }
};

// K + M, from K + i M or K - i M.
struct AddParts {
  ScalarEntries a;
  double* sums;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const double sign = a.at(i, i).im < 0 ? -1 : 1;
    a.each(i, lanes,
           [&](Position k, int32_t /*j*/) { sums[k] = a.values[k].re + sign * a.values[k].im; });
  }
};

struct InvertRootOfNorm {
  ScalarEntries a;
  Scalars scales;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const RowSums row = a.sums(i, lanes);
    if (lanes.leads()) scales.set(i, {1 / std::sqrt(row.rest + magnitude(row.diagonal)), 0});
  }
};

}  // namespace
}  // namespace curl_curl

bool has_small_row_sums(const SparseOperator& a) {
  const csr::Matrix entries = a.entries();
  const Sample sample(entries.rows());
  return a.space().allreduce(
             sum_rows_on_host(RowTeams::of(a.device(), sample.count, 32 * sample.count),
                              curl_curl::VoteOnSum{ScalarEntries(entries), sample})) > 0;
}

// Scaled by its rows' 1-norms, A has its eigenvalues t in [0, 1]. Chebyshev's polynomials of the
// fourth kind, W_k(1 - 2t) / (2k + 1), keep those below about 1 / k^2 and damp all others. So a
// random vector's squared norm falls to the share of such modes.
double share_of_slow_modes(const SparseOperator& a, int degree) {
  const csr::Matrix entries = a.entries();
  if (is_complex_type(a.dtype())) {
    const auto sums = empty<double>(entries.nnz(), a.device());
    for_each_row(teams_for(entries), curl_curl::AddParts{ScalarEntries(entries), pointer(sums)});
    return share_of_slow_modes(*a.with_values(sums.untyped()), degree);
  }
  const Vector scales = Vector::empty(a.dtype(), entries.rows(), a.device());
  for_each_row(teams_for(entries),
               curl_curl::InvertRootOfNorm{ScalarEntries(entries), Scalars(scales)});
  const VectorScratch scratch(a.device(), scales.size(), a.space());
  const Vector scaled = scales.empty_like();
  const Vector product = scales.empty_like();
  Vector now = scales.empty_like();
  Vector before = scales.empty_like();
  fill_at_random(now);
  normalize(scratch, now);
  scale(-1, now, before);
  for (int step = 0; step < degree; ++step) {
    multiply_elements(scales, now, scaled);
    a.apply(scaled, product);
    multiply_elements(scales, product, product);
    add_scaled(now, -2, product, product);
    scale(-1, before, before);
    add_scaled(before, 2, product, before);
    std::swap(now, before);
  }
  const double share = std::pow(norm_of(scratch, now) / (2 * degree + 1), 2);
  return share >= curl_curl::least_share && share < 1 ? share : 0;
}

bool looks_like_curl_curl(const MatrixInfo& a) {
  const RowSurvey& rows = a.row_survey();
  if (!rows.has_negative_row_sum || rows.mean_coupling < 1.3) return false;
  const SharedMatrix matrix = a.with_narrow_indices();
  if (!(a.is_complex() || a.is_hermitian()) || has_small_row_sums(*matrix)) return false;
  // A thin shell has many slow modes too, but no gap between those and the rest.
  const double slow = share_of_slow_modes(*matrix);
  return slow > 0 && share_of_slow_modes(*matrix, 32) > 0.6 * slow;
}

}  // namespace cusk::detail
