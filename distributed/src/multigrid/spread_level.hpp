#pragma once

#include "amg/level.hpp"
#include "halo/halo.hpp"
#include "multigrid/patch.hpp"

namespace cusk::detail::spread {

/// A rank's part of a level. `own` has the entries in its own columns, in the layouts of one
/// process.
struct SpreadLevel {
  amg::Level own;
  Halo halo;
  Halo::Buffers buffers;
  Border border;
  Strip ghost_entries{};

  /// A relaxation or a residual, with the whole of A.
  void run(const amg::Pass& pass) const {
    halo.pull(*pass.x, buffers, [&] { amg::run_passes({&pass, 1}); });
    patch(pass, ghost_entries, buffers.ghosts);
  }
};

}  // namespace cusk::detail::spread
