#pragma once

// Matrices of dense blocks. The values lie in the order of the scalar CSR matrix, so only code that
// gains from the blocks needs to know of them.

#include <cusk/internal/csr_patterns.hpp>

namespace cusk::detail::amg {

inline constexpr int most_near_null_vectors = 12;

struct BlockPattern {
  csr::Pattern nodes;  ///< An entry for each block.
  int height = 1, width = 1;

  std::int64_t nnz() const { return nodes.nnz() * height * width; }
};

/// The matrix must consist of such blocks. The result shares no borrowed memory.
BlockPattern blocks_of(const csr::Pattern& a, int height, int width);

/// Throws OverflowError beyond 32-bit indices.
csr::Pattern scalar_pattern(const BlockPattern& a);

/// The pattern of A B. Waits.
csr::Pattern product_pattern(const csr::Pattern& a, const csr::Pattern& b);

/// The values of A B, for patterns that stay.
class BlockProduct {
 public:
  /// Waits.
  BlockProduct(const BlockPattern& a, const BlockPattern& b)
      : BlockProduct(a, b, product_pattern(a.nodes, b.nodes)) {}

  /// Only the blocks in `mask` are computed.
  BlockProduct(BlockPattern a, BlockPattern b, const csr::Pattern& mask);

  const BlockPattern& pattern() const { return product_; }
  UntypedArray compute(const UntypedArray& a, const UntypedArray& b) const;

 private:
  BlockPattern a_, b_, product_;
  UntypedArray rows_;  // Of the product's blocks.
};

/// The transpose, for a pattern that stays.
class BlockTranspose {
 public:
  explicit BlockTranspose(BlockPattern a) : a_(std::move(a)), turned_(csr::transposed(a_.nodes)) {}

  csr::Matrix of(const UntypedArray& values) const;

 private:
  BlockPattern a_;
  csr::Traced turned_;
};

}  // namespace cusk::detail::amg
