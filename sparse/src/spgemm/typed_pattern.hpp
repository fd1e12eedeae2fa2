#pragma once

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::csr {

/// A pattern whose index width is static, for the hottest loops.
template <class Index>
struct TypedPattern {
  explicit TypedPattern(const Pattern& a)
      : indptr(static_cast<const Index*>(to_read(a.indptr).data)),
        indices(static_cast<const Index*>(to_read(a.indices).data)) {}

  const Index* indptr;
  const Index* indices;
};

template <class Work>
void with_index_type(DType dtype, const Work& work) {
  if (dtype == int32) return work(int32_t{});
  work(int64_t{});
}

}  // namespace cusk::detail::csr
