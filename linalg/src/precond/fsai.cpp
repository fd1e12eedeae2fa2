// L. Yu. Kolotilina and A. Yu. Yeremin, "Factorized Sparse Approximate Inverse Preconditionings"
// (1993): M = G^H G, where G has the pattern of A's lower triangle. Each row of G comes from the
// small matrix of its own columns, and so keeps at most the 32 nearest the diagonal.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/short_product.hpp>

#include "factor/small_inverse.hpp"
#include "operator/adjoint.hpp"
#include "precond/approximation.hpp"
#include "precond/diagonal.hpp"

namespace cusk::detail {
namespace {

struct IsNearDiagonal {
  csr::PatternView a;
  CUSK_HOST_DEVICE bool operator()(int64_t row, int64_t column, int64_t k) const {
    return column <= row && a.place(row, row + 1) - k <= largest_small_matrix;
  }
};

template <class K>
struct LocalMatrices {
  csr::PatternView a, g;
  const K* a_values;
  K* g_values;
  int64_t* first_bad;

  CUSK_HOST_DEVICE int size(int64_t item) const { return static_cast<int>(g.length(item)); }
  CUSK_HOST_DEVICE K element(int64_t item, int row, int column) const {
    const int64_t k = a.find(g.indices[g.indptr[item] + row], g.indices[g.indptr[item] + column]);
    return k < 0 ? K{} : a_values[k];
  }
  CUSK_HOST_DEVICE void store(int64_t item, int place, SmallMatrix<K> inverse) const {
    const int last = inverse.size - 1;
    const double corner = real_part(inverse(last, last));
    if (corner <= 0) singular(item, last);
    g_values[g.indptr[item] + place] = times(1 / std::sqrt(corner), inverse(last, place));
  }
  CUSK_HOST_DEVICE void singular(int64_t item, int /*column*/) const {
    raise_to(*first_bad, INT64_MAX - item);
  }
};

template <class T>
class Fsai final : public Approximation<T> {
 public:
  explicit Fsai(const csr::Pattern& a)
      : pattern_(csr::retained(a)),
        g_(Unchecked{}, sparse_operator<T>(lower_part(a))),
        fast_(g_),
        adjoint_(g_, fast_),
        between_(empty<T>(a.rows(), a.device())),
        longest_(csr::longest_row(factor().entries())) {}

  bool refresh(const Inspection<T>& matrix) override {
    const csr::Matrix a = matrix.entries();
    if (!csr::same_pattern(a, pattern_)) return false;
    if (const auto row = matrix.diagonal().not_positive) {
      refuse_pivot(linalg::Precond::fsai, *row, "its diagonal entry is missing or not positive");
    }
    const csr::Matrix g = factor().entries();
    const FirstRow bad(a.device());
    invert_each<K>(a.device(), a.rows(), static_cast<int>(greater<int64_t>(longest_, 1)),
                   LocalMatrices<K>{csr::view_of(a), csr::view_of(g), csr::values_in<K>(a.data),
                                    csr::values_out<K>(g.data), bad.word()});
    if (const auto row = bad.found()) {
      refuse_pivot(linalg::Precond::fsai, *row, "A is not positive definite around it");
    }
    fast_.refresh(factor());
    adjoint_.refresh(factor());
    return true;
  }

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    fast_.apply(x, between_);
    adjoint_.fast().apply(between_, y);
  }

 private:
  using K = Kernel<T>;

  static csr::Matrix lower_part(const csr::Pattern& a) {
    const csr::Pattern g = csr::keep_entries(a, IsNearDiagonal{csr::view_of(a)}).pattern;
    return {g, csr::zero_values(dtype_of<T>(), g.nnz(), g.device())};
  }

  const SparseOperator<T>& factor() const { return *g_.implementation().as_sparse(); }

  csr::Pattern pattern_;
  linalg::LinearOperator<T> g_;
  FastOperator<T> fast_;
  Adjoint<T> adjoint_;
  Array<T> between_;
  int64_t longest_;
};

}  // namespace

template <class T>
ApproximationPointer<T> make_fsai(const csr::Pattern& a) {
  return std::make_unique<Fsai<T>>(a);
}

#define CUSK_INSTANTIATE(T) template ApproximationPointer<T> make_fsai(const csr::Pattern&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
