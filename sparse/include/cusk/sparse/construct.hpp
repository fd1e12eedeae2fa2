#pragma once

// Matrices from diagonals and from other matrices.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail::csr {

using BlockGrid = std::vector<std::vector<std::optional<Matrix>>>;

Matrix diags(const std::vector<UntypedArray>& diagonals, const std::vector<std::int64_t>& offsets,
             const Shape& shape, DType index_type);
Matrix kron(const Matrix& a, const Matrix& b);
Matrix kronsum(const Matrix& a, const Matrix& b);
Matrix bmat(const BlockGrid& blocks);
Matrix hstack(const std::vector<Matrix>& blocks);
Matrix vstack(const std::vector<Matrix>& blocks);
Matrix block_diag(const std::vector<Matrix>& blocks);

template <class Range>
auto untyped_all(const Range& items) {
  std::vector<std::remove_cvref_t<decltype(items.begin()->untyped())>> untyped;
  untyped.reserve(items.size());
  for (const auto& item : items) untyped.push_back(item.untyped());
  return untyped;
}

}  // namespace cusk::detail::csr

namespace cusk::sparse {

/// Diagonal i lies offsets[i] places above the main one. It has that diagonal's length, or one
/// value for all of it. Without a shape, the matrix is square and fits the first diagonal.
template <detail::Scalar T = double, IndexType Index = std::int32_t>
Csr<T, Index> diags(const std::vector<Array<T>>& diagonals,
                    const std::vector<std::int64_t>& offsets, const Shape& shape = {}) {
  return Csr<T, Index>(detail::csr::diags(detail::csr::untyped_all(diagonals), offsets, shape,
                                          detail::dtype_of<Index>()));
}

template <detail::Scalar T, IndexType Index = std::int32_t>
Csr<T, Index> diags(std::initializer_list<Array<T>> diagonals,
                    const std::vector<std::int64_t>& offsets, const Shape& shape = {}) {
  return diags<T, Index>(std::vector(diagonals), offsets, shape);
}

/// One diagonal, whose elements T is by default.
template <class T = void, IndexType Index = std::int32_t, ArrayLike Diagonal,
          detail::Scalar Element = typename std::remove_cvref_t<Diagonal>::value_type>
Csr<Element, Index> diags(Diagonal&& diagonal, std::int64_t offset = 0, const Shape& shape = {}) {
  static_assert(std::is_void_v<T> || std::is_same_v<T, Element>, "convert it with astype first");
  return Csr<Element, Index>(detail::csr::diags({std::forward<Diagonal>(diagonal).eval().untyped()},
                                                {offset}, shape, detail::dtype_of<Index>()));
}

/// Constant diagonals: `diags<double>({1, -2, 1}, {-1, 0, 1}, {n, n})`.
template <detail::Scalar T = double, IndexType Index = std::int32_t>
Csr<T, Index> diags(std::initializer_list<detail::Weak<T>> values,
                    const std::vector<std::int64_t>& offsets, const Shape& shape,
                    Device device = Device::current()) {
  std::vector<Array<T>> diagonals;
  for (const T value : values) diagonals.emplace_back(detail::csr::scalar_on(device, value));
  return diags<T, Index>(diagonals, offsets, shape);
}

/// Ones on the diagonal `k` places above the main one.
template <detail::Scalar T = double, IndexType Index = std::int32_t>
Csr<T, Index> eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
                  Device device = Device::current()) {
  return diags<T, Index>({T(1)}, {k}, {rows, columns}, device);
}
template <detail::Scalar T = double, IndexType Index = std::int32_t>
Csr<T, Index> eye(std::int64_t n, Device device = Device::current()) {
  return sparse::eye<T, Index>(n, n, 0, device);
}

template <class T, class Index>
Csr<T, Index> kron(const Csr<T, Index>& a, const Csr<T, Index>& b) {
  return Csr<T, Index>(detail::csr::kron(a.untyped(), b.untyped()));
}

/// kron(I, A) + kron(B, I), of square matrices.
template <class T, class Index>
Csr<T, Index> kronsum(const Csr<T, Index>& a, const Csr<T, Index>& b) {
  return Csr<T, Index>(detail::csr::kronsum(a.untyped(), b.untyped()));
}

// `name({a, b})`, or a std::vector.
#define CUSK_JOIN(name, Pieces)                                                \
  template <class T, class Index>                                              \
  Csr<T, Index> name(const Pieces<Csr<T, Index>>& blocks) {                    \
    return Csr<T, Index>(detail::csr::name(detail::csr::untyped_all(blocks))); \
  }
CUSK_JOIN(hstack, std::initializer_list)
CUSK_JOIN(hstack, std::vector)
CUSK_JOIN(vstack, std::initializer_list)
CUSK_JOIN(vstack, std::vector)
CUSK_JOIN(block_diag, std::initializer_list)
CUSK_JOIN(block_diag, std::vector)
#undef CUSK_JOIN

/// Rows of blocks, where `{}` is a block of zeros: `bmat<double>({{A, B}, {C, {}}})`.
template <detail::Scalar T = double, IndexType Index = std::int32_t>
Csr<T, Index> bmat(const std::vector<std::vector<std::optional<Csr<T, Index>>>>& blocks) {
  detail::csr::BlockGrid grid;
  for (const auto& row : blocks) {
    grid.emplace_back();
    for (const auto& block : row) {
      grid.back().push_back(block ? std::optional(block->untyped()) : std::nullopt);
    }
  }
  return Csr<T, Index>(detail::csr::bmat(grid));
}

}  // namespace cusk::sparse
