#include "multigrid/other_ranks.hpp"

#include "multigrid/spread_multigrid.hpp"

namespace cusk::detail::spread {
namespace {

class RanksOfLayout final : public amg::OtherRanks {
 public:
  explicit RanksOfLayout(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  const Space& space() const override { return layout_->space; }
  const Array<int64_t>& ghosts() const override { return layout_->halo.numbering().ghosts; }

  csr::Matrix own_block(const csr::Matrix& a) const override {
    return spread::own_block(a, find_border(a, 0, a.rows()), a.rows());
  }

  void complete(const Array<double>& v) const override { layout_->halo.complete(v.untyped()); }

  UntypedArray mirrored_values(const csr::Matrix& a) const override {
    return spread::mirrored_values(a, layout_->halo);
  }

  std::unique_ptr<amg::Levels> set_up(const amg::Recipe& recipe, const amg::Finest& finest,
                                      std::optional<amg::NearNullSpace> near_null) const override {
    return std::make_unique<SpreadMultigrid>(recipe, finest, layout_->halo, std::move(near_null));
  }

 private:
  std::shared_ptr<const Layout> layout_;
};

}  // namespace

std::shared_ptr<const amg::OtherRanks> other_ranks_of(std::shared_ptr<const Layout> layout) {
  return std::make_shared<RanksOfLayout>(std::move(layout));
}

}  // namespace cusk::detail::spread
