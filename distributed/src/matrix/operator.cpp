// A rank's rows as the solvers see them.

#include <algorithm>
#include <tuple>

#include <cusk/internal/products.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "halo/shipping.hpp"
#include "matrix/state.hpp"
#include "multigrid/other_ranks.hpp"
#include "operator/spread_operator.hpp"

namespace cusk::detail::spread {
namespace {

struct FirstEntry {
  Coordinates at{INT64_MAX, INT64_MAX};
  friend FirstEntry operator+(FirstEntry a, FirstEntry b) {
    return std::tie(b.at.row, b.at.column) < std::tie(a.at.row, a.at.column) ? b : a;
  }
};

template <class T>
class RowsOperator final : public SpreadOperator<T> {
 public:
  explicit RowsOperator(std::shared_ptr<const MatrixState> state)
      : SpreadOperator<T>({state->layout->pattern.rows(), state->layout->own_columns()},
                          state->values.buffer.device(), state->layout->space),
        state_(std::move(state)) {}

  const MatrixState& state() const { return *state_; }

  // The product takes zeros for the ghosts while they travel.
  void apply(const Array<const T>& x, const Array<T>& y) const override {
    const Array<T> longer = with_room_for_ghosts(x);
    longer(slice(x.size(), none)) = T(0);
    const Halo::Buffers buffers = halo().buffers(dtype_of<T>());
    halo().pull(x.untyped(), buffers, [&] { multiply<T>(rows(), longer, y); });
    add_product(ghost_entries(entries(), layout().border, x.size()), buffers.ghosts, y.untyped());
  }

  // Whole rows at once, so that each is rounded once.
  void residual(const Array<const T>& x, const Array<const T>& b,
                const Array<T>& r) const override {
    const Array<T> longer = with_room_for_ghosts(x);
    halo().complete(longer.untyped());
    detail::residual<T>(rows(), longer, b, r);
  }

  bool recordable() const override { return false; }

  std::shared_ptr<const Operator<T>> adjoint() const override {
    const Space& space = this->space();
    const LocalRows turned =
        transposed(is_complex<T> ? csr::conjugate(entries()) : entries(), space.first_row, halo());
    return spread_operator<T>(std::make_shared<MatrixState>(
        MatrixState{std::make_shared<Layout>(halo().ranks(), space.first_column, turned),
                    turned.entries.data}));
  }

  std::shared_ptr<const SparseOperator<T>> matrix() const override {
    return std::make_shared<RowsOperator>(state_);
  }

  csr::Matrix entries() const override { return state_->entries(); }

  std::optional<Coordinates> find_non_finite() const override {
    const std::optional<Coordinates> own = find_non_finite_entry(rows());
    return first_of(own ? FirstEntry{{this->space().first_row + own->row, global(own->column)}}
                        : FirstEntry{});
  }

  std::optional<Coordinates> find_non_hermitian() const override {
    bool any_rank_doubts = false;
    const AcrossRanks ranks{[&](bool own) {
                              const bool holds = this->space().any(own);
                              any_rank_doubts = any_rank_doubts || holds;
                              return holds;
                            },
                            [this](const UntypedArray& values) { halo().complete(values); }};
    const auto own = find_asymmetry(with_ghost_rows(entries(), halo()), Mirror::conjugate,
                                    symmetry_tolerance<T>(), ranks);
    if (!any_rank_doubts) return std::nullopt;
    return first_of(own ? FirstEntry{{global(own->row), global(own->column)}} : FirstEntry{});
  }

  std::shared_ptr<const SparseOperator<T>> own_block() const override {
    return sparse_operator<T>(spread::own_block(entries(), layout().border, this->shape()[1]));
  }

  std::shared_ptr<SpreadSnapshot<T>> snapshot() const override;

  std::shared_ptr<const amg::OtherRanks> other_ranks() const override {
    return other_ranks_of(state_->layout);
  }

 private:
  const Layout& layout() const { return *state_->layout; }
  const Halo& halo() const { return layout().halo; }
  sparse::Csr<T> rows() const { return sparse::Csr<T>(entries()); }

  Array<T> with_room_for_ghosts(const Array<const T>& x) const {
    auto longer = empty<T>(halo().numbering().size(), x.device());
    longer(slice(x.size())) = x;
    return longer;
  }

  int64_t global(int64_t column) const {
    const Numbering& columns = halo().numbering();
    return column < columns.own ? columns.first + column
                                : columns.ghosts(column - columns.own).item();
  }

  std::optional<Coordinates> first_of(FirstEntry own) const {
    const Coordinates first = this->space().allreduce(own).at;
    return first.row == INT64_MAX ? std::nullopt : std::optional(first);
  }

  std::shared_ptr<const MatrixState> state_;
};

template <class T>
class Snapshot final : public SpreadSnapshot<T> {
 public:
  explicit Snapshot(const RowsOperator<T>& a)
      : own_(a.pack()), buffers_(a.state().layout->halo.buffers(dtype_of<T>())) {
    follow(a.state());
  }

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    layout_->halo.pull(x.untyped(), buffers_, [&] { multiply(own_, x, y); });
    add_product(ghost_entries_, buffers_.ghosts, y.untyped());
  }

  Change refresh(const SpreadOperator<T>& a) override {
    const MatrixState& state = dynamic_cast<const RowsOperator<T>&>(a).state();
    const Space& space = a.space();
    if (!space.any(state.stamp != stamp_)) return Change::none;
    if (space.any(!layout_->is_like(*state.layout))) return Change::pattern;
    a.refresh(own_);
    follow(state);
    return Change::values;
  }

  const sparse::Packed<T>& own_block() const override { return own_; }

 private:
  void follow(const MatrixState& state) {
    layout_ = state.layout;
    ghost_entries_ = ghost_entries(state.entries(), layout_->border, layout_->own_columns());
    stamp_ = state.stamp;
  }

  sparse::Packed<T> own_;
  Halo::Buffers buffers_;
  std::shared_ptr<const Layout> layout_;
  Strip ghost_entries_;
  std::uint64_t stamp_ = 0;
};

template <class T>
std::shared_ptr<SpreadSnapshot<T>> RowsOperator<T>::snapshot() const {
  return std::make_shared<Snapshot<T>>(*this);
}

}  // namespace

template <class T>
std::shared_ptr<const Operator<T>> spread_operator(std::shared_ptr<const MatrixState> state) {
  return std::make_shared<RowsOperator<T>>(std::move(state));
}

#define CUSK_INSTANTIATE(T) \
  template std::shared_ptr<const Operator<T>> spread_operator(std::shared_ptr<const MatrixState>);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::spread
