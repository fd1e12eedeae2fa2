#pragma once

#include "amg/level.hpp"
#include "amg/levels.hpp"
#include "amg/stage_clock.hpp"
#include "amg/transfer.hpp"

namespace cusk::detail::amg {

/// The levels in one process.
class Multigrid final : public Levels {
 public:
  /// Without vectors, it takes the constant.
  Multigrid(const Recipe& recipe, const Finest& finest, std::optional<NearNullSpace> near_null);

  const Recipe& recipe() const { return recipe_; }
  std::span<const Level> levels() const { return levels_; }

  void update(const Finest& finest, bool estimates_again) override;
  void cycle(const UntypedArray& r, const UntypedArray& z,
             const Array<double>& factors) const override {
    run_cycle(levels_, r, z, factors);
  }
  std::optional<FloatCycle> open(const Array<double>& factor) const override {
    return open_cycle(levels_, factor);
  }
  linalg::Hierarchy describe() const override;
  std::vector<std::size_t> update_blocks() const override;

 private:
  struct Descent;

  void descend(Descent& descent);
  void add_level(const Descent& descent);
  void fill_level(Descent& descent);
  bool add_transfer(Descent& descent);
  void coarsen(Descent& descent);
  Format format_for(const Descent& descent) const;

  Recipe recipe_;
  bool has_vectors_;
  std::vector<Level> levels_;
  std::vector<Transfer> transfers_;
  std::vector<linalg::Hierarchy::Level> figures_;  ///< Without their times.
  StageClock clock_;
};

}  // namespace cusk::detail::amg
