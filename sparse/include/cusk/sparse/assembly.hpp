#pragma once

// Plans that turn element values into a matrix's or a vector's, again and again. Making one sorts
// and waits. Using it is one kernel, which sums in double precision and in a fixed order, and for
// contiguous arrays allocates nothing. A negative index skips its values.

#include <cstdint>
#include <memory>
#include <type_traits>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk {
namespace sparse {

struct AssembleOptions {
  detail::ByName by_name{};
  bool add = false;  ///< Adds to the target's values, instead of replacing them.
};

}  // namespace sparse

namespace detail::csr {

struct AssemblyPlan;
using SharedAssembly = std::shared_ptr<const AssemblyPlan>;

SharedAssembly plan_pairs(const Shape& shape, const UntypedArray& rows, const UntypedArray& columns,
                          DType index_type);
SharedAssembly plan_elements(const Shape& shape, const UntypedArray& row_table,
                             const UntypedArray& column_table, DType index_type);
SharedAssembly plan_vector(std::int64_t size, const UntypedArray& indices);

const Pattern& pattern_of(const AssemblyPlan& plan);
void assemble(const AssemblyPlan& plan, const UntypedArray& values, const Matrix& a, bool add);
void assemble(const AssemblyPlan& plan, const UntypedArray& values, const UntypedArray& b,
              bool add);

}  // namespace detail::csr

namespace sparse {

/// Assembles matrices of one pattern, as a shared handle.
template <IndexType Index = std::int32_t>
class MatrixAssembly {
 public:
  /// Value k belongs to entry (rows[k], columns[k]). The two arrays have one shape, as values do.
  MatrixAssembly(const Shape& shape, const detail::csr::Integers& rows,
                 const detail::csr::Integers& columns)
      : plan_(
            detail::csr::plan_pairs(shape, rows.array, columns.array, detail::dtype_of<Index>())) {}

  /// Each row of `unknowns` lists one element's. Value (e, i, j) belongs to entry
  /// (unknowns(e, i), unknowns(e, j)).
  static MatrixAssembly from_elements(std::int64_t n, const detail::csr::Integers& unknowns) {
    return from_elements({n, n}, unknowns, unknowns);
  }
  static MatrixAssembly from_elements(const Shape& shape, const detail::csr::Integers& row_unknowns,
                                      const detail::csr::Integers& column_unknowns) {
    return MatrixAssembly(detail::csr::plan_elements(
        shape, row_unknowns.array, column_unknowns.array, detail::dtype_of<Index>()));
  }

  // Moving copies the handle, so the source stays usable.
  MatrixAssembly(const MatrixAssembly&) = default;
  MatrixAssembly& operator=(const MatrixAssembly&) = default;

  const Shape& shape() const { return pattern_of(*plan_).shape; }
  std::int64_t nnz() const { return pattern_of(*plan_).nnz(); }

  /// A matrix with the plan's pattern, and zeros in it.
  template <detail::Scalar T = double>
  Csr<T, Index> zeros() const {
    const detail::csr::Pattern& pattern = pattern_of(*plan_);
    return Csr<T, Index>(
        detail::csr::Matrix{pattern, cusk::zeros<T>(pattern.nnz(), pattern.device()).untyped()});
  }

  /// A new matrix. `values` has the plan's shape, or is flat.
  template <ArrayLike Values, detail::Scalar T = typename std::remove_cvref_t<Values>::value_type>
  Csr<T, Index> assemble(Values&& values) const {
    const Csr<T, Index> a = zeros<T>();
    assemble(std::forward<Values>(values), a);
    return a;
  }

  /// Writes the values of a matrix with the plan's pattern. Waits to compare the patterns only if
  /// its index arrays are not the plan's own.
  template <class T>
  void assemble(const std::type_identity_t<Array<const T>>& values, const Csr<T, Index>& a,
                const AssembleOptions& options = {}) const {
    detail::csr::assemble(*plan_, values.untyped(), a.untyped(), options.add);
  }

 private:
  explicit MatrixAssembly(detail::csr::SharedAssembly plan) : plan_(std::move(plan)) {}
  detail::csr::SharedAssembly plan_;
};

/// Assembles load vectors, as a shared handle.
class VectorAssembly {
 public:
  /// Each value belongs to the index in its place, such as in a table of each element's unknowns.
  VectorAssembly(std::int64_t size, const detail::csr::Integers& indices)
      : plan_(detail::csr::plan_vector(size, indices.array)) {}

  VectorAssembly(const VectorAssembly&) = default;
  VectorAssembly& operator=(const VectorAssembly&) = default;

  std::int64_t size() const { return pattern_of(*plan_).rows(); }

  template <ArrayLike Values, detail::Scalar T = typename std::remove_cvref_t<Values>::value_type>
  Array<T> assemble(Values&& values) const {
    Array<T> b = empty<T>(size(), pattern_of(*plan_).device());
    assemble(std::forward<Values>(values), b);
    return b;
  }

  template <detail::Scalar T>
  void assemble(const std::type_identity_t<Array<const T>>& values, const Array<T>& b,
                const AssembleOptions& options = {}) const {
    detail::csr::assemble(*plan_, values.untyped(), b.untyped(), options.add);
  }

 private:
  detail::csr::SharedAssembly plan_;
};

}  // namespace sparse
}  // namespace cusk
