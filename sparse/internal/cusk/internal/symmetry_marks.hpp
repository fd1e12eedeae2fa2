#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail {

/// How far from its mirror image an entry may be, for the solvers to take a matrix as Hermitian.
template <class T>
double symmetry_tolerance() {
  return std::sqrt(std::numeric_limits<Real<T>>::epsilon());
}

template <class K>
CUSK_HOST_DEVICE double size_of_parts(K value) {
  return std::fabs(real_part(value)) + std::fabs(imaginary_part(value));
}

/// A mark for each entry. They add up to zero over a Hermitian matrix, and over any other with a
/// chance of 2^-64. That takes one reading in order, where comparing pairs must search. Values
/// count up to their leading bits.
template <class K>
class SymmetryMarks {
 public:
  /// For up to INT32_MAX rows.
  SymmetryMarks(int64_t rows, double tolerance)
      : rows_(static_cast<uint32_t>(rows)),
        dropped_bits_(std::clamp(51 + std::ilogb(tolerance + 0x1p-60), 0, 40)) {}

  /// `largest` is the size of the row's largest entry off the diagonal.
  CUSK_HOST_DEVICE uint64_t operator()(uint32_t i, uint32_t j, K entry, double largest) const {
    const K value = j < i ? conjugate_of(entry) : entry;
    const auto pair = static_cast<int64_t>(uint64_t{lesser(i, j)} * rows_ + greater(i, j));
    uint64_t key = hash_of(pair) ^ leading(real_part(value));
    if (is_complex<K>) key = hash_of(static_cast<int64_t>(key)) ^ leading(imaginary_part(value));
    const uint64_t mark = hash_of(static_cast<int64_t>(key));
    const bool counts =
        j == i ? imaginary_part(value) != 0 : size_of_parts(value) > noise * largest;
    if (!counts) return 0;
    return j < i ? -mark : mark;
  }

 private:
  // Entries below this share of the others in their row have cancelled, and count as zero.
  static constexpr double noise = 16 * std::numeric_limits<Real<K>>::epsilon();

  CUSK_HOST_DEVICE uint64_t leading(double part) const {
    if (part == 0) return 0;
    return (bits_as<uint64_t>(part) + (uint64_t{1} << dropped_bits_ >> 1)) >> dropped_bits_;
  }

  uint32_t rows_;
  int dropped_bits_;
};

}  // namespace cusk::detail
