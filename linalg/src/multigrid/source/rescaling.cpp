#include "multigrid/source/rescaling.hpp"

#include "multigrid/coarsening/strength.hpp"
#include "multigrid/source/symmetrizer.hpp"
#include "operator/graph.hpp"
#include "operator/transposed_values.hpp"

namespace cusk::detail::amg {
namespace {

constexpr int relaxations = 16;  // Even.

struct Symptoms {
  // Of the other entries over the diagonal's: as they are, and at a unit diagonal.
  double couplings = 0, scaled_couplings = 0, scaled_pushes = 0;
  double opposed = 0;  // The part of `couplings` whose transposed entries have the other sign.

  int32_t samples = 0;
  int32_t balanced_rows = 0;  // They add up to zero.

  // Rows and columns that add up against their diagonal entry's sign, as none of a diffusion's do.
  int32_t bad_rows = 0, bad_columns = 0;
  int32_t suspects = 0, severe = 0;  // Either, by any margin and by half of the diagonal entry.

  friend CUSK_HOST_DEVICE Symptoms operator+(Symptoms a, Symptoms b) {
    return {a.couplings + b.couplings,
            a.scaled_couplings + b.scaled_couplings,
            a.scaled_pushes + b.scaled_pushes,
            a.opposed + b.opposed,
            a.samples + b.samples,
            a.balanced_rows + b.balanced_rows,
            a.bad_rows + b.bad_rows,
            a.bad_columns + b.bad_columns,
            a.suspects + b.suspects,
            a.severe + b.severe};
  }
};

struct Examine {
  CsrEntries a;
  CsrGraph with_ghosts;
  Sample sample;

  CUSK_HOST_DEVICE double at(int64_t i, int64_t j) const {
    const int64_t k = a.find(i, j);
    return k < 0 ? 0 : a.values[k];
  }

  CUSK_HOST_DEVICE Symptoms operator()(int64_t number, const Lanes& lanes) const {
    const int64_t i = sample[number];
    const double diagonal = at(i, i);
    Symptoms own;
    double row_sum = 0;
    double column_sum = 0;
    for (Position k = a.indptr[i] + lanes.lane; k < a.indptr[i + 1]; k += lanes.count) {
      const int32_t j = a.indices[k];
      const double value = a.values[k] / diagonal;
      const double transposed = at(j, i) / diagonal;
      row_sum += value;
      column_sum += transposed;
      if (j == i) continue;
      const double scaled = std::sqrt(std::fabs(value * transposed * (diagonal / at(j, j))));
      // A one-way coupling says nothing about scaling.
      own.couplings += transposed != 0 ? std::fabs(value) : 0;
      own.opposed += value * transposed < 0 ? std::fabs(value) : 0;
      own.scaled_couplings += scaled;
      own.scaled_pushes += value > 0 ? scaled : 0;
    }
    constexpr double least_excess = 0.01;
    row_sum = lanes.sum(row_sum);
    column_sum = lanes.sum(column_sum);
    const bool is_bad_row = row_sum < -least_excess;
    const bool is_bad_column = column_sum < -least_excess;
    // The sum of a row says nothing if part of it lies in other ranks' columns.
    const bool counts = lanes.leads() && a.indptr[i + 1] - a.indptr[i] ==
                                             with_ghosts.indptr[i + 1] - with_ghosts.indptr[i];
    own.suspects = counts && lesser(row_sum, column_sum) < -1e-6 ? 1 : 0;
    own.samples = counts ? 1 : 0;
    own.balanced_rows = counts && std::fabs(row_sum) < 1e-6 ? 1 : 0;
    own.severe = counts && lesser(row_sum, column_sum) < -0.5 ? 1 : 0;
    own.bad_rows = counts && is_bad_row ? 1 : 0;
    own.bad_columns = counts && is_bad_column ? 1 : 0;
    return lanes.is_spare ? Symptoms{} : own;
  }
};

// With this start, the result does not depend on how the matrix was scaled.
struct Start {
  CsrEntries a;
  double power;
  double* v;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    v[i] = std::pow(std::fabs(a.values[a.find(i, i)]), power);
  }
};

// A Jacobi step towards A v = 0, which keeps v positive.
struct Relax {
  CsrEntries a;
  const double* v;
  double* next;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    double diagonal = 0;
    double sum = 0;
    const auto fetch = [&](Position k, int32_t j) { return Beside<double>{a.values[k], v[j]}; };
    a.each(i, lanes, fetch, [&](Position, int32_t j, Beside<double> entry) {
      diagonal += j == i ? entry.value : 0;
      sum += entry.value * entry.of_column;
    });
    const double step = lanes.sum(sum) / lanes.sum(diagonal);
    if (lanes.leads()) next[i] = greater(v[i] - 0.7 * step, 0.3 * v[i]);
  }
};

struct Scale {
  CsrEntries a;
  const double *left, *right;
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    a.each(i, lanes, a.values,
           [&](Position k, int32_t j, double value) { values[k] = value * (left[i] * right[j]); });
  }
};

