#include "multigrid/coarsening/smoothed_aggregation.hpp"

#include "base/halo/node_halo.hpp"
#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/coarsening/cut_links.hpp"
#include "multigrid/coarsening/least_energy.hpp"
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

// Where convection dominates, a smoothed P amplifies error, so P keeps the plain aggregates. R
// takes one step towards the ideal restriction: it also gathers the residuals from upstream.
class ForConvection final : public Interpolation {
 public:
  ForConvection(Prolongation upstream, bool is_rounded)
      : upstream_(std::move(upstream)), is_rounded_(is_rounded) {}

  Operators operators(const LevelMatrix& fine) override {
    if (!r_) {
      const Prolongation plain{upstream_.aggregates, std::nullopt};
      p_ = prolongator(fine.a, plain, prolongator_pattern(fine.a, plain), {true, false});
      turned_ = prolongator_pattern(fine.a, upstream_);
    }
    const csr::Matrix turned =
        prolongator(fine.a, upstream_, turned_, {!r_, is_rounded_, fine.transposed});
    if (!r_) r_ = csr::transposed(turned);
    return {p_, r_->with(turned.data)};
  }

  bool is_rounded() const override { return is_rounded_; }

  std::size_t plan_bytes() const override {
    return bytes_of_transpose(r_.value()) + (2 * sizeof(int32_t) + sizeof(double)) * p_.rows() +
           upstream_.links.value().nbytes();
  }

 private:
  Prolongation upstream_;
  bool is_rounded_;
  csr::Matrix p_;
  csr::Pattern turned_;  // R's transpose.
  std::optional<csr::Traced> r_;
};

class SmoothedAggregation final : public Coarsening {
 public:
  explicit SmoothedAggregation(const Recipe& recipe) : recipe_(recipe) {}

  std::optional<Transfer> coarsen(const LevelMatrix& fine, const Halo* halo) const override {
    const int64_t vectors = fine.near_null ? fine.near_null->vectors.shape(1) : 1;
    const int block = fine.near_null ? fine.near_null->block : 1;
    const std::optional<Halo> nodes = halo_of_nodes(halo, block);
    const csr::Matrix both_ways = symmetric_part_doubled(fine.a, fine.transposed);
    const csr::Matrix own = fine.near_null ? node_matrix(both_ways, block, halo) : both_ways;
    // The ghosts' empty rows keep them out of the aggregates, but P is smoothed along links to
    // them.
    const csr::Matrix& signed_links = block == 1 ? both_ways : own;
    const csr::Matrix graph = halo != nullptr ? squared_up(signed_links) : signed_links;
    const Thresholds thresholds =
        recipe_.thresholds_for({fine.whole_entries, vectors, fine.depth == 0, fine.is_decoupled});
    const Space space = space_of(halo);
    // Where the ranks' borders cut most links, poor aggregates are better than none.
    for (bool roots_cut_rows = halo != nullptr && block == 1;; roots_cut_rows = false) {
      const Links links = find_links(graph, thresholds);
      if (roots_cut_rows) root_cut_rows(find_border(fine.a, 0, fine.a.rows()), links);
      const Aggregates aggregates = aggregate(graph, links);
      const int64_t coarse_rows = space.allreduce(aggregates.count * vectors);
      // On one rank, the next level can follow the links that are cut here.
      const bool is_gathered_next = roots_cut_rows && coarse_rows > 0 &&
                                    coarse_rows <= recipe_.most_rows_to_gather(fine.a.device());
      if (is_gathered_next || coarsens_enough(space.whole_rows(fine.a.rows()), coarse_rows)) {
        return fine.near_null ? least_energy_transfer(fine, halo, own, halo_or_null(nodes),
                                                      aggregates, recipe_.smooths_prolongators)
                              : for_constant(fine, aggregates, links, thresholds, halo);
      }
      if (!roots_cut_rows) return std::nullopt;
    }
  }

 private:
  Transfer for_constant(const LevelMatrix& fine, Aggregates aggregates, const Links& links,
                        Thresholds thresholds, const Halo* halo) const {
    const Space space = space_of(halo);
    const bool is_short =
        fine.depth == 0 && wants_short_p(space.whole_rows(fine.a.rows()), fine.whole_entries,
                                         space.allreduce(aggregates.count));
    auto columns = share_groups(halo, aggregates.of_rows, aggregates.count);
    if (columns) aggregates.count = columns->numbering().size();
    const bool is_rounded = recipe_.format_for(fine.whole_entries).is_narrow;
    if (recipe_.kind.upstream_share > 0 && recipe_.smooths_prolongators) {
      const csr::Matrix turned{fine.a, fine.transposed.value()};
      const Links upstream = find_links(halo != nullptr ? squared_up(turned) : turned, thresholds);
      return {std::make_unique<ForConvection>(
                  Prolongation{aggregates, upstream.of_entries, recipe_.kind.upstream_share},
                  is_rounded),
              std::move(columns)};
    }
    const Prolongation how{
        .aggregates = aggregates,
        .links = recipe_.smooths_prolongators ? std::optional(links.of_entries) : std::nullopt,
        .along = is_short ? firmly_smoothing : smoothing};
    return {std::make_unique<ForConstant>(how, is_rounded), std::move(columns)};
  }

  Recipe recipe_;
};

}  // namespace

std::shared_ptr<const Coarsening> smoothed_aggregation(const Recipe& recipe) {
  return std::make_shared<SmoothedAggregation>(recipe);
}

}  // namespace cusk::detail::amg
