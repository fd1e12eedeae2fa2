#include <numeric>

#include <fmt/core.h>

#include <cusk/internal/halo/border.hpp>
#include <cusk/internal/halo/shipping.hpp>

namespace cusk::detail {
namespace {

// The entries in each leg's rows.
std::vector<int64_t> entries_by_leg(const Route& of_rows, int64_t Route::Leg::*side,
                                    const UntypedArray& indptr) {
  std::vector<int64_t> bounds{0};
  for (const Route::Leg& leg : of_rows.legs) bounds.push_back(bounds.back() + leg.*side);
  const auto offsets = empty<int64_t>(bounds.size(), indptr.buffer.device());
  take(offsets.untyped(), indptr, asarray(bounds, offsets.device()).untyped());
  std::vector<int64_t> counts = offsets.to_vector();
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  counts.erase(counts.begin());
  return counts;
}

}  // namespace

Shipment::Shipment(SharedRanks ranks, const Route& of_rows, const csr::Pattern& rows,
                   const Numbering& columns)
    : ranks_(std::move(ranks)), of_entries_(of_rows) {
  const UntypedArray offsets = csr::new_counts(of_rows.items_in(), rows.device());
  ranks_->exchange(of_rows, row_lengths(rows), csr::part(offsets, 0, of_rows.items_in()), nullptr);
  const int64_t arriving = csr::scan(offsets);
  const std::vector<int64_t> out = entries_by_leg(of_rows, &Route::Leg::out, rows.indptr);
  const std::vector<int64_t> in = entries_by_leg(of_rows, &Route::Leg::in, offsets);
  for (std::size_t i = 0; i < out.size(); ++i) {
    of_entries_.legs[i] = {of_rows.legs[i].rank, out[i], in[i]};
  }
  rows_ = csr::labels_of(offsets, arriving);
  columns_ = ranks_->exchanged(of_entries_, columns.global(rows.indices));
}

void Shipment::place(int64_t rows, const UntypedArray& targets, const Numbering& columns) {
  const UntypedArray arrived = std::exchange(rows_, {});
  plan_ = csr::plan_pairs({rows, columns.size()},
                          targets.shape.empty() ? arrived : taken(targets, arrived),
                          columns.local(std::exchange(columns_, {})), csr::int32);
}

void Shipment::deliver(const UntypedArray& values, const UntypedArray& target) const {
  csr::assemble(*plan_, ranks_->exchanged(of_entries_, values), {pattern(), target}, false);
}

Fetch::Fetch(const Halo& rows, const LocalRows& a, Columns columns)
    : Fetch(rows, a, columns, csr::chosen_rows(a.entries, rows.wanted())) {}

Fetch::Fetch(const Halo& rows, const LocalRows& a, Columns columns, const csr::Traced& wanted)
    : wanted_(wanted.source),
      shipment_(rows.ranks(), rows.route(), wanted.pattern, a.columns),
      columns_(columns == Columns::known ? a.columns
                                         : Numbering::covering(a.columns.first, a.columns.own,
                                                               {a.columns.ghosts.untyped(),
                                                                shipment_.global_columns()})) {
  const csr::Matrix& top = a.entries;
  shipment_.place(rows.route().items_in(), {}, columns_);
  const csr::Pattern& bottom = shipment_.pattern();
  const int64_t nnz = top.nnz() + bottom.nnz();
  if (nnz > INT32_MAX) {
    throw OverflowError(fmt::format(
        "a rank can hold {} entries with its neighbours' rows, but would hold {}", INT32_MAX, nnz));
  }
  pattern_ = {{top.rows() + bottom.rows(), columns_.size()},
              allocate(csr::int32, top.rows() + bottom.rows() + 1, top.device()),
              allocate(csr::int32, nnz, top.device())};
  assign(csr::part(pattern_.indptr, 0, top.rows() + 1), top.indptr);
  csr::copy_indices(csr::part(pattern_.indptr, top.rows(), bottom.rows() + 1), bottom.indptr, {},
                    top.nnz());
  a.columns.translate(top.indices, columns_, csr::part(pattern_.indices, 0, top.nnz()));
  assign(csr::part(pattern_.indices, top.nnz(), bottom.nnz()), bottom.indices);
}

csr::Matrix Fetch::extended(const UntypedArray& values) const {
  csr::Matrix both{pattern_, allocate(values.dtype, pattern_.nnz(), pattern_.device())};
  shipment_.deliver(taken(values, wanted_),
                    csr::part(both.data, values.size(), both.nnz() - values.size()));
  assign(csr::part(both.data, 0, values.size()), values);
  return both;
}

Fold::Fold(const Halo& rows, const LocalRows& a)
    : own_entries_(csr::element(a.entries.indptr, rows.numbering().own)),
      shipment_(rows.ranks(), rows.route().reversed(), rows_from(a.entries, rows.numbering().own),
                a.columns) {
  const csr::Matrix own = top_rows(a.entries, rows.numbering().own);
  const UntypedArray used = taken(own.indices, find_border(own, 0, a.columns.own).positions);
  columns_ = Numbering::covering(a.columns.first, a.columns.own,
                                 {a.columns.global(used), shipment_.global_columns()});
  shipment_.place(own.rows(), rows.wanted(), columns_);
  const csr::Pattern renumbered{
      {own.rows(), columns_.size()}, own.indptr, allocate(csr::int32, own.nnz(), own.device())};
  a.columns.translate(own.indices, columns_, renumbered.indices);
  sum_ = csr::unite(renumbered, shipment_.pattern());
}

LocalRows Fold::folded(const UntypedArray& values) const {
  const UntypedArray arrived =
      allocate(values.dtype, shipment_.pattern().nnz(), values.buffer.device());
  shipment_.deliver(csr::part(values, own_entries_, values.size() - own_entries_), arrived);
  return {csr::combined(csr::Op::add, sum_.pattern, {values, sum_.in_a}, {arrived, sum_.in_b}),
          columns_};
}

LocalRows transposed(const csr::Matrix& a, int64_t first_row, const Halo& columns) {
  const LocalRows turned{csr::transpose(a),
                         Numbering::without_ghosts(first_row, a.rows(), a.device())};
  return Fold(columns, turned).folded(turned.entries.data);
}

}  // namespace cusk::detail
