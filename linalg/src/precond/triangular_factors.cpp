// M = (L U)^-1 on A's own pattern, with ones on L's diagonal. ILU(0) drops all fill. For a
// Hermitian matrix U is then D L^H, which is IC(0). Without any updates it is symmetric
// Gauss-Seidel: (D + L) D^-1 (D + U).

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/reduce.hpp>

#include "precond/elimination_order.hpp"
#include "precond/kinds.hpp"
#include "precond/pivots.hpp"
#include "precond/wavefront.hpp"

namespace cusk::detail {
namespace {

using linalg::Precond;

template <class K>
struct Factors {
  csr::PatternView a;
  csr::Indices diagonal, rows;
  K* values;
  Arriving<K> inverse_pivots;
};

template <class K>
struct FactorRow {
  Factors<K> f;
  bool updates;
  double shift;

  struct State {
    int64_t row, k;
  };

  CUSK_HOST_DEVICE State start(int64_t row) const {
    if (shift != 0) {
      K& pivot = f.values[f.diagonal[row]];
      double largest = 0;
      for (int64_t k = f.a.indptr[row]; pivot == K{} && k < f.a.indptr[row + 1]; ++k) {
        largest = greater(largest, magnitude(f.values[k]));
      }
      pivot = pivot + times(shift, pivot + from_real<K>(largest));
    }
    return {row, f.a.indptr[row]};
  }

  CUSK_HOST_DEVICE bool is_blocked(const State& at) const {
    return !f.inverse_pivots.has(f.a.indices[at.k]);
  }

  CUSK_HOST_DEVICE bool advance(State& at) const {
    for (; at.k < f.diagonal[at.row]; ++at.k) {
      K inverse;
      if (!f.inverse_pivots.fetch(f.a.indices[at.k], inverse)) return false;
      f.values[at.k] = f.values[at.k] * inverse;
      if (updates) subtract_row(at);
    }
    fence();
    f.inverse_pivots.publish(at.row, reciprocal(f.values[at.k]));
    return true;
  }

  // Walks the shorter of the two rows, and searches the other.
  CUSK_HOST_DEVICE void subtract_row(const State& at) const {
    fence();
    const int64_t above = f.a.indices[at.k];
    const int64_t own_end = f.a.indptr[at.row + 1];
    const int64_t above_end = f.a.indptr[above + 1];
    const bool walks_own = own_end - at.k < above_end - f.diagonal[above];
    const int64_t last = walks_own ? own_end : above_end;
    for (int64_t k = (walks_own ? at.k : f.diagonal[above]) + 1; k < last; ++k) {
      const int64_t found = f.a.find(walks_own ? above : at.row, f.a.indices[k]);
      if (found < 0) continue;
      K upper;
      // Another thread wrote it, so it is read past this multiprocessor's cache.
      Arriving<K>::over(f.values).fetch(walks_own ? found : k, upper);
      K& own = f.values[walks_own ? k : found];
      own = own - f.values[at.k] * upper;
    }
  }
};

template <class K>
struct BadPivot {
  Factors<K> f;
  bool must_be_positive;
  CUSK_HOST_DEVICE Earliest operator()(int64_t row) const {
    const K pivot = f.values[f.diagonal[row]];
    const bool is_bad =
        !is_finite(reciprocal(pivot)) || (must_be_positive && real_part(pivot) <= 0);
    return Earliest::where(is_finite(pivot) && is_bad, f.rows[row]);
  }
};

// Solves L y = x from the top, or U z = y from the bottom. Each clears the other's result, for its
// next run.
template <class K, bool IsLower>
struct SweepRow {
  Factors<K> f;
  Arriving<K> y, z;
  const K* x;
  K* result;

  // A batch of entries is at hand before their unknowns arrive, and waits for them all at once.
  static constexpr int batch = 4;
  static constexpr int direction = IsLower ? 1 : -1;

  struct State {
    int64_t row, end;
    int64_t left;  // The entries after the batch, which are the nearest to the diagonal.
    K sum, factor;
    int64_t columns[batch];  // -1 for none.
    K coefficients[batch];
  };

