// M = (L U)^-1 on A's own pattern, with ones on L's diagonal. ILU(0) drops all fill. For a
// Hermitian matrix U is then D L^H, which is IC(0). Without any updates it is symmetric
// Gauss-Seidel: (D + L) D^-1 (D + U).

#include <cusk/internal/reduce.hpp>

#include "precond/approximation.hpp"
#include "precond/elimination_order.hpp"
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

template <class T>
class TriangularFactors final : public Approximation<T> {
 public:
  TriangularFactors(const csr::Pattern& a, Precond kind, double shift)
      : kind_(kind),
        shift_(kind == Precond::sgs ? 0 : shift),
        pattern_(csr::retained(a)),
        order_(a, kind),
        values_(empty<T>(order_.entries.pattern.nnz(), a.device())),
        vectors_(empty<T>({3, a.rows()}, a.device())),
        wavefront_(a.device()) {}

  bool refresh(const Inspection<T>& matrix) override {
    const csr::Matrix a = matrix.entries();
    if (!csr::same_pattern(a, pattern_)) return false;
    const std::string advice = kind_ == Precond::sgs ? "" : "; try a larger shift";
    if (order_.first_without_diagonal && shift_ == 0) {
      refuse_pivot(kind_, *order_.first_without_diagonal, "it is missing" + advice);
    }
    csr::combine(csr::Op::first, values_.untyped(), {a.data, order_.entries.source});
    for_each(a.device(), vectors_.size(), vector(0));
    wavefront_.run(a.rows(), FactorRow<K>{factors(), kind_ != Precond::sgs, shift_});
    const BadPivot<K> is_bad{factors(), kind_ == Precond::ic0};
    if (const auto row = sum_on_host(a.device(), a.rows(), is_bad).found()) {
      refuse_pivot(kind_, *row,
                   (kind_ == Precond::ic0 ? "it is not positive" : "it is zero") + advice);
    }
    return true;
  }

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    wavefront_.run(x.size(),
                   SweepRow<K, true>{factors(), vector(1), vector(2), pointer(x), nullptr});
    wavefront_.run(x.size(),
                   SweepRow<K, false>{factors(), vector(1), vector(2), nullptr, pointer(y)});
  }

 private:
  using K = Kernel<T>;

  Arriving<K> vector(int number) const {
    return Arriving<K>::over(pointer(vectors_) + number * vectors_.shape(1));
  }

  Factors<K> factors() const {
    return {csr::view_of(order_.entries.pattern), csr::to_read(order_.diagonal),
            csr::to_read(order_.rows), pointer(values_), vector(0)};
  }

  Precond kind_;
  double shift_;
  csr::Pattern pattern_;
  EliminationOrder order_;
  Array<T> values_;
  Array<T> vectors_;  // The inverse pivots, y and z.
  Wavefront wavefront_;
};

}  // namespace

template <class T>
ApproximationPointer<T> make_triangular_factors(const csr::Pattern& a, Precond kind, double shift) {
  return std::make_unique<TriangularFactors<T>>(a, kind, shift);
}

#define CUSK_INSTANTIATE(T) \
  template ApproximationPointer<T> make_triangular_factors(const csr::Pattern&, Precond, double);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