struct DivideElement {
  const double* factors;
  int64_t width;
  double* vectors;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { vectors[k] /= factors[k / width]; }
};

void find_smooth_vector(const csr::Matrix& a, double power, bool relaxes, const Array<double>& v,
                        const Halo* halo) {
  for_each(a.device(), a.rows(), Start{CsrEntries(a), power, pointer(v)});
  if (halo != nullptr) halo->complete(v.untyped());
  if (!relaxes) return;
  const auto other = empty<double>(v.size(), a.device());
  for (int step = 0; step < relaxations; ++step) {
    const Array<double>& next = step % 2 == 0 ? other : v;
    for_each_row(teams_for(a),
                 Relax{CsrEntries(a), pointer(step % 2 == 0 ? v : other), pointer(next)});
    if (halo != nullptr) halo->complete(next.untyped());
  }
}

csr::Matrix scaled_by(const csr::Matrix& a, const Array<double>& left, const Array<double>& right) {
  csr::Matrix scaled{a, allocate(a.data.dtype, a.nnz(), a.device())};
  for_each_row(teams_for(a), Scale{CsrEntries(a), pointer(left), pointer(right),
                                   csr::values_out<double>(scaled.data)});
  return scaled;
}

}  // namespace

RescalingPlan plan_rescaling(const csr::Matrix& given, bool is_symmetric, const Halo* halo) {
  const Space space = space_of(halo);
  const csr::Matrix a = own_block_of(given, halo);
  const Sample sample(a.rows());
  const int64_t mean_row = divide_up(a.nnz(), greater<int64_t>(a.rows(), 1));
  const Symptoms found = space.allreduce(
      sum_rows_on_host(RowTeams::of(a.device(), sample.count, sample.count * mean_row),
                       Examine{CsrEntries(a), CsrGraph(given), sample}));
  const double few = 0.03 * found.samples;
  const auto plan = [&](bool rows, bool columns, bool relaxes, bool is_exact) {
    return RescalingPlan{rows,
                         columns,
                         relaxes,
                         is_exact,
                         found.suspects > 0 && !is_exact,
                         found.bad_rows > few,
                         found.couplings > 0 ? found.opposed / found.couplings : 0};
  };
  // Under convection, neither columns nor the rows beside a wall need add up to zero.
  if (found.opposed > least_convection * found.couplings &&
      found.bad_rows <= 0.25 * found.samples) {
    return plan(false, false, false, false);
  }
  // Finite elements have entries of the diagonal's sign, and rows beside a wall have lost some.
  // Scaling gives no a_ij the sign opposite to a_ji, so such pairs show convection instead.
  if ((is_symmetric || found.opposed > 0) && found.scaled_pushes > 0.01 * found.scaled_couplings &&
      found.balanced_rows > 0.25 * found.samples && found.severe <= 0.1 * few) {
    return plan(false, false, false, false);
  }
  if (found.scaled_pushes > 0.25 * found.scaled_couplings) {
    const bool is_lopsided = found.couplings > 2 * found.scaled_couplings;
    return plan(is_lopsided, is_lopsided, false, false);
  }
  // Even a few bad lines matter if they mark jumps, which only the exact factors can restore.
  if (!is_symmetric && !space.is_distributed() && (found.bad_rows > 0) != (found.bad_columns > 0) &&
      find_symmetrizer(a, transposed_values(a), 1, empty<double>(a.rows(), a.device()))) {
    return plan(found.bad_columns > 0, found.bad_rows > 0, true, true);
  }
  const bool columns = found.bad_rows > few;
  return plan(is_symmetric ? columns : found.bad_columns > few, columns, true, false);
}

csr::Matrix rescaled(const csr::Matrix& a, const RescalingPlan& plan, bool is_symmetric,
                     const Array<double>& left, const Array<double>& right, const Halo* halo) {
  const double power = plan.rows && plan.columns ? -0.5 : -1;
  if (plan.is_exact &&
      find_symmetrizer(a, transposed_values(a), plan.rows ? 1 : -1, plan.rows ? left : right)) {
    (plan.rows ? right : left).assign(1);
    return scaled_by(a, left, right);
  }
  if (plan.columns) {
    find_smooth_vector(a, power, plan.relaxes, right, halo);
  } else {
    right.assign(1);
  }
  if (is_symmetric) {
    left.assign(right);
  } else if (plan.rows) {
    const UntypedArray transposed = transposed_values(a, halo);
    find_smooth_vector({a, transposed}, power, plan.relaxes, left, halo);
  } else {
    left.assign(1);
  }
  return scaled_by(a, left, right);
}

void divide_rows(const Array<double>& vectors, const Array<double>& factors) {
  for_each(factors.device(), vectors.size(),
           DivideElement{pointer(factors), vectors.shape(1), pointer(vectors)});
}

}  // namespace cusk::detail::amg