  CUSK_HOST_DEVICE State start(int64_t item) const {
    const int64_t row = IsLower ? item : f.a.rows - 1 - item;
    State at{};
    at.row = row;
    at.end = f.diagonal[row];
    if constexpr (IsLower) {
      at.left = at.end - f.a.indptr[row];
      at.sum = x[f.rows[row]];
      z.withdraw(row);
    } else {
      at.left = f.a.indptr[row + 1] - 1 - at.end;
      y.fetch(row, at.sum);
      y.withdraw(row);
      f.inverse_pivots.fetch(row, at.factor);
    }
    load_batch(at);
    return at;
  }

  // The first batch is the short one, since the last holds the unknowns that arrive last.
  CUSK_HOST_DEVICE void load_batch(State& at) const {
    const int64_t count = at.left == 0 ? 0 : (at.left - 1) % batch + 1;
    at.left -= count;
    CUSK_UNROLL
    for (int j = 0; j < batch; ++j) {
      const int64_t k = at.end - direction * (at.left + 1 + j);
      at.columns[j] = j < count ? f.a.indices[k] : -1;
      at.coefficients[j] = j < count ? f.values[k] : K{};
    }
  }

  CUSK_HOST_DEVICE bool fetch_batch(const State& at, K* known) const {
    int missing = 0;
    CUSK_UNROLL
    for (int j = 0; j < batch; ++j) {
      if (at.columns[j] >= 0 && !(IsLower ? y : z).fetch(at.columns[j], known[j])) ++missing;
    }
    return missing == 0;
  }

  CUSK_HOST_DEVICE bool is_blocked(const State& at) const {
    K known[batch];
    return !fetch_batch(at, known);
  }

  CUSK_HOST_DEVICE bool advance(State& at) const {
    for (;; load_batch(at)) {
      K known[batch]{};
      if (!fetch_batch(at, known)) return false;
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) at.sum = at.sum - at.coefficients[j] * known[j];
      if (at.left == 0) break;
    }
    if constexpr (IsLower) {
      y.publish(at.row, at.sum);
    } else {
      z.publish(at.row, at.factor * at.sum);
      result[f.rows[at.row]] = at.factor * at.sum;
    }
    return true;
  }
};

// With U's diagonal D, (L U)^H = (U^H D^-H) (D^H L^H), which are factors of the same form.
template <class K>
struct TransposeRow {
  Factors<K> from, to;
  csr::Indices source;

  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const K pivot = from.values[from.diagonal[row]];
    for (int64_t k = to.a.indptr[row]; k < to.a.indptr[row + 1]; ++k) {
      const int64_t column = to.a.indices[k];
      const K value = from.values[source[k]];
      to.values[k] = conjugate_of(column < row ? quotient(value, from.values[from.diagonal[column]])
                                  : column > row ? pivot * value
                                                 : value);
      if (column == row) to.diagonal.set(row, k);
    }
    to.inverse_pivots.publish(row, conjugate_of(reciprocal(pivot)));
  }
};

// L and U in the order of elimination, and the vectors of a solve with them.
struct StoredFactors {
  StoredFactors(csr::Pattern of_factors, UntypedArray diagonal_places, UntypedArray rows_of_a,
                DType dtype)
      : pattern(std::move(of_factors)),
        diagonal(std::move(diagonal_places)),
        rows(std::move(rows_of_a)),
        values(Vector::empty(dtype, pattern.nnz(), pattern.device())),
        vectors(Vector::empty(dtype, 3 * pattern.rows(), pattern.device())) {}

  // The inverse pivots, y and z.
  template <class K>
  Arriving<K> vector(int number) const {
    return Arriving<K>::over(vectors.out<K>() + number * pattern.rows());
  }

  template <class K>
  Factors<K> view() const {
    return {csr::view_of(pattern), csr::to_write(diagonal), csr::to_read(rows), values.out<K>(),
            vector<K>(0)};
  }

