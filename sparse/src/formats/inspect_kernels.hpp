#pragma once

// Searches of contiguous index arrays. Each returns the first position that it finds, and waits.

#include <cstdint>
#include <optional>

#include <cusk/core/array.hpp>

namespace cusk::detail {

template <class Index>
std::optional<std::int64_t> find_out_of_range(const Array<const Index>& indices,
                                              std::int64_t count);

/// Where `indptr` fails to rise from 0 to `nnz`.
template <class Index>
std::optional<std::int64_t> find_bad_offset(const Array<const Index>& indptr, std::int64_t nnz);

/// Where a column is not above the one before it in its row.
template <class Index>
std::optional<std::int64_t> find_unsorted_column(const Array<const Index>& indptr,
                                                 const Array<const Index>& indices);

}  // namespace cusk::detail
