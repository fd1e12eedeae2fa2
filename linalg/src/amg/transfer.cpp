#include "amg/transfer.hpp"

#include <cusk/internal/csr_patterns.hpp>

#include "amg/recipe.hpp"

namespace cusk::detail::amg {
namespace {

std::size_t bytes_of(const csr::Pattern& a) { return sizeof(int32_t) * (a.rows() + a.nnz()); }

}  // namespace

Transfer::Transfer(csr::Matrix tentative, bool is_smoothed)
    : tentative_(std::move(tentative)), smooths_tentative_(is_smoothed) {}

csr::Matrix Transfer::fitted_prolongator(const Operands& given) {
  const csr::Matrix& t = tentative_.value();
  if (!smooths_tentative_) return t;
  if (!a_t_) a_t_.emplace(given.a, t);
  csr::Matrix p = a_t_->compute(given.a, t);
  smooth_tentative(p, t, 1.5 * given.scale / given.radius.item(), given.m);
  return p;
}

Transfer::Operators Transfer::operators(const Operands& given) {
  const bool is_first = !r_;
  if (how_ && is_first) p_ = prolongator_pattern(given.a, *how_);
  const csr::Matrix p = how_ ? prolongator(given.a, *how_, p_.value(), {is_first, is_rounded_})
                             : fitted_prolongator(given);
  if (!r_) r_ = csr::transposed(p);
  if (!how_ || !given.mirrored) return {p, r_->with(p.data)};
  return {p, r_->with(prolongator(given.a, *how_, p, {false, is_rounded_, given.mirrored}).data)};
}

std::optional<csr::Matrix> Transfer::galerkin_product(const csr::Matrix& a, const Operators& with,
                                                      const Space& space) {
  if (!a_p_) {
    const int64_t entries = space.allreduce(a_p_.emplace(a, with.p).nnz());
    if (fills_in(space.allreduce(a.nnz()), entries) && how_ && how_->links) {
      *this = Transfer({how_->aggregates, std::nullopt}, is_rounded_);
      return std::nullopt;
    }
  }
  const csr::Matrix inner = a_p_->compute(a, with.p);
  if (!r_a_p_) r_a_p_.emplace(with.r, inner);
  return r_a_p_->compute(with.r, inner);
}

std::size_t Transfer::plan_bytes() const {
  const csr::Pattern& r = r_.value().pattern;
  std::size_t bytes = sizeof(int32_t) * (r.columns() + a_p_.value().nnz() + r.nnz());
  if (tentative_) bytes += bytes_of(*tentative_) + sizeof(double) * tentative_->nnz();
  if (how_) bytes += how_->aggregates.of_rows.nbytes() + (how_->links ? how_->links->nbytes() : 0);
  return bytes;
}

}  // namespace cusk::detail::amg
