#pragma once

#include "multigrid/levels.hpp"

namespace cusk::detail::amg {

/// A small level and all below it, on the first rank. There they cost less than their messages did.
class Gathered {
 public:
  /// Only plans the move. Waits.
  Gathered(SharedRanks ranks, const LocalRows& a, const Recipe& recipe,
           std::shared_ptr<const Coarsening> coarsening);

  /// `finest` has this rank's rows and their sizes. The first call sets up, and the others update.
  void set_up(Finest finest, std::optional<NearNullSpace> near_null, bool estimates_again);

  /// A cycle, from this rank's part of b to its part of x.
  void solve(const UntypedArray& b, const UntypedArray& x) const;

  const Route& route() const { return to_first_; }

  /// The same on all ranks.
  const linalg::Hierarchy& description() const { return description_; }

 private:
  void share_description();

  SharedRanks ranks_;
  Recipe recipe_;
  std::shared_ptr<const Coarsening> coarsening_;
  Route to_first_;
  Shipment shipment_;
  UntypedArray b_, x_;
  Array<double> ones_;
  std::optional<Levels> levels_;
  linalg::Hierarchy description_;
};

}  // namespace cusk::detail::amg
