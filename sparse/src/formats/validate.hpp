#pragma once

#include <string_view>

#include <cusk/core/array.hpp>

namespace cusk::detail {

/// Throws OverflowError, naming int64_t, if `count` of `what` do not fit Index.
template <class Index>
void require_fits(std::int64_t count, std::string_view what);

template <class Index>
void validate_shape(const Shape& shape);

// These wait, and their errors name the first offending position.

template <class Index>
void validate_coo(const Shape& shape, const Array<const Index>& row, const Array<const Index>& col,
                  const UntypedArray& data);

template <class Index>
void validate_csr(const Shape& shape, const Array<const Index>& indptr,
                  const Array<const Index>& indices, const UntypedArray& data);

}  // namespace cusk::detail
