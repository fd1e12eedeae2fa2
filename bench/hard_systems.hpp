#pragma once

// Elliptic systems outside the gallery, to show whether the defaults hold up.

#include <functional>
#include <string>
#include <vector>

#include <cusk/sparse.hpp>

namespace bench {

struct HardSystem {
  std::string name;
  std::function<cusk::sparse::Csr<double>()> make;
};

std::vector<HardSystem> hard_systems();

cusk::sparse::Csr<double> renumbered(const cusk::sparse::Csr<double>& a);

/// The coordinates of an n^3 grid, with the last axis fastest.
cusk::Array<double> grid_points(std::int64_t n);

}  // namespace bench
