#pragma once

// Products of sparse matrices. Results are canonical, keep entries that cancel to zero, and repeat
// bit for bit.

#include <cstdint>
#include <memory>

#include <cusk/sparse/csr.hpp>

namespace cusk {
namespace detail::csr {

struct ProductPlan;

std::shared_ptr<const ProductPlan> plan_product(const Pattern& a, const Pattern& b, DType dtype);
const Pattern& pattern_of(const ProductPlan& plan);
Matrix compute(const ProductPlan& plan, const Matrix& a, const Matrix& b);
void compute(const ProductPlan& plan, const Matrix& a, const Matrix& b, const Matrix& product);

}  // namespace detail::csr

namespace sparse {

/// The pattern of A B, to be filled again and again, as a shared handle.
///
/// Later operands must have the patterns of the first. `compute` waits to compare them only if
/// their index arrays are not the same ones.
template <detail::Scalar T, IndexType Index = std::int32_t>
class ProductPlan {
 public:
  using Matrix = Csr<T, Index>;

  /// Reads no values. Waits.
  ProductPlan(const Csr<T, Index>& a, const Csr<T, Index>& b)
      : plan_(plan_product(a.untyped(), b.untyped(), detail::dtype_of<T>())) {}

  // Moving copies the handle, so the source stays usable.
  ProductPlan(const ProductPlan&) = default;
  ProductPlan& operator=(const ProductPlan&) = default;

  std::int64_t nnz() const { return pattern_of(*plan_).nnz(); }

  Matrix compute(const Matrix& a, const Matrix& b) const {
    return Matrix(detail::csr::compute(*plan_, a.untyped(), b.untyped()));
  }

  /// Writes the values of an earlier result.
  void compute(const Matrix& a, const Matrix& b, const Matrix& product) const {
    detail::csr::compute(*plan_, a.untyped(), b.untyped(), product.untyped());
  }

 private:
  std::shared_ptr<const detail::csr::ProductPlan> plan_;
};

/// The same for R (A P). It keeps the pattern of A P, whose values are work memory.
template <detail::Scalar T, IndexType Index = std::int32_t>
class TripleProductPlan {
 public:
  using Matrix = Csr<T, Index>;

  TripleProductPlan(const Csr<T, Index>& r, const Csr<T, Index>& a, const Csr<T, Index>& p)
      : inner_(plan_product(a.untyped(), p.untyped(), detail::dtype_of<T>())),
        outer_(plan_product(r.untyped(), pattern_of(*inner_), detail::dtype_of<T>())) {}

  TripleProductPlan(const TripleProductPlan&) = default;
  TripleProductPlan& operator=(const TripleProductPlan&) = default;

  std::int64_t nnz() const { return pattern_of(*outer_).nnz(); }

  Matrix compute(const Matrix& r, const Matrix& a, const Matrix& p) const {
    return Matrix(detail::csr::compute(*outer_, r.untyped(), inner_product(a, p)));
  }
  void compute(const Matrix& r, const Matrix& a, const Matrix& p, const Matrix& product) const {
    detail::csr::compute(*outer_, r.untyped(), inner_product(a, p), product.untyped());
  }

 private:
  detail::csr::Matrix inner_product(const Matrix& a, const Matrix& p) const {
    return detail::csr::compute(*inner_, a.untyped(), p.untyped());
  }

  std::shared_ptr<const detail::csr::ProductPlan> inner_;
  std::shared_ptr<const detail::csr::ProductPlan> outer_;
};

/// R A P. Waits.
template <class T, class Index>
Csr<T, Index> triple_product(const Csr<T, Index>& r, const Csr<T, Index>& a,
                             const Csr<T, Index>& p) {
  return TripleProductPlan<T, Index>(r, a, p).compute(r, a, p);
}

}  // namespace sparse

/// Waits.
template <class T, class Index>
sparse::Csr<T, Index> matmul(const sparse::Csr<T, Index>& a, const sparse::Csr<T, Index>& b) {
  return sparse::ProductPlan<T, Index>(a, b).compute(a, b);
}

}  // namespace cusk
