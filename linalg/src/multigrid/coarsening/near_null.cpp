#include "multigrid/coarsening/near_null.hpp"

#include "multigrid/block_view.hpp"

namespace cusk::detail::amg {
namespace {

// Of the diagonal, added to the energy: an aggregate may be a whole body, whose modes have none.
constexpr double energy_shift = 1e-6;

struct CountMember {
  const int32_t* aggregates;
  int64_t nodes;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    counts[i] = i < nodes && aggregates[i] >= 0 ? 1 : 0;
  }
};

struct ListMember {
  const int32_t* aggregates;
  const Position* indptr;
  int32_t* indices;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (aggregates[i] >= 0) indices[indptr[i]] = aggregates[i];
  }
};

struct FindCoupledDiagonal {
  CsrEntries a;
  double* diagonals;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    double diagonal = 0;
    double rest = 0;
    a.each(i, lanes, a.values, [&](Position, int32_t j, double value) {
      diagonal += j == i ? value : 0;
      rest += j == i ? 0 : std::fabs(value);
    });
    diagonal = lanes.sum(diagonal);
    rest = lanes.sum(rest);
    if (lanes.leads()) diagonals[i] = rest > least_coupling * std::fabs(diagonal) ? diagonal : 0;
  }
};

struct CopyVectors {
  BlockGraph t;
  const double *given, *diagonal;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    t.each_entry(i, lanes, [&](int64_t k, int32_t j) {
      values[k] = diagonal[i] != 0 ? given[i * t.width + j % t.width] : 0;
    });
  }
};

// Turns A T into the image of T under the energy's inner product, which is positive.
struct WeighImage {
  BlockGraph t;
  const double *diagonal, *values;
  double scale;
  double* images;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    t.each_entry(i, lanes, [&](int64_t k, int32_t /*j*/) {
      images[k] =
          std::copysign(scale, diagonal[i]) * (images[k] + energy_shift * diagonal[i] * values[k]);
    });
  }
};

// Gram-Schmidt, twice, on an aggregate's rows. Each lane keeps to rows of its own.
struct Orthonormalize {
  CsrGraph members;
  BlockGraph t;
  double *values, *images, *factors;

  CUSK_HOST_DEVICE void operator()(int64_t aggregate, const Lanes& lanes) const {
    const int vectors = t.width;
    const Position first = members.indptr[aggregate];
    const Position rows = lanes.is_spare ? 0 : (members.indptr[aggregate + 1] - first) * t.height;
    const auto each_row = [&](const auto& work) {
      for (Position n = lanes.lane; n < rows; n += lanes.count) {
        const int64_t block = t.indptr[members.indices[first + n / t.height]];
        const int64_t k = (block * t.height + n % t.height) * vectors;
        work(values + k, images + k);
      }
    };
    const auto dot = [&](int left, int right) {
      double sum = 0;
      each_row([&](const double* row, const double* image) { sum += row[left] * image[right]; });
      return lanes.sum(sum);
    };
    double* triangle = factors + aggregate * vectors * vectors;
    for (int c = 0; c < vectors; ++c) {
      const double given = dot(c, c);
      for (int step = 0; step < 2 * c; ++step) {
        const int earlier = step % c;
        const double part = dot(earlier, c);
        each_row([&](double* row, double* image) {
          row[c] -= part * row[earlier];
          image[c] -= part * image[earlier];
        });
        if (lanes.leads()) triangle[earlier * vectors + c] += part;
      }
      const double left = dot(c, c);
      const double norm = left > 1e-20 * std::fabs(given) ? std::sqrt(left) : 0;
      const double inverse = norm > 0 ? 1 / norm : 0;
      each_row([&](double* row, double* image) {
        row[c] *= inverse;
        image[c] *= inverse;
      });
      if (lanes.leads()) triangle[c * vectors + c] = norm;
    }
  }
};

}  // namespace

csr::Pattern membership(const Aggregates& aggregates, int64_t nodes, int64_t columns) {
  const Device device = aggregates.of_rows.device();
  const UntypedArray counts = csr::new_counts(columns, device);
  for_each(device, columns,
           CountMember{pointer(aggregates.of_rows), nodes, csr::values_out<int64_t>(counts)});
  csr::Pattern members = pattern_from_counts({columns, aggregates.count}, counts);
  for_each(device, nodes,
           ListMember{pointer(aggregates.of_rows), csr::values_in<Position>(members.indptr),
                      csr::values_out<int32_t>(members.indices)});
  return members;
}

Array<double> coupled_diagonal(const csr::Matrix& a) {
  auto diagonal = empty<double>(a.rows(), a.device());
  for_each_row(teams_for(a), FindCoupledDiagonal{CsrEntries(a), pointer(diagonal)});
  return diagonal;
}

Tentative fit_vectors(const csr::Matrix& a, const BlockPattern& blocks,
                      const Aggregates& aggregates, const Array<double>& vectors, double scale) {
  const Device device = a.device();
  const auto count = static_cast<int>(vectors.shape(1));
  const int64_t nodes = blocks.nodes.rows();
  // The ghosts' rows are empty.
  const BlockPattern t{membership(aggregates, nodes, blocks.nodes.columns()), blocks.height, count};
  const csr::Pattern own{
      {nodes, aggregates.count}, csr::part(t.nodes.indptr, 0, nodes + 1), t.nodes.indices};
  Tentative fit{BlockPattern{own, t.height, count}, allocate(a.data.dtype, t.nnz(), device),
                zeros<double>({aggregates.count * count, count}, device)};
  auto* values = csr::values_out<double>(fit.values);
  const Array<double> diagonal = coupled_diagonal(a);
  for_each_row(teams_for(fit.pattern, 2),
               CopyVectors{BlockGraph(t), pointer(vectors), pointer(diagonal), values});
  const UntypedArray images = BlockProduct(blocks, t, own).compute(a.data, fit.values);
  for_each_row(teams_for(fit.pattern, 2), WeighImage{BlockGraph(t), pointer(diagonal), values,
                                                     scale, csr::values_out<double>(images)});
  const csr::Pattern members = csr::transposed(own).pattern;
  for_each_row(RowTeams::of(device, aggregates.count, a.rows(), 2),
               Orthonormalize{CsrGraph(members), BlockGraph(t), values,
                              csr::values_out<double>(images), pointer(fit.coarse_vectors)});
  return fit;
}

}  // namespace cusk::detail::amg
