#pragma once

#include "amg/multigrid.hpp"
#include "halo/shipping.hpp"

namespace cusk::detail::spread {

/// A small level and all below it, on the first rank. There they cost less than their messages did.
class Gathered {
 public:
  /// Only plans the move. Waits.
  Gathered(SharedRanks ranks, const LocalRows& a, DType precision);

  /// `finest` has this rank's rows and their sizes. The first call sets up, and the others update.
  void take(const amg::Recipe& recipe, amg::Finest finest,
            std::optional<amg::NearNullSpace> near_null, bool estimates_again);

  /// This rank's parts of the level's vectors, for the pass that descends to it.
  const amg::Level& entry() const { return entry_; }

  /// A cycle from the entry's b to its x.
  void solve() const;

  const Route& route() const { return to_first_; }

  /// The same on all ranks.
  const linalg::Hierarchy& description() const { return description_; }

 private:
  void share_description();

  SharedRanks ranks_;
  Route to_first_;
  Shipment shipment_;
  amg::Level entry_;
  UntypedArray b_, x_;
  Array<double> ones_;
  std::optional<amg::Multigrid> levels_;
  linalg::Hierarchy description_;
};

/// The route on which all ranks send their items to the first. Waits.
Route route_to_first(const Communicator& ranks, int64_t own);

}  // namespace cusk::detail::spread
