#include "multigrid/spread_transfer.hpp"

#include "amg/blocks.hpp"
#include "multigrid/cut_links.hpp"

namespace cusk::detail::spread {
namespace {

using amg::Action;

// Gives the fine ghosts their aggregates, and returns the numbering that those are then in.
Numbering share_aggregates(const Halo& fine, const Numbering& own, amg::Aggregates& aggregates) {
  const UntypedArray global = own.global(aggregates.of_rows.untyped());
  fine.complete(global);
  const int64_t rows = fine.numbering().own;
  const UntypedArray of_ghosts = csr::part(global, rows, global.size() - rows);
  Numbering coarse = Numbering::covering(own.first, own.own, {of_ghosts});
  assign(aggregates.of_rows(slice(rows, none)).untyped(), coarse.local(of_ghosts));
  aggregates.count = coarse.size();
  return coarse;
}

Strip adding_up(const Halo& halo) {
  const UntypedArray& targets = halo.wanted();
  const Device device = targets.buffer.device();
  const csr::Matrix from_each{csr::Pattern{{targets.size(), halo.numbering().own},
                                           csr::counting(targets.size() + 1, csr::int32, device),
                                           targets},
                              ones<double>(targets.size(), device).untyped()};
  const csr::Matrix to_each = csr::transpose(from_each);
  return ghost_entries(to_each, find_border(to_each, 0, 0), 0);
}

}  // namespace

UntypedArray mirrored_values(const csr::Matrix& a, const Halo& halo) {
  return csr::part(amg::mirrored_values(with_ghost_rows(a, halo)), 0, a.nnz());
}

SpreadTransfer::SpreadTransfer(amg::Transfer local, Halo coarse, DType precision)
    : local_(std::move(local)),
      coarse_(std::move(coarse)),
      buffers_(coarse_.buffers(precision)),
      arrivals_(adding_up(coarse_)) {}

std::optional<SpreadTransfer> SpreadTransfer::plan(const csr::Matrix& a, const SpreadLevel& fine,
                                                   const Coarsening& how,
                                                   std::optional<amg::NearNullSpace>& near_null) {
  const SharedRanks& ranks = fine.halo.ranks();
  const Space among{ranks};
  const int64_t vectors = near_null ? near_null->vectors.shape(1) : 1;
  const bool has_nodes = near_null && near_null->block > 1;
  // The ghosts' empty rows keep them out of the aggregates, but P is smoothed along links to them.
  const csr::Matrix graph =
      has_nodes ? amg::node_matrix(own_block(how.graph, fine.border, a.rows()), near_null->block)
                : squared_up(how.graph);
  const auto pays = [&, rows = among.allreduce(a.rows())](const amg::Aggregates& found) {
    return amg::coarsens_enough(rows, among.allreduce(found.count * vectors));
  };
  amg::Links links = amg::find_links(graph, how.thresholds);
  if (!has_nodes) root_cut_rows(fine.border, links);
  amg::Aggregates aggregates = amg::aggregate(graph, links);
  // Where the ranks' borders cut most links, poor aggregates are better than none.
  if (!pays(aggregates)) {
    links = amg::find_links(graph, how.thresholds);
    aggregates = amg::aggregate(graph, links);
    if (!pays(aggregates)) return std::nullopt;
  }

  const int64_t count = aggregates.count * vectors;
  const auto own = Numbering::without_ghosts(ranks->items_before(count), count, a.device());
  const bool smooths = how.recipe.smooths_prolongators;
  if (!near_null) {
    Halo coarse(ranks, share_aggregates(fine.halo, own, aggregates));
    const amg::Prolongation by{aggregates,
                               smooths ? std::optional(links.of_entries) : std::nullopt};
    return SpreadTransfer({by, how.is_rounded}, std::move(coarse), how.recipe.precision);
  }
  const amg::Tentative fit = amg::fit_vectors(a, aggregates, near_null->block, near_null->vectors);
  near_null = {fit.coarse_vectors, static_cast<int>(vectors)};
  if (!smooths) return SpreadTransfer({fit.t, false}, {ranks, own}, how.recipe.precision);
  const Fetch fetch(fine.halo, {fit.t, own}, Fetch::Columns::all);
  const csr::Matrix t = fetch.extended(fit.t.data);
  return SpreadTransfer({t, true}, {ranks, fetch.columns()}, how.recipe.precision);
}

std::optional<LocalRows> SpreadTransfer::galerkin_product(const csr::Matrix& a, const Halo& fine,
                                                          const amg::Transfer::Operators& with) {
  if (!p_of_ghosts_) {
    p_of_ghosts_.emplace(fine, LocalRows{with.p, coarse_.numbering()}, Fetch::Columns::all);
  }
  const std::optional<csr::Matrix> product =
      local_.galerkin_product(a, {p_of_ghosts_->extended(with.p.data), with.r}, {fine.ranks()});
  if (!product) {
    p_of_ghosts_.reset();
    return std::nullopt;
  }
  if (!fold_) fold_.emplace(coarse_, LocalRows{*product, p_of_ghosts_->columns()});
  return fold_->folded(product->data);
}

amg::Sizes SpreadTransfer::coarse_sizes(const csr::Matrix& r, const amg::Sizes& fine) const {
  const UntypedArray all = amg::coarse_sizes(r, local_.has_vectors(), fine).of_rows;
  const int64_t own = coarse_.numbering().own;
  const UntypedArray arrived =
      coarse_.ranks()->exchanged(route().reversed(), csr::part(all, own, all.size() - own));
  add_product(arrivals_, arrived, all);
  return {csr::part(all, 0, own), fine.scale};
}

void SpreadTransfer::pack(const amg::Transfer::Operators& operators, bool is_first,
                          amg::Level& fine) {
  const int64_t own = coarse_.numbering().own;
  if (is_first) p_border_ = find_border(operators.p, 0, own);
  const csr::Matrix p = own_block(operators.p, p_border_, own);
  const csr::Matrix r = top_rows(operators.r, own);
  if (is_first) {
    const amg::Format format{fine.m.dtype, local_.is_rounded()};
    fine.p = amg::lay_out_weights(p, format);
    fine.r = amg::lay_out_weights(r, format);
  }
  amg::fill_weights(fine.p, p);
  amg::fill_weights(fine.r, r);
  p_ghosts_ = ghost_entries(operators.p, p_border_, own);
  const csr::Matrix for_ghosts = rows_from(operators.r, own);
  r_ghosts_ = {csr::counting(for_ghosts.rows(), csr::int32, p.device()),
               csr::Matrix{for_ghosts, copy(for_ghosts.data, p.device())}};
}

void SpreadTransfer::descend(const amg::Pass& pass) const {
  patch({Action::solve, nullptr, pass.x, &buffers_.ghosts}, r_ghosts_, *pass.x);
  coarse_.push(buffers_, [&] { amg::run_passes({&pass, 1}); });
  patch(pass, arrivals_, buffers_.wanted);
}

void SpreadTransfer::correct(const amg::Pass& pass) const {
  coarse_.pull(*pass.x, buffers_, [&] { amg::run_passes({&pass, 1}); });
  patch(pass, p_ghosts_, buffers_.ghosts);
}

}  // namespace cusk::detail::spread
