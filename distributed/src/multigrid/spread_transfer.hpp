#pragma once

#include <optional>

#include "amg/levels.hpp"
#include "amg/transfer.hpp"
#include "halo/shipping.hpp"
#include "multigrid/spread_level.hpp"

namespace cusk::detail::spread {

/// As amg::mirrored_values. Waits.
UntypedArray mirrored_values(const csr::Matrix& a, const Halo& halo);

/// P and R between two levels, and R A P. A rank has P's rows for its fine rows. They reach into
/// its neighbours' aggregates, so what R and R A P give there is sent to those ranks and added.
class SpreadTransfer {
 public:
  struct Coarsening {
    const amg::Recipe& recipe;
    csr::Matrix graph;  ///< A, or A plus its transpose.
    amg::Thresholds thresholds;
    bool is_rounded;
  };

  /// Aggregates within each rank, and turns `near_null` into the coarse level's. Nothing if that
  /// level would not pay. Waits.
  static std::optional<SpreadTransfer> plan(const csr::Matrix& a, const SpreadLevel& fine,
                                            const Coarsening& how,
                                            std::optional<amg::NearNullSpace>& near_null);

  amg::Transfer::Operators operators(const amg::Transfer::Operands& given) {
    return local_.operators(given);
  }

  /// As amg::Transfer's.
  std::optional<LocalRows> galerkin_product(const csr::Matrix& a, const Halo& fine,
                                            const amg::Transfer::Operators& with);

  amg::Sizes coarse_sizes(const csr::Matrix& r, const amg::Sizes& fine) const;

  /// Keeps them for the cycle, with the own columns in `fine`.
  void pack(const amg::Transfer::Operators& operators, bool is_first, amg::Level& fine);

  /// A pass with R, and one with P.
  void descend(const amg::Pass& pass) const;
  void correct(const amg::Pass& pass) const;

  const Route& route() const { return coarse_.route(); }
  std::size_t plan_bytes() const { return local_.plan_bytes(); }

 private:
  SpreadTransfer(amg::Transfer local, Halo coarse, DType precision);

  amg::Transfer local_;
  Halo coarse_;  // Of P's columns.
  Halo::Buffers buffers_;
  Strip arrivals_;  // Adds what the neighbours send for each own coarse row.
  std::optional<Fetch> p_of_ghosts_;
  std::optional<Fold> fold_;
  Border p_border_{};
  Strip p_ghosts_{}, r_ghosts_{};
};

}  // namespace cusk::detail::spread
