#include "multigrid/galerkin.hpp"

namespace cusk::detail::amg {
namespace {

// On a mesh A P has about A's entries. Where neighbours share none, as in a random graph, it has
// many more, and R A P would be nearly dense.
bool fills_in(int64_t entries_of_a, int64_t entries_of_a_p) {
  return entries_of_a_p > 3 * entries_of_a + 100'000;
}

}  // namespace

std::optional<LocalRows> GalerkinProduct::compute(const csr::Matrix& a,
                                                  Interpolation& interpolation,
                                                  const Interpolation::Operators& with, Halos halos,
                                                  bool may_draft) {
  if (halos.of_a != nullptr && !p_of_ghosts_) {
    p_of_ghosts_.emplace(*halos.of_a, LocalRows{with.p, halos.of_p->numbering()},
                         Fetch::Columns::all);
  }
  const csr::Matrix p = p_of_ghosts_ ? p_of_ghosts_->extended(with.p.data) : with.p;
  if (const auto [fine, coarse] = interpolation.blocks(); fine * coarse > 1 && !blocks_) {
    const BlockProduct a_p(blocks_of(a, fine, fine), blocks_of(p, fine, coarse));
    const BlockProduct r_a_p(blocks_of(with.r, coarse, fine), a_p.pattern());
    blocks_ = {a_p, r_a_p, scalar_pattern(r_a_p.pattern())};
  }
  if (!a_p_ && !blocks_) {
    const Space space = space_of(halos.of_a);
    const int64_t entries = space.allreduce(a_p_.emplace(a, p, may_draft).nnz());
    if (fills_in(space.allreduce(a.nnz()), entries) && interpolation.simplify()) {
      *this = {};
      return std::nullopt;
    }
  }
  const csr::Matrix product = multiply(with.r, a, p);
  if (!p_of_ghosts_) return LocalRows{product, Numbering()};
  if (!fold_) fold_.emplace(*halos.of_p, LocalRows{product, p_of_ghosts_->columns()});
  return fold_->folded(product.data);
}

csr::Matrix GalerkinProduct::multiply(const csr::Matrix& r, const csr::Matrix& a,
                                      const csr::Matrix& p) {
  if (blocks_) {
    return {blocks_->pattern, blocks_->r_a_p.compute(r.data, blocks_->a_p.compute(a.data, p.data))};
  }
  const csr::Matrix inner = a_p_.value().compute(a, p);
  if (!r_a_p_) r_a_p_.emplace(r, inner);
  return r_a_p_->compute(r, inner);
}

}  // namespace cusk::detail::amg
