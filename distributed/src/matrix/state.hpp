#pragma once

#include <memory>

#include <cusk/distributed/matrix.hpp>

#include "halo/border.hpp"
#include "halo/halo.hpp"

namespace cusk::detail::spread {

/// All of a rank's part that does not depend on the values.
struct Layout {
  /// The ranks' rows and own columns follow one another from zero. Waits.
  Layout(const SharedRanks& ranks, std::int64_t first_row, const LocalRows& rows);

  Space space;
  csr::Pattern pattern;
  Halo halo;
  Border border;
  int64_t whole_nnz;

  int64_t own_columns() const { return halo.numbering().own; }

  /// On this rank. Waits.
  bool is_like(const Layout& other) const;
};

struct MatrixState {
  std::shared_ptr<const Layout> layout;
  UntypedArray values;

  /// As it lay in the user's order, if a user gave it.
  Border given_border{};

  /// New values get a new one.
  std::uint64_t stamp = new_stamp();

  static std::uint64_t new_stamp();
  csr::Matrix entries() const { return {layout->pattern, values}; }
};

/// A copy with global columns, as 64-bit indices.
csr::Matrix in_global_order(const MatrixState& state);

template <class T>
std::shared_ptr<const Operator<T>> spread_operator(std::shared_ptr<const MatrixState> state);

/// Throws ValueError on all ranks unless their ranges follow one another from zero. Returns where
/// this rank's starts, which one without any may have left open.
int64_t require_tiling(const Communicator& ranks, distributed::Range own, std::string_view what);

/// Throws on all ranks unless they work in the same type, and on the same kind of device.
void require_alike(const Communicator& ranks, const UntypedArray& own);

}  // namespace cusk::detail::spread
