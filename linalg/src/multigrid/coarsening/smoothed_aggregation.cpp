#include "multigrid/coarsening/smoothed_aggregation.hpp"

#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/short_product.hpp>

#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/coarsening/cut_links.hpp"
#include "multigrid/coarsening/near_null.hpp"
#include "multigrid/coarsening/prolongator.hpp"

namespace cusk::detail::amg {
namespace {

// The transpose's order of entries, and P's row offsets.
std::size_t bytes_of_transpose(const csr::Traced& r) {
  return sizeof(int32_t) * (r.pattern.columns() + r.pattern.nnz());
}

class ForConstant final : public Interpolation {
 public:
  ForConstant(Prolongation how, bool is_rounded) : how_(std::move(how)), is_rounded_(is_rounded) {}

  Operators operators(const LevelMatrix& fine) override {
    const bool is_first = !r_;
    if (is_first) p_ = prolongator_pattern(fine.a, how_);
    const csr::Matrix p = prolongator(fine.a, how_, p_, {is_first, is_rounded_});
    if (!r_) r_ = csr::transposed(p);
    if (!fine.transposed) return {p, r_->with(p.data)};
    return {p, r_->with(prolongator(fine.a, how_, p, {false, is_rounded_, fine.transposed}).data)};
  }

  bool simplify() override {
    if (!std::exchange(how_.links, std::nullopt)) return false;
    r_.reset();
    return true;
  }

  bool is_rounded() const override { return is_rounded_; }

  std::size_t plan_bytes() const override {
    return bytes_of_transpose(r_.value()) + how_.aggregates.of_rows.nbytes() +
           (how_.links ? how_.links->nbytes() : 0);
  }

 private:
  Prolongation how_;
  bool is_rounded_;
  csr::Pattern p_;
  std::optional<csr::Traced> r_;
};

class ForVectors final : public Interpolation {
 public:
  ForVectors(csr::Matrix tentative, bool is_smoothed)
      : t_(std::move(tentative)), is_smoothed_(is_smoothed) {}

  Operators operators(const LevelMatrix& fine) override {
    csr::Matrix p = t_;
    if (is_smoothed_) {
      if (!a_t_) a_t_.emplace(fine.a, t_);
      p = a_t_->compute(fine.a, t_);
      smooth_tentative(p, t_, 1.5 * fine.scale / fine.radius.item(), fine.m);
    }
    if (!r_) r_ = csr::transposed(p);
    return {p, r_->with(p.data)};
  }

  bool is_orthonormal() const override { return true; }

  std::size_t plan_bytes() const override {
    return bytes_of_transpose(r_.value()) + sizeof(int32_t) * (t_.rows() + t_.nnz()) +
           sizeof(double) * t_.nnz();
  }

 private:
  csr::Matrix t_;
  bool is_smoothed_;
  std::optional<csr::ShortProduct> a_t_;
  std::optional<csr::Traced> r_;
};

Numbering numbering_after_lower_ranks(const Halo& fine, int64_t own) {
  return Numbering::without_ghosts(fine.ranks()->items_before(own), own,
                                   fine.numbering().ghosts.device());
}

// Gives the fine ghosts their aggregates, and returns the halo of the aggregates.
Halo share_aggregates(const Halo& fine, Aggregates& aggregates) {
  const Numbering own = numbering_after_lower_ranks(fine, aggregates.count);
  const UntypedArray global = own.global(aggregates.of_rows.untyped());
  fine.complete(global);
  const int64_t rows = fine.numbering().own;
  const UntypedArray of_ghosts = csr::part(global, rows, global.size() - rows);
  const Numbering coarse = Numbering::covering(own.first, own.own, {of_ghosts});
  assign(aggregates.of_rows(slice(rows, none)).untyped(), coarse.local(of_ghosts));
  aggregates.count = coarse.size();
  return {fine.ranks(), coarse};
}

class SmoothedAggregation final : public Coarsening {
 public:
  explicit SmoothedAggregation(const Recipe& recipe) : recipe_(recipe) {}

  std::optional<Transfer> coarsen(const LevelMatrix& fine, const Halo* halo) const override {
    const int64_t vectors = fine.near_null ? fine.near_null->vectors.shape(1) : 1;
    const int block = fine.near_null ? fine.near_null->block : 1;
    const csr::Matrix both_ways = symmetric_part_doubled(fine.a, fine.transposed);
    // The ghosts' empty rows keep them out of the aggregates, but P is smoothed along links to
    // them.
    const bool has_ghost_rows = halo != nullptr && block == 1;
    const csr::Matrix graph =
        has_ghost_rows ? squared_up(both_ways) : node_matrix(own_block_of(both_ways, halo), block);
    const Thresholds thresholds =
        recipe_.thresholds_for({fine.whole_entries, vectors, fine.is_finest, fine.is_decoupled});
    const Space space = space_of(halo);
    // Where the ranks' borders cut most links, poor aggregates are better than none.
    for (bool roots_cut_rows = has_ghost_rows;; roots_cut_rows = false) {
      const Links links = find_links(graph, thresholds);
      if (roots_cut_rows) root_cut_rows(find_border(fine.a, 0, fine.a.rows()), links);
      const Aggregates aggregates = aggregate(graph, links);
      if (coarsens_enough(space.whole_rows(fine.a.rows()),
                          space.allreduce(aggregates.count * vectors))) {
        return fine.near_null ? for_vectors(fine, aggregates, halo)
                              : for_constant(fine, aggregates, links, halo);
      }
      if (!roots_cut_rows) return std::nullopt;
    }
  }

 private:
  Transfer for_constant(const LevelMatrix& fine, Aggregates aggregates, const Links& links,
                        const Halo* halo) const {
    auto columns =
        halo != nullptr ? std::optional(share_aggregates(*halo, aggregates)) : std::nullopt;
    const Prolongation how{
        aggregates, recipe_.smooths_prolongators ? std::optional(links.of_entries) : std::nullopt};
    return {
        std::make_unique<ForConstant>(how, recipe_.format_for(fine.whole_entries, false).is_narrow),
        std::move(columns)};
  }

  Transfer for_vectors(const LevelMatrix& fine, const Aggregates& aggregates,
                       const Halo* halo) const {
    const NearNullSpace& given = fine.near_null.value();
    Tentative fit = fit_vectors(fine.a, aggregates, given.block, given.vectors);
    std::optional<Halo> columns;
    if (halo != nullptr) {
      Numbering numbering = numbering_after_lower_ranks(*halo, fit.t.columns());
      if (recipe_.smooths_prolongators) {
        const Fetch fetch(*halo, {fit.t, numbering}, Fetch::Columns::all);
        fit.t = fetch.extended(fit.t.data);
        numbering = fetch.columns();
      }
      columns.emplace(halo->ranks(), numbering);
    }
    return {std::make_unique<ForVectors>(fit.t, recipe_.smooths_prolongators), std::move(columns),
            NearNullSpace{fit.coarse_vectors, static_cast<int>(fit.coarse_vectors.shape(1))}};
  }

  Recipe recipe_;
};

}  // namespace

std::shared_ptr<const Coarsening> smoothed_aggregation(const Recipe& recipe) {
  return std::make_shared<SmoothedAggregation>(recipe);
}

}  // namespace cusk::detail::amg