  csr::Pattern pattern;
  UntypedArray diagonal, rows;
  Vector values, vectors;
};

class TriangularFactors final : public PreconditionerImpl {
 public:
  explicit TriangularFactors(const PreconditionerSpec& spec)
      : kind_(spec.options.precond),
        name_(spec.name),
        shift_(kind_ == Precond::sgs ? 0 : spec.options.precond_options.shift) {}

  Change set_up(const MatrixInfo& matrix) override {
    const csr::Matrix a = matrix.entries();
    adjoint_.reset();
    const bool is_new = !plan_ || !csr::same_pattern(a, plan_->of_a);
    const Plan& plan = is_new ? plan_.emplace(a, kind_) : plan_.value();
    const std::string advice = kind_ == Precond::sgs ? "" : "; try a larger shift";
    if (plan.order.first_without_diagonal && shift_ == 0) {
      refuse_pivot(name_, *plan.order.first_without_diagonal, "it is missing" + advice);
    }
    const StoredFactors& f = plan.factors;
    csr::combine(csr::Op::first, f.values, {a.data, plan.order.entries.source});
    const auto row = with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
      for_each(a.device(), f.vectors.size(), f.vector<K>(0));
      plan.wavefront.run(a.rows(), FactorRow<K>{f.view<K>(), kind_ != Precond::sgs, shift_});
      return sum_on_host(a.device(), a.rows(), BadPivot<K>{f.view<K>(), kind_ == Precond::ic0})
          .found();
    });
    if (row) {
      refuse_pivot(name_, *row,
                   (kind_ == Precond::ic0 ? "it is not positive" : "it is zero") + advice);
    }
    return is_new ? Change::pattern : Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override {
    solve(plan_.value().factors, x, y);
  }

  void apply_adjoint(const Vector& x, const Vector& y) const override {
    if (!adjoint_) adjoint_ = adjoint_factors(plan_.value().factors);
    solve(*adjoint_, x, y);
  }

  Traits traits() const override { return {.needs_hermitian = kind_ == Precond::ic0}; }

 private:
  struct Plan {
    Plan(const csr::Matrix& a, Precond kind)
        : of_a(csr::retained(a)),
          order(a, kind),
          factors(order.entries.pattern, order.diagonal, order.rows, a.data.dtype),
          wavefront(a.device()) {}

    csr::Pattern of_a;
    EliminationOrder order;
    StoredFactors factors;
    Wavefront wavefront;
  };

  static StoredFactors adjoint_factors(const StoredFactors& f) {
    const Device device = f.pattern.device();
    const csr::Traced turned = csr::transposed(f.pattern);
    StoredFactors adjoint(turned.pattern, copy(f.diagonal, device), f.rows, f.values.dtype);
    with_kernel_type(f.values.dtype, [&]<class K>(K /*type*/) {
      for_each(device, adjoint.vectors.size(), adjoint.vector<K>(0));
      for_each(device, f.pattern.rows(),
               TransposeRow<K>{f.view<K>(), adjoint.view<K>(), csr::to_read(turned.source)});
    });
    return adjoint;
  }

  void solve(const StoredFactors& f, const Vector& x, const Vector& y) const {
    const Wavefront& wavefront = plan_.value().wavefront;
    with_kernel_type(x.dtype, [&]<class K>(K /*type*/) {
      wavefront.run(x.size(), SweepRow<K, true>{f.view<K>(), f.vector<K>(1), f.vector<K>(2),
                                                x.in<K>(), nullptr});
      wavefront.run(x.size(), SweepRow<K, false>{f.view<K>(), f.vector<K>(1), f.vector<K>(2),
                                                 nullptr, y.out<K>()});
    });
  }

  Precond kind_;
  std::string name_;
  double shift_;
  std::optional<Plan> plan_;
  mutable std::optional<StoredFactors> adjoint_;
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_triangular_factors(const PreconditionerSpec& spec) {
  return std::make_unique<TriangularFactors>(spec);
}

}  // namespace cusk::detail
