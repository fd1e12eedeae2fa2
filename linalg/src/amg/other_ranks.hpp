#pragma once

#include <memory>

#include <cusk/internal/space.hpp>

#include "amg/levels.hpp"

namespace cusk::detail::amg {

/// What set-up needs where a matrix's last columns, its ghosts, belong to other ranks. The matrices
/// that it takes have the columns of the one that it was made for.
class OtherRanks {
 public:
  virtual ~OtherRanks() = default;
  virtual const Space& space() const = 0;

  /// Their numbers among all ranks' columns.
  virtual const Array<std::int64_t>& ghosts() const = 0;

  /// A copy without the ghosts.
  virtual csr::Matrix own_block(const csr::Matrix& a) const = 0;

  // All ranks make these calls together.

  /// Fills the ghosts' places, at the end of a vector.
  virtual void complete(const Array<double>& v) const = 0;
  virtual UntypedArray mirrored_values(const csr::Matrix& a) const = 0;
  virtual std::unique_ptr<Levels> set_up(const Recipe& recipe, const Finest& finest,
                                         std::optional<NearNullSpace> near_null) const = 0;
};

/// `others` is null in one process.
inline Space space_of(const OtherRanks* others) {
  return others != nullptr ? others->space() : Space{};
}
inline csr::Matrix own_block_of(const csr::Matrix& a, const OtherRanks* others) {
  return others != nullptr ? others->own_block(a) : a;
}

}  // namespace cusk::detail::amg
