#pragma once

// The cells of a fully implicit reservoir: a few unknowns each, of which one is the pressure.

#include <optional>

#include <cusk/internal/matrix_info.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {

inline constexpr int most_unknowns_of_cell = 6;

/// This rank's cells, as a kernel sees them. The equations are numbered like the unknowns.
struct CellView {
  int block;
  std::int32_t count;
  std::int32_t cell_step, kind_step;
  const std::int32_t *kinds, *table;  ///< In place of the steps, from the hint `fields`.

  CUSK_HOST_DEVICE std::int32_t unknown(std::int64_t cell, int kind) const {
    const auto place = static_cast<std::int32_t>(cell * cell_step) + kind * kind_step;
    return table != nullptr ? table[place] : place;
  }
  CUSK_HOST_DEVICE int kind_of(std::int32_t i) const {
    return kinds != nullptr ? kinds[i] : i / kind_step % block;
  }
};

struct Cells {
  CellView view;
  int pressure = 0;  ///< Its kind.
  std::optional<Array<std::int32_t>> kinds{}, table{};
};

/// Tries the cells that `fields` or `block_size` state, or else each size, numbered by cell or by
/// kind. The pressure is the kind that drives a diffusion's fluxes, which no choice of units hides.
/// Unless A is `stated` to be a reservoir, it must look like one. Waits.
std::optional<Cells> find_cells(const MatrixInfo& a, const linalg::SolverOptions& options,
                                bool is_stated);

}  // namespace cusk::detail
