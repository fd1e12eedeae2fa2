#pragma once

#include <cstdint>
#include <string_view>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::csr {

/// Throws OverflowError, naming int64_t, if `count` of `what` do not fit the index type.
void require_fits(std::int64_t count, std::string_view what, DType index_type);

/// These throw OverflowError past 2^63.
std::int64_t checked_sum(std::int64_t a, std::int64_t b);
std::int64_t checked_product(std::int64_t a, std::int64_t b);

void validate_shape(const Shape& shape, DType index_type);

/// Uninitialized, after both of those checks.
Pattern new_pattern(const Shape& shape, std::int64_t nnz, DType index_type, Device device);

void require_square(const Pattern& a, std::string_view needed_by);
void require_one_dimensional(std::string_view name, const UntypedArray& array);

// These wait, and their errors name the first offending position.

/// Indices may be as low as `least`, and must be below `count` of `what`.
void require_in_range(std::string_view name, const UntypedArray& indices, std::int64_t count,
                      std::string_view what, std::int64_t least = 0);

/// `line` is what indptr divides, such as "row", and `other` what the indices count.
void validate_pattern(const Pattern& a, std::string_view line, std::string_view other);

/// Unless `a` has a plan's pattern. Does not wait if it has the same arrays.
void require_pattern(std::string_view name, const Pattern& a, const Pattern& planned);

/// An operand's pattern, in memory that no lender can take back.
class PlannedPattern : public Pattern {
 public:
  explicit PlannedPattern(const Pattern& given);

  /// As require_pattern. Does not wait for the arrays that it was made from either.
  void require(std::string_view name, const Pattern& a) const;

 private:
  Pattern given_;  // Only its handles are compared.
};

/// Throws ValueError for a diagonal beyond the matrix's corners.
void require_offset_within(const Shape& shape, std::int64_t offset);

}  // namespace cusk::detail::csr
