#pragma once

#include <cstdint>
#include <functional>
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

/// What the mirror image of a square matrix's entry should be.
enum class Mirror : std::uint8_t {
  conjugate,
  equal,
  stored,  ///< Any value: only entries without a mirror image count.
};

/// For one rank's rows, which the rows of its ghosts follow.
struct AcrossRanks {
  /// Whether it holds on any rank.
  std::function<bool(bool)> any = [](bool own) { return own; };

  /// Gives the ghosts their owners' values, in a vector with one for each row.
  std::function<void(const UntypedArray&)> complete = [](const UntypedArray& /*values*/) {};
};

/// The one test of symmetry. Finds an entry that differs from its mirror image by more than
/// `tolerance`, relative both to itself and to the entries beside it once the matrix is scaled by
/// its diagonal. Passes over a NaN. Waits.
std::optional<Coordinates> find_asymmetry(const csr::Matrix& a, Mirror mirror, double tolerance,
                                          const AcrossRanks& ranks = {});

}  // namespace cusk::detail
