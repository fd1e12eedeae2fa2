#pragma once

#include <cstdint>
#include <optional>

#include <cusk/internal/surveys.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

/// Entries of the diagonal's own sign cancel the weaker ones against it, as across the anisotropy
/// of bilinear elements. So a link must also exceed this share of the row's largest, or half of
/// m_i.
inline constexpr double share_of_push = 0.6;

// What an entry is, as bits.
inline constexpr std::uint8_t pulling =
    1;  ///< Against its diagonal's sign, to a row that takes part.
inline constexpr std::uint8_t strong = 2;            ///< Aggregates grow along these.
inline constexpr std::uint8_t smoothing = 4;         ///< The prolongator is smoothed along these.
inline constexpr std::uint8_t firmly_smoothing = 8;  ///< They also pass twice the filter.

enum class Role : std::uint8_t { left_out, weakly_linked, strongly_linked };

struct Thresholds {
  double strength;
  double filter;  ///< The prolongator is smoothed along entries of at least this share of m_i.
};

struct Links {
  Array<std::uint8_t> of_entries;
  Array<std::uint8_t> roles;
};

/// With m_i the largest -a_ij of row i, j is strong for i where -a_ij >= strength sqrt(m_i m_j).
/// Signs are flipped in a row with a negative diagonal.
Links find_links(const csr::Matrix& a, Thresholds thresholds);

/// A plus its transpose, or without `transposed` just A, which is then symmetric.
csr::Matrix symmetric_part_doubled(const csr::Matrix& a,
                                   const std::optional<UntypedArray>& transposed);

}  // namespace cusk::detail::amg
