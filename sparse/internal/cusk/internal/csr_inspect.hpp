#pragma once

#include <cstdint>
#include <optional>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail {

struct Coordinates {
  std::int64_t row;
  std::int64_t column;
};

/// The first entry that is NaN or infinite. Waits.
template <class T, class Index>
std::optional<Coordinates> find_non_finite_entry(const sparse::Csr<T, Index>& a);

/// The first entry of a square matrix that differs from the conjugate of its mirror image by more
/// than `tolerance`, relative to the pair and to their diagonal entries. Waits.
template <class T, class Index>
std::optional<Coordinates> find_non_hermitian_entry(const sparse::Csr<T, Index>& a,
                                                    double tolerance);

}  // namespace cusk::detail
