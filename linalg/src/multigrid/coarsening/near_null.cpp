#include "multigrid/coarsening/near_null.hpp"

#include <cusk/internal/csr_patterns.hpp>

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct CountColumns {
  const int32_t* aggregates;
  int block, vectors;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    counts[i] = aggregates[i / block] >= 0 ? vectors : 0;
  }
};

// A row that only needs smoothing, such as a Dirichlet row, gets zeros.
struct CopyVectors {
  CsrEntries a;
  const int32_t* aggregates;
  int block, vectors;
  const double* given;
  const Position* indptr;
  int32_t *indices, *owners;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    double excess = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      excess += (j == i ? -least_coupling : 1) * std::fabs(a.values[k]);
    });
    excess = lanes.sum(excess);
    const int32_t own = aggregates[i / block];
    if (lanes.leads()) owners[i] = own + 1;
    for (int c = lanes.lane; own >= 0 && c < vectors; c += lanes.count) {
      indices[indptr[i] + c] = own * vectors + c;
      values[indptr[i] + c] = excess > 0 ? given[i * vectors + c] : 0;
    }
  }
};

// Gram-Schmidt, twice, on an aggregate's rows. Each lane keeps to rows of its own.
struct Orthonormalize {
  CsrGraph members;
  const Position* indptr;
  int vectors;
  double *values, *factors;

  CUSK_HOST_DEVICE void operator()(int64_t aggregate, const Lanes& lanes) const {
    const auto each_row = [&](const auto& work) {
      if (lanes.is_spare) return;
      members.each(aggregate + 1, lanes, [&](Position, int32_t i) { work(values + indptr[i]); });
    };
    const auto dot = [&](int left, int right) {
      double sum = 0;
      each_row([&](const double* row) { sum += row[left] * row[right]; });
      return lanes.sum(sum);
    };
    double* triangle = factors + aggregate * vectors * vectors;
    for (int c = 0; c < vectors; ++c) {
      const double given = dot(c, c);
      for (int step = 0; step < 2 * c; ++step) {
        const int earlier = step % c;
        const double part = dot(earlier, c);
        each_row([&](double* row) { row[c] -= part * row[earlier]; });
        if (lanes.leads()) triangle[earlier * vectors + c] += part;
      }
      const double left = dot(c, c);
      const double norm = left > 1e-22 * given ? std::sqrt(left) : 0;
      each_row([&](double* row) { row[c] = norm > 0 ? row[c] / norm : 0; });
      if (lanes.leads()) triangle[c * vectors + c] = norm;
    }
  }
};

struct Smooth {
  CsrGraph product;
  CsrEntries t;
  double factor;
  Reals diagonal;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    if (lanes.is_spare) return;
    const Position first = t.indptr[i];
    const Position length = t.indptr[i + 1] - first;
    const double weight = length > 0 ? factor / diagonal[i] : 0;
    const int32_t own = length > 0 ? t.indices[first] : 0;
    product.each(i, lanes, [&](Position k, int32_t j) {
      const auto place = static_cast<Position>(j - own);
      values[k] = (place < length ? t.values[first + place] : 0) - weight * values[k];
    });
  }
};

}  // namespace

Tentative fit_vectors(const csr::Matrix& a, const Aggregates& aggregates, int block,
                      const Array<double>& vectors) {
  const Device device = a.device();
  const auto count = static_cast<int>(vectors.shape(1));
  const UntypedArray counts = csr::new_counts(a.rows(), device);
  for_each(
      device, a.rows(),
      CountColumns{pointer(aggregates.of_rows), block, count, csr::values_out<int64_t>(counts)});
  const csr::Pattern pattern = pattern_from_counts({a.rows(), aggregates.count * count}, counts);
  Tentative fit{csr::Matrix{pattern, allocate(a.data.dtype, pattern.nnz(), device)},
                zeros<double>({pattern.columns(), count}, device)};

  // Rows without an aggregate sort first.
  const UntypedArray owners = allocate(csr::int32, a.rows(), device);
  for_each_row(teams_for(a),
               CopyVectors{CsrEntries(a), pointer(aggregates.of_rows), block, count,
                           pointer(vectors), csr::values_in<Position>(pattern.indptr),
                           csr::values_out<int32_t>(pattern.indices),
                           csr::values_out<int32_t>(owners), csr::values_out<double>(fit.t.data)});
  const csr::Sorted sorted = csr::sort_keys(owners, aggregates.count);
  const csr::Pattern members{{aggregates.count + 1, a.rows()},
                             csr::offsets_of(sorted.keys, aggregates.count + 1, csr::int32),
                             sorted.order};
  for_each_row(RowTeams::of(device, aggregates.count, a.rows(), 4),
               Orthonormalize{CsrGraph(members), csr::values_in<Position>(pattern.indptr), count,
                              csr::values_out<double>(fit.t.data), pointer(fit.coarse_vectors)});
  return fit;
}

void smooth_tentative(const csr::Matrix& product, const csr::Matrix& t, double factor,
                      const UntypedArray& diagonal) {
  for_each_row(teams_for(product, 2),
               Smooth{CsrGraph(product), CsrEntries(t), factor, Reals(diagonal),
                      csr::values_out<double>(product.data)});
}

}  // namespace cusk::detail::amg
