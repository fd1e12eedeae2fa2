#include "operator/matrix_plans.hpp"

#include "base/halo/node_halo.hpp"
#include "operator/graph.hpp"

namespace cusk::detail {
namespace {

struct NumberMember {
  const int32_t* members;
  int32_t* numbers;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    numbers[members[k]] = static_cast<int32_t>(k);
  }
};

struct KeptEntries {
  CsrGraph a;
  const int32_t *rows, *numbers;  // Null for all rows, and for all columns.

  // Calls `keep(place in the new row, old position, new column)`, and returns the row's length.
  template <class Keep>
  CUSK_HOST_DEVICE Position each(int64_t i, const Lanes& lanes, const Keep& keep) const {
    const int64_t row = rows != nullptr ? rows[i] : i;
    const Position last = a.indptr[row + 1];
    Position length = 0;
    for (Position k = a.indptr[row] + lanes.lane; in_any_lane(k < last); k += lanes.count) {
      int32_t column = k < last ? a.indices[k] : -1;
      if (column >= 0 && numbers != nullptr) column = numbers[column];
      const Lanes::Tally kept = lanes.tally(column >= 0);
      if (column >= 0 && !lanes.is_spare) keep(length + kept.before, k, column);
      length += kept.total;
    }
    return length;
  }
};

struct CountKept {
  KeptEntries entries;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position length = entries.each(i, lanes, [](Position, Position, int32_t) {});
    if (lanes.leads()) counts[i] = length;
  }
};

template <class K>
struct CopyKept {
  KeptEntries entries;
  const K* from;
  const Position* indptr;
  int32_t* indices;  // Null once they are known.
  K* to;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position first = indptr[i];
    entries.each(i, lanes, [&](Position place, Position k, int32_t column) {
      to[first + place] = from[k];
      if (indices != nullptr) indices[first + place] = column;
    });
  }
};

struct InterleaveRow {
  CsrGraph a;
  Position count, part;
  bool along_rows, along_columns;
  Scalars from, to;
  Position* indptr;  // Null once the pattern is known.
  int32_t* indices;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    if (lanes.is_spare) return;
    const Position first = a.indptr[i];
    const Position length = a.indptr[i + 1] - first;
    const auto place_of = [&](Position k, Position c) {
      return along_rows ? count * first + c * length + (k - first) : count * k + c;
    };
    a.each(i, lanes, [&](Position k, int32_t j) {
      to.set(place_of(k, part), from[k]);
      for (Position c = 0; c < count && indptr != nullptr; ++c) {
        indices[place_of(k, c)] = along_columns ? static_cast<int32_t>(count * j + c) : j;
      }
    });
    for (Position c = 0; c < count && indptr != nullptr && lanes.leads(); ++c) {
      indptr[along_rows ? count * i + c + 1 : i + 1] = count * first + (c + 1) * length;
    }
  }
};

}  // namespace

MatrixLayout::MatrixLayout(const csr::Pattern& pattern, const SharedRanks& ranks,
                           const Numbering& columns) {
  const UntypedArray global = columns.global(pattern.indices);
  const Numbering used = Numbering::covering(columns.first, columns.own, {global});
  pattern_ = {{pattern.rows(), used.size()}, pattern.indptr, used.local(global)};
  across_ranks_ =
      std::make_shared<RowLayout>(ranks, ranks->items_before(pattern.rows()),
                                  LocalRows{csr::Matrix{pattern_, UntypedArray()}, used});
}

MatrixLayout MatrixLayout::of(const csr::Pattern& pattern, const Halo* columns) {
  return columns != nullptr ? MatrixLayout(pattern, columns->ranks(), columns->numbering())
                            : MatrixLayout(pattern);
}

SharedMatrix MatrixLayout::with(const UntypedArray& values) const {
  return across_ranks_
             ? distributed_operator(std::make_shared<DistributedRows>(across_ranks_, values))
             : sparse_operator({pattern_, values});
}

