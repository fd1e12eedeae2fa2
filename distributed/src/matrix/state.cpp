#include "matrix/state.hpp"

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/internal/trace.hpp>

namespace cusk::detail::mpi {
namespace {

using distributed::Range;

// With one type of indices, as Csr::borrow wants them.
csr::Matrix checked(csr::Matrix rows) {
  for (UntypedArray* indices : {&rows.indptr, &rows.indices}) {
    if (rows.indptr.dtype != rows.indices.dtype && indices->dtype == csr::int32) {
      *indices = csr::converted(*indices, csr::int64);
    }
    *indices = contiguous(*indices);
  }
  rows.data = contiguous(rows.data);
  csr::validate(rows);
  if (greater(rows.rows(), rows.nnz()) > INT32_MAX) {
    throw OverflowError(
        fmt::format("a rank can hold {} rows and entries, but this one has {} and {}", INT32_MAX,
                    rows.rows(), rows.nnz()));
  }
  return rows;
}

Range own_columns(MPI_Comm communicator, const Ranks& ranks, Range rows, int64_t all_columns,
                  const std::optional<Range>& given) {
  const Space among{Communicator::of(communicator)};
  ranks.require_same("the number of columns", std::to_string(all_columns));
  if (among.allreduce(rows.count) == all_columns) {
    if (given && given->count != rows.count) {
      throw ValueError(fmt::format(
          "a square matrix's columns are split as its rows are, but this rank has {} and {}",
          given->count, rows.count));
    }
    return rows;
  }
  const Range own = given.value_or(distributed::even_share(communicator, all_columns));
  const int64_t first = require_tiling(ranks, own, "columns");
  if (const int64_t taken = among.allreduce(own.count); taken != all_columns) {
    throw ValueError(
        fmt::format("the ranks take {} of the matrix's {} columns", taken, all_columns));
  }
  return {first, own.count};
}

}  // namespace

int64_t require_tiling(const Ranks& ranks, Range own, std::string_view what) {
  const std::vector<int64_t> firsts = ranks.allgather(own.first);
  const std::vector<int64_t> counts = ranks.allgather(own.count);
  int64_t own_first = 0;
  int64_t next = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (counts[rank] < 0 || counts[rank] > INT32_MAX) {
      throw ValueError(fmt::format("rank {} has {} {}, but must have from 0 to {}", rank,
                                   counts[rank], what, INT32_MAX));
    }
    if (counts[rank] > 0 && firsts[rank] != next) {
      throw ValueError(fmt::format(
          "rank {0}'s {1} start at {2}, but those before it end at {3}, so they {4}", rank, what,
          firsts[rank], next, firsts[rank] < next ? "overlap" : "leave a gap"));
    }
    if (rank == ranks.rank()) own_first = next;
    next += counts[rank];
  }
  return own_first;
}

// The devices round differently, and the ranks' scalars must not drift apart.
void require_alike(const Ranks& ranks, const UntypedArray& own) {
  ranks.require_same("the type and the kind of device",
                     fmt::format("{} on {}", name_of(own.dtype),
                                 own.buffer.device().is_cpu() ? "the CPU" : "a GPU"));
}

csr::Matrix in_global_order(const MatrixState& state) {
  const csr::Matrix local = state.entries();
  csr::Matrix rows{csr::Pattern{{local.rows(), state.layout->space.whole[1]},
                                csr::converted(local.indptr, csr::int64),
                                allocate(csr::int64, local.nnz(), local.device())},
                   allocate(local.data.dtype, local.nnz(), local.device())};
  reorder(ColumnOrder::global, local.indptr, state.given_border,
          state.layout->halo.numbering().global(local.indices), rows.indices);
  reorder(ColumnOrder::global, local.indptr, state.given_border, local.data, rows.data);
  return rows;
}

SharedState new_matrix(MPI_Comm communicator, int64_t first_row, const csr::Matrix& rows,
                       const distributed::MatrixOptions& options) {
  const SharedRanks ranks = Communicator::of(communicator);
  SharedState state;
  ranks->together([&] {
    const Phase phase("distributed matrix");
    const csr::Matrix given = checked(rows);
    require_alike(*ranks, given.data);
    const Range own{require_tiling(*ranks, {first_row, given.rows()}, "rows"), given.rows()};
    const auto [first, count] =
        own_columns(communicator, *ranks, own, given.columns(), options.columns);

    const Border border = find_border(given, first, count);
    const Numbering columns =
        Numbering::covering(first, count, {taken(given.indices, border.positions)});
    const csr::Matrix local{csr::Pattern{{given.rows(), columns.size()},
                                         csr::converted(given.indptr, csr::int32),
                                         allocate(csr::int32, given.nnz(), given.device())},
                            allocate(given.data.dtype, given.nnz(), given.device())};
    reorder(ColumnOrder::local, local.indptr, border, columns.local(given.indices), local.indices);
    reorder(ColumnOrder::local, local.indptr, border, given.data, local.data);
    state = std::make_shared<MatrixState>(
        std::make_shared<RowLayout>(ranks, own.first, LocalRows{local, columns}), local.data,
        border);
  });
  return state;
}

}  // namespace cusk::detail::mpi
