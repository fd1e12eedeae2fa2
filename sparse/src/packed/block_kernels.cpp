#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/reduce.hpp>

#include "formats/validate.hpp"
#include "packed/pack_kernels.hpp"

namespace cusk::detail {
namespace {

struct DiffersInLength {
  csr::PatternView a;
  int64_t block;
  CUSK_HOST_DEVICE bool operator()(int64_t row) const {
    return a.length(row) != a.length(row - row % block) || a.length(row) % block != 0;
  }
};

struct BlockSizesOfRow {
  csr::PatternView a;
  CUSK_HOST_DEVICE BlockSizes operator()(int64_t row) const {
    return BlockSizes::dividing(a.length(row));
  }
};

struct StartBlockRow {
  csr::Indices scalar_indptr, indptr;
  int64_t block;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    indptr.set(i, scalar_indptr[i * block] / (block * block));
  }
};

// Writes a block's column, and says whether its entries are not all there. A row's columns rise, so
// its first and last settle those between.
struct IsBrokenBlock {
  csr::PatternView a;
  csr::Indices rows, indptr, indices;
  int64_t block;

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    const int64_t first_row = rows[k] * block;
    const int64_t along = (k - indptr[rows[k]]) * block;
    const int64_t column = a.indices[a.indptr[first_row] + along];
    indices.set(k, column / block);
    bool broken = column % block != 0;
    for (int64_t row = first_row; row < first_row + block; ++row) {
      const int64_t start = a.indptr[row] + along;
      broken |= a.indices[start] != column || a.indices[start + block - 1] != column + block - 1;
    }
    return broken;
  }
};

}  // namespace

std::optional<csr::Pattern> block_pattern(const csr::Pattern& a, int block) {
  using namespace csr;
  const int64_t count = a.nnz() / block / block;
  if (a.rows() % block != 0 || a.columns() % block != 0 || count * block * block != a.nnz() ||
      find_first(a.device(), a.rows(), DiffersInLength{view_of(a), block})) {
    return std::nullopt;
  }
  const Pattern blocks =
      new_pattern({a.rows() / block, a.columns() / block}, count, a.index_type(), a.device());
  for_each(a.device(), blocks.rows() + 1,
           StartBlockRow{to_read(a.indptr), to_write(blocks.indptr), block});
  const UntypedArray rows = rows_of(blocks);
  const IsBrokenBlock is_broken{view_of(a), to_read(rows), to_read(blocks.indptr),
                                to_write(blocks.indices), block};
  return find_first(a.device(), count, is_broken) ? std::nullopt : std::optional(blocks);
}

int natural_block_size(const csr::Pattern& a) {
  // The first rows rule out most sizes, for one wait.
  const auto first_rows = lesser<int64_t>(a.rows(), 1024);
  const BlockSizes sizes = sum_on_host(a.device(), first_rows, BlockSizesOfRow{csr::view_of(a)});
  for (int block = max_block; block > 1 && a.nnz() > 0; --block) {
    if (sizes.has(block) && block_pattern(a, block)) return block;
  }
  return 1;
}

}  // namespace cusk::detail