SharedMatrix Submatrix::of(const SparseOperator& a, int64_t longest_row) {
  const csr::Matrix all = a.entries();
  const Device device = all.device();
  const bool is_first = !layout_;
  std::optional<Halo> halo;
  if (is_first && columns_) {
    numbers_ = full<int32_t>(all.columns(), -1, device);
    for_each(device, columns_->size(),
             NumberMember{csr::values_in<int32_t>(*columns_), pointer(*numbers_)});
    halo = share_groups(a.halo(), *numbers_, columns_->size());
  }
  const KeptEntries entries{CsrGraph(all), rows_ ? csr::values_in<int32_t>(*rows_) : nullptr,
                            numbers_ ? pointer(*numbers_) : nullptr};
  const int64_t rows = rows_ ? rows_->size() : all.rows();
  const RowTeams teams =
      RowTeams::of(device, rows, all.nnz() / greater<int64_t>(all.rows(), 1) * rows, 4)
          .suited_to(longest_row);
  csr::Pattern pattern;
  if (is_first) {
    const UntypedArray counts = csr::new_counts(rows, device);
    for_each_row(teams, CountKept{entries, csr::values_out<int64_t>(counts)});
    const int64_t own = columns_ ? columns_->size() : all.columns();
    pattern = pattern_from_counts({rows, halo ? halo->numbering().size() : own}, counts);
  } else {
    pattern = layout_->pattern();
  }
  const UntypedArray values = allocate(all.data.dtype, pattern.nnz(), device);
  with_kernel_type(values.dtype, [&]<class K>(K /*type*/) {
    for_each_row(teams, CopyKept<K>{entries, csr::values_in<K>(all.data),
                                    csr::values_in<Position>(pattern.indptr),
                                    is_first ? csr::values_out<int32_t>(pattern.indices) : nullptr,
                                    csr::values_out<K>(values)});
  });
  if (is_first) layout_ = MatrixLayout::of(pattern, columns_ ? halo_or_null(halo) : a.halo());
  return layout_.value().with(values);
}

SharedMatrix MatrixProduct::of(const SparseOperator& a, const SparseOperator& b) {
  const csr::Matrix left = a.entries();
  csr::Matrix right = b.entries();
  if (a.halo() != nullptr && !b_of_ghosts_) {
    b_of_ghosts_.emplace(*a.halo(), LocalRows{right, b.halo()->numbering()}, Fetch::Columns::all);
  }
  if (b_of_ghosts_) right = b_of_ghosts_->extended(right.data);
  if (!layout_ && a.dtype() == dtype_of<double>()) {
    of_doubles_.emplace(left, right);
  } else if (!layout_) {
    of_other_types_ = csr::plan_product(left, right, a.dtype());
  }
  const csr::Matrix product =
      of_doubles_ ? of_doubles_->compute(left, right) : csr::compute(*of_other_types_, left, right);
  if (!layout_) {
    layout_ = b_of_ghosts_ ? MatrixLayout(product, a.space().ranks, b_of_ghosts_->columns())
                           : MatrixLayout(product);
  }
  return layout_->with(product.data);
}

SharedMatrix Transposition::of(const SparseOperator& a) {
  if (a.halo() != nullptr) return a.adjoint()->matrix();
  if (!plan_) plan_ = csr::transposed(a.entries());
  return sparse_operator(plan_->with(a.entries().data));
}

void Interleaving::place(int part, const SparseOperator& a) {
  const csr::Matrix one = a.entries();
  const Device device = one.device();
  if (count_ * one.nnz() > INT32_MAX) {
    throw OverflowError("an interleaved matrix would be beyond 32-bit indices");
  }
  const int64_t height = along_ != Along::columns ? count_ : 1;
  const int width = along_ != Along::rows ? count_ : 1;
  if (!values_) values_ = allocate(one.data.dtype, count_ * one.nnz(), device);
  InterleaveRow interleave{CsrGraph(one),
                           static_cast<Position>(count_),
                           static_cast<Position>(part),
                           along_ != Along::columns,
                           along_ != Along::rows,
                           Scalars(one.data),
                           Scalars(*values_),
                           nullptr,
                           nullptr};
  if (layout_) return for_each_row(teams_for(one, 2), interleave);
  const csr::Pattern all{{height * one.rows(), width * one.columns()},
                         zeros<int32_t>(height * one.rows() + 1, device).untyped(),
                         allocate(csr::int32, values_->size(), device)};
  interleave.indptr = csr::values_out<Position>(all.indptr);
  interleave.indices = csr::values_out<int32_t>(all.indices);
  for_each_row(teams_for(one, 2), interleave);
  layout_ = MatrixLayout::of(all, halo_or_null(halo_of_unknowns(a.halo(), width)));
}

}  // namespace cusk::detail
