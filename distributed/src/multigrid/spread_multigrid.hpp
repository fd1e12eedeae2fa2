#pragma once

#include <vector>

#include "amg/stage_clock.hpp"
#include "multigrid/gathered.hpp"
#include "multigrid/spread_transfer.hpp"

namespace cusk::detail::spread {

/// amg::Multigrid's walk down the levels, where each rank has some of their rows. The finest level
/// is never gathered.
class SpreadMultigrid final : public amg::Levels {
 public:
  SpreadMultigrid(const amg::Recipe& recipe, const amg::Finest& finest, const Halo& halo,
                  std::optional<amg::NearNullSpace> near_null);

  void update(const amg::Finest& finest, bool estimates_again) override;
  void cycle(const UntypedArray& r, const UntypedArray& z,
             const Array<double>& factors) const override;
  linalg::Hierarchy describe() const override;

 private:
  struct Descent;

  void descend(Descent& descent);
  void fill_level(Descent& descent);
  bool coarsen(Descent& descent);
  void gather(Descent& descent);
  void count_traffic();

  /// Where the last relaxation writes, and with which factor.
  struct Result {
    const UntypedArray* z = nullptr;
    const double* factor = nullptr;
  };

  /// From the level's first relaxation on. Returns where it leaves the solution.
  const UntypedArray* cycle_from(std::size_t depth, Result result) const;

  amg::Recipe recipe_;
  Halo finest_halo_;
  Space among_;
  std::vector<SpreadLevel> levels_;
  std::vector<SpreadTransfer> transfers_;
  std::optional<Gathered> gathered_;
  std::vector<linalg::Hierarchy::Level> figures_;  ///< Without their times.
  amg::StageClock clock_;
};

}  // namespace cusk::detail::spread
