// A rank's rows as the solvers see them.

#include <algorithm>
#include <atomic>
#include <tuple>

#include <cusk/internal/distributed_rows.hpp>
#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/matrix_info.hpp>

#include "base/scalars.hpp"

namespace cusk::detail {
namespace {

struct FirstEntry {
  Coordinates at{INT64_MAX, INT64_MAX};
  friend FirstEntry operator+(FirstEntry a, FirstEntry b) {
    return std::tie(b.at.row, b.at.column) < std::tie(a.at.row, a.at.column) ? b : a;
  }
};

class RowsOperator final : public SparseOperator {
 public:
  explicit RowsOperator(std::shared_ptr<const DistributedRows> rows)
      : SparseOperator({rows->layout->pattern.rows(), rows->layout->own_columns()},
                       rows->values.dtype, rows->values.buffer.device(), rows->layout->space),
        rows_(std::move(rows)) {}

  const std::shared_ptr<const DistributedRows>& rows() const { return rows_; }
  csr::Matrix entries() const override { return rows_->entries(); }
  const Halo* halo() const override { return &rows_->layout->halo; }
  bool recordable() const override { return false; }
  SharedMatrix matrix() const override { return distributed_operator(rows_); }
  std::shared_ptr<PackedMatrix> pack() const override;

  SharedMatrix with_values(const UntypedArray& values) const override {
    return distributed_operator(std::make_shared<DistributedRows>(rows_->layout, values));
  }

  SharedMatrix own_block() const override {
    return sparse_operator(detail::own_block(entries(), rows_->layout->border, shape()[1]));
  }

  // The product takes zeros for the ghosts while they travel.
  void apply(const Vector& x, const Vector& y) const override {
    const Vector longer = with_room_for_ghosts(x);
    longer(slice(x.size(), none)).fill(0);
    const Halo::Buffers buffers = halo()->buffers(dtype());
    halo()->pull(x, buffers, [&] { SparseOperator::apply(longer, y); });
    add_product(ghost_entries(entries(), rows_->layout->border, x.size()), buffers.ghosts, y);
  }

  // Whole rows at once, so that each is rounded once.
  void residual(const Vector& x, const Vector& b, const Vector& r) const override {
    const Vector longer = with_room_for_ghosts(x);
    halo()->complete(longer);
    SparseOperator::residual(longer, b, r);
  }

  SharedOperator adjoint() const override {
    const LocalRows turned =
        transposed(is_complex_type(dtype()) ? csr::conjugate(entries()) : entries(),
                   space().first_row, *halo());
    return distributed_operator(std::make_shared<DistributedRows>(
        std::make_shared<RowLayout>(space().ranks, space().first_column, turned),
        turned.entries.data));
  }

  std::optional<Coordinates> find_non_finite() const override {
    const std::optional<Coordinates> own = SparseOperator::find_non_finite();
    return first_of(own ? FirstEntry{{space().first_row + own->row, global(own->column)}}
                        : FirstEntry{});
  }

  std::optional<Coordinates> find_non_hermitian() const override {
    bool any_rank_doubts = false;
    const AcrossRanks ranks{[&](bool own) {
                              const bool holds = space().any(own);
                              any_rank_doubts = any_rank_doubts || holds;
                              return holds;
                            },
                            [this](const UntypedArray& values) { halo()->complete(values); }};
    const auto own = find_asymmetry(with_ghost_rows(entries(), *halo()), Mirror::conjugate,
                                    symmetry_tolerance_for(dtype()), ranks);
    if (!any_rank_doubts) return std::nullopt;
    return first_of(own ? FirstEntry{{global(own->row), global(own->column)}} : FirstEntry{});
  }

 private:
  Vector with_room_for_ghosts(const Vector& x) const {
    Vector longer = Vector::empty(dtype(), halo()->numbering().size(), device());
    longer(slice(x.size())).assign(x);
    return longer;
  }

  int64_t global(int64_t column) const {
    const Numbering& columns = halo()->numbering();
    return column < columns.own ? columns.first + column
                                : columns.ghosts(column - columns.own).item();
  }

  std::optional<Coordinates> first_of(FirstEntry own) const {
    const Coordinates first = space().allreduce(own).at;
    return first.row == INT64_MAX ? std::nullopt : std::optional(first);
  }

  std::shared_ptr<const DistributedRows> rows_;
};

class PackedRowsOfRank final : public PackedMatrix {
 public:
  explicit PackedRowsOfRank(const RowsOperator& a)
      : own_(a.own_block()->pack()), buffers_(a.halo()->buffers(a.dtype())) {
    follow(a.rows());
  }

  void apply(const Vector& x, const Vector& y) const override {
    rows_->layout->halo.pull(x, buffers_, [&] { own_->apply(x, y); });
    add_product(ghost_entries_, buffers_.ghosts, y);
  }

  Change refresh(const SparseOperator& a) override {
    if (a.space().ranks != rows_->layout->space.ranks) return Change::pattern;
    const auto& rows = dynamic_cast<const RowsOperator&>(a).rows();
    if (!a.space().any(rows->stamp != stamp_)) return Change::none;
    if (a.space().any(!has_pattern_of(*rows->layout))) return Change::pattern;
    own_->refresh(*a.own_block());
    follow(rows);
    return Change::values;
  }

  Slices slices() const override { return own_->slices(); }

  // A distributed matrix owns its arrays, so they can be shared.
  SharedMatrix unpacked() const override { return distributed_operator(rows_); }

 private:
  bool has_pattern_of(const RowLayout& other) const {
    const RowLayout& own = *rows_->layout;
    return own.own_columns() == other.own_columns() &&
           csr::same_pattern(own.pattern, other.pattern) &&
           !csr::find_difference(own.halo.numbering().ghosts.untyped(),
                                 other.halo.numbering().ghosts.untyped());
  }

  void follow(const std::shared_ptr<const DistributedRows>& rows) {
    rows_ = rows;
    ghost_entries_ =
        ghost_entries(rows->entries(), rows->layout->border, rows->layout->own_columns());
    stamp_ = rows->stamp;
  }

  std::shared_ptr<PackedMatrix> own_;
  Halo::Buffers buffers_;
  std::shared_ptr<const DistributedRows> rows_;
  OffDiagonalBlock ghost_entries_;
  std::uint64_t stamp_ = 0;
};

std::shared_ptr<PackedMatrix> RowsOperator::pack() const {
  return std::make_shared<PackedRowsOfRank>(*this);
}

}  // namespace

RowLayout::RowLayout(const SharedRanks& ranks, int64_t first_row, const LocalRows& rows)
    : space{ranks, {}, first_row, rows.columns.first},
      pattern(rows.entries),
      halo(ranks, rows.columns),
      border(find_border(pattern, 0, own_columns())),
      whole_nnz(space.allreduce(pattern.nnz())) {
  space.whole = {space.allreduce(pattern.rows()), halo.space().whole[1]};
}

std::uint64_t DistributedRows::new_stamp() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

SharedMatrix distributed_operator(std::shared_ptr<const DistributedRows> rows) {
  return std::make_shared<RowsOperator>(std::move(rows));
}

}  // namespace cusk::detail
