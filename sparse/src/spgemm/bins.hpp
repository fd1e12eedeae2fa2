#pragma once

// Sorts the rows of A B by the size of table that they need.

#include <vector>

#include <cusk/internal/product_limits.hpp>

#include "spgemm/hashed_rows.hpp"

namespace cusk::detail::csr {

enum class Sizing : std::uint8_t {
  hopeful,  ///< For counting: most products fall on a column that is there already.
  safe,     ///< For counting the rows that overflowed.
  exact,    ///< Once they are counted.
};

struct Bins {
  std::vector<Bin> hashed;
  UntypedArray heavy;  ///< Rising.
};

class Binner {
 public:
  /// Throws OverflowError if the product is sure not to fit its index type. Waits.
  Binner(const Pattern& a, const Pattern& b, const ProductLimits& limits);

  /// For `scan`: each row's number of entries, or -1 until that is known.
  const UntypedArray& sizes() const { return sizes_; }

  /// Waits.
  Bins bins(Sizing sizing) const;

 private:
  Pattern a_;
  int64_t columns_;
  ProductLimits limits_;
  UntypedArray products_;
  UntypedArray sizes_;
  int width_;
};

}  // namespace cusk::detail::csr
