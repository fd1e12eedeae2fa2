// L. Yu. Kolotilina and A. Yu. Yeremin, "Factorized Sparse Approximate Inverse Preconditionings"
// (1993): M = G^H G, where G has the pattern of A's lower triangle. Each row of G comes from the
// small matrix of its own columns, and so keeps at most the 32 nearest the diagonal.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/short_product.hpp>

#include "factor/small_inverse.hpp"
#include "operator/adjoint.hpp"
#include "precond/kinds.hpp"
#include "precond/pivots.hpp"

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

SharedMatrix lower_part(const csr::Matrix& a) {
  const csr::Pattern g = csr::keep_entries(a, IsNearDiagonal{csr::view_of(a)}).pattern;
  return sparse_operator({g, csr::zero_values(a.data.dtype, g.nnz(), g.device())});
}

// G, and all else that depends on A's pattern.
struct InverseFactor {
  explicit InverseFactor(const csr::Matrix& a)
      : of_a(csr::retained(a)),
        g(lower_part(a)),
        fast(g),
        adjoint(*g, fast),
        between(fast.new_product()),
        longest_row(static_cast<int>(greater<int64_t>(csr::longest_row(g->entries()), 1))) {}

  csr::Pattern of_a;
  SharedMatrix g;
  FastOperator fast;
  Adjoint adjoint;
  Vector between;
  int longest_row;
};

class Fsai final : public PreconditionerImpl {
 public:
  Change set_up(const MatrixInfo& matrix) override {
    if (const auto row = matrix.diagonal().not_positive) {
      refuse_pivot("fsai", *row, "its diagonal entry is missing or not positive");
    }
    const csr::Matrix a = matrix.entries();
    const bool is_new = !factor_ || !csr::same_pattern(a, factor_->of_a);
    InverseFactor& factor = is_new ? factor_.emplace(a) : factor_.value();
    const csr::Matrix g = factor.g->entries();
    const FirstRow bad(a.device());
    with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
      invert_each<K>(a.device(), a.rows(), factor.longest_row,
                     LocalMatrices<K>{csr::view_of(a), csr::view_of(g), csr::values_in<K>(a.data),
                                      csr::values_out<K>(g.data), bad.word()});
    });
    if (const auto row = bad.found()) {
      refuse_pivot("fsai", *row, "A is not positive definite around it");
    }
    factor.fast.refresh(*factor.g);
    factor.adjoint.refresh(*factor.g);
    return is_new ? Change::pattern : Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override {
    const InverseFactor& factor = factor_.value();
    factor.fast.apply(x, factor.between);
    factor.adjoint.fast().apply(factor.between, y);
  }
  void apply_adjoint(const Vector& x, const Vector& y) const override { apply(x, y); }
  Traits traits() const override { return {.needs_hermitian = true}; }

 private:
  std::optional<InverseFactor> factor_;
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_fsai(const PreconditionerSpec& /*spec*/) {
  return std::make_unique<Fsai>();
}

}  // namespace cusk::detail
