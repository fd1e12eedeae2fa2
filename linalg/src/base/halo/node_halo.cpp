#include "base/halo/node_halo.hpp"

namespace cusk::detail {

std::optional<Halo> halo_of_nodes(const Halo* unknowns, int block) {
  if (unknowns == nullptr) return std::nullopt;
  if (block == 1) return *unknowns;
  const Numbering& fine = unknowns->numbering();
  std::vector<int64_t> ghosts;
  for (const int64_t ghost : fine.ghosts.to_vector()) {
    if (ghost % block == 0) ghosts.push_back(ghost / block);
  }
  return Halo(unknowns->ranks(),
              {fine.first / block, fine.own / block, asarray(ghosts, fine.ghosts.device())});
}

std::optional<Halo> halo_of_unknowns(const Halo* nodes, int block) {
  if (nodes == nullptr) return std::nullopt;
  if (block == 1) return *nodes;
  const Numbering& coarse = nodes->numbering();
  std::vector<int64_t> ghosts;
  for (const int64_t ghost : coarse.ghosts.to_vector()) {
    for (int kind = 0; kind < block; ++kind) ghosts.push_back(ghost * block + kind);
  }
  return Halo(nodes->ranks(),
              {coarse.first * block, coarse.own * block, asarray(ghosts, coarse.ghosts.device())});
}

std::optional<Halo> share_groups(const Halo* items, const Array<int32_t>& labels, int64_t count) {
  if (items == nullptr) return std::nullopt;
  const auto own =
      Numbering::without_ghosts(items->ranks()->items_before(count), count, labels.device());
  const int64_t rows = items->numbering().own;
  labels(slice(rows, none)).assign(-1);
  const UntypedArray global = own.global(labels.untyped());
  items->complete(global);
  const UntypedArray of_ghosts = csr::part(global, rows, global.size() - rows);
  const Numbering groups = Numbering::covering(own.first, own.own, {of_ghosts});
  assign(labels(slice(rows, none)).untyped(), groups.local(of_ghosts));
  return Halo(items->ranks(), groups);
}

Array<double> with_ghosts(const Halo* halo, const Array<double>& own) {
  if (halo == nullptr) return own;
  const auto columns = empty<double>({own.shape(1), halo->numbering().size()}, own.device());
  columns.transpose()(slice(own.shape(0))).assign(own);
  for (int64_t column = 0; column < own.shape(1); ++column) {
    halo->complete(columns(column).untyped());
  }
  return columns.transpose().copy();
}

}  // namespace cusk::detail
