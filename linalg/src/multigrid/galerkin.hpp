#pragma once

#include <cusk/internal/coarsening.hpp>
#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/short_product.hpp>

#include "multigrid/block_matrix.hpp"

namespace cusk::detail::amg {

/// R A P. The first call does the symbolic work and keeps it, so later ones only redo the numbers.
///
/// Across ranks, each fetches P's rows for its ghosts, forms its own term of the product, and sends
/// the rows that other ranks own.
class GalerkinProduct {
 public:
  struct Halos {
    const Halo *of_a, *of_p;  ///< Null in one process.
  };

  /// Returns nothing if the product would fill in and `interpolation` has turned to a sparser P.
  /// The result's numbering counts only across ranks. `may_draft` is as in ShortProduct.
  std::optional<LocalRows> compute(const csr::Matrix& a, Interpolation& interpolation,
                                   const Interpolation::Operators& with, Halos halos,
                                   bool may_draft);

  /// Those of A P, or its blocks.
  std::int64_t inner_entries() const {
    return blocks_ ? blocks_->a_p.pattern().nodes.nnz() : a_p_.value().nnz();
  }

 private:
  csr::Matrix multiply(const csr::Matrix& r, const csr::Matrix& a, const csr::Matrix& p);

  struct OfBlocks {
    BlockProduct a_p, r_a_p;
    csr::Pattern pattern;
  };

  std::optional<csr::ShortProduct> a_p_, r_a_p_;
  std::optional<OfBlocks> blocks_;  // In place of those two, for dense blocks.
  std::optional<Fetch> p_of_ghosts_;
  std::optional<Fold> fold_;
};

}  // namespace cusk::detail::amg
