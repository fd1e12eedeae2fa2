#pragma once

#include <cstdint>
#include <optional>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::csr {

/// Where `indptr` fails to rise from 0 to `nnz`. Waits.
std::optional<std::int64_t> find_bad_offset(const UntypedArray& indptr, std::int64_t nnz);

/// Checks compressed rows as Csr::borrow does, except that their columns may come in any order and
/// repeat. Returns whether they are canonical all the same. With `transposed`, the messages call
/// the rows columns.
bool validate_unsorted(const Pattern& a, bool transposed);

}  // namespace cusk::detail::csr
