#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk {
namespace sparse {

struct TriangularOptions {
  detail::ByName by_name{};
  bool lower = true;           ///< The other triangle is not read.
  bool unit_diagonal = false;  ///< Nor is the diagonal, if this is set.
};

}  // namespace sparse

namespace detail::csr {

class TriangularSolver;

std::shared_ptr<TriangularSolver> analyse(const Matrix& a,
                                          const sparse::TriangularOptions& options);
void update(TriangularSolver& solver, const Matrix& a);
void solve(TriangularSolver& solver, const UntypedArray& b, const UntypedArray& x);

}  // namespace detail::csr

namespace sparse {

/// An analysed copy of one triangle of a square matrix, as a shared handle. A GPU solves with
/// cuSPARSE.
template <detail::Scalar T, IndexType Index = std::int32_t>
class TriangularSolver {
 public:
  /// Throws LinAlgError for a zero on the diagonal. Waits.
  explicit TriangularSolver(const Csr<T, Index>& a, const TriangularOptions& options = {})
      : solver_(detail::csr::analyse(a.untyped(), options)) {}

  // Moving copies the handle, so the source stays usable.
  TriangularSolver(const TriangularSolver&) = default;
  TriangularSolver& operator=(const TriangularSolver&) = default;

  /// Takes new values, and analyses again only if the pattern has changed. Waits.
  void update(const Csr<T, Index>& a) { detail::csr::update(*solver_, a.untyped()); }

  /// b is a vector, or has one in each column. x may overlap it. Does not wait.
  void solve(const Array<const T>& b, const Array<T>& x) const {
    detail::csr::solve(*solver_, b.untyped(), x.untyped());
  }
  Array<T> solve(const Array<const T>& b) const {
    Array<T> x = empty<T>(b.shape(), b.device());
    solve(b, x);
    return x;
  }

 private:
  std::shared_ptr<detail::csr::TriangularSolver> solver_;
};

template <class T, class Index>
Array<T> spsolve_triangular(const Csr<T, Index>& a, const std::type_identity_t<Array<const T>>& b,
                            const TriangularOptions& options = {}) {
  return TriangularSolver<T, Index>(a, options).solve(b);
}

}  // namespace sparse
}  // namespace cusk
