#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk {
namespace sparse {

struct DirichletOptions {
  detail::ByName by_name{};

  /// For the fixed rows. By default each keeps its own, or gets 1 for a zero, so that a solver's
  /// tolerance weighs it like its neighbours.
  std::optional<double> diagonal{};
};

}  // namespace sparse

namespace detail::csr {

struct Constraints;

std::shared_ptr<Constraints> plan_constraints(const Matrix& a, const UntypedArray& unknowns,
                                              const sparse::DirichletOptions& options);
void eliminate(Constraints& constraints, const Matrix& a);
void impose(const Constraints& constraints, const UntypedArray& values, const UntypedArray& b);

}  // namespace detail::csr

namespace sparse {

/// Fixes some unknowns of A x = b, and keeps A's pattern and symmetry. A shared handle.
///
///     Dirichlet<double> fixed(A, boundary);
///     fixed.eliminate(A);        // after each assembly of A
///     fixed.impose(values, b);   // after each assembly of b
template <detail::Scalar T, IndexType Index = std::int32_t>
class Dirichlet {
 public:
  /// Reads only the pattern, which must hold those diagonal entries. Negative unknowns are skipped,
  /// and a repeated one takes its last value. Waits.
  Dirichlet(const Csr<T, Index>& a, const detail::csr::Integers& unknowns,
            const DirichletOptions& options = {})
      : constraints_(detail::csr::plan_constraints(a.untyped(), unknowns.array, options)) {}

  // Moving copies the handle, so the source stays usable.
  Dirichlet(const Dirichlet&) = default;
  Dirichlet& operator=(const Dirichlet&) = default;

  /// Remembers the fixed columns, and then zeroes them and the fixed rows off the diagonal. A
  /// second call on the same matrix does nothing. Throws ValueError for one that was eliminated in
  /// any other way; in a Graph, impose then gives NaN. Does not allocate. Waits, unless recorded.
  void eliminate(const Csr<T, Index>& a) const {
    detail::csr::eliminate(*constraints_, a.untyped());
  }

  /// Moves the remembered columns, times a value for each listed unknown, to b, and sets b's fixed
  /// rows. On the b that the last call left, the new values replace that call's. Does not wait.
  void impose(const Array<const T>& values, const Array<T>& b) const {
    detail::csr::impose(*constraints_, values.untyped(), b.untyped());
  }
  void impose(T value, const Array<T>& b) const {
    impose(Array<const T>(detail::csr::scalar_on(b.device(), value)), b);
  }

 private:
  std::shared_ptr<detail::csr::Constraints> constraints_;
};

}  // namespace sparse
}  // namespace cusk
