#pragma once

// Halos of nodes and of their unknowns. Each takes null for one process, and then gives nothing.

#include <optional>

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail {

inline const Halo* halo_or_null(const std::optional<Halo>& halo) { return halo ? &*halo : nullptr; }

/// From a halo whose ghosts are whole nodes of `block` unknowns, and back. Both wait.
std::optional<Halo> halo_of_nodes(const Halo* unknowns, int block);
std::optional<Halo> halo_of_unknowns(const Halo* nodes, int block);

/// `labels` numbers `count` own groups for the own items, with -1 for none. Gives the ghosts their
/// groups' local numbers, and returns the halo of the groups. Waits.
std::optional<Halo> share_groups(const Halo* items, const Array<std::int32_t>& labels,
                                 std::int64_t count);

/// The rows of `own`, with the ghosts' rows below them. Waits.
Array<double> with_ghosts(const Halo* halo, const Array<double>& own);

}  // namespace cusk::detail
