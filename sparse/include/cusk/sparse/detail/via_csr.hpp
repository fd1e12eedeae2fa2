#pragma once

#include <cusk/sparse/csr.hpp>

namespace cusk::detail {

/// The conversions of a format that has to_csr(). Each makes a copy.
template <class Self, class T, class Index>
class ViaCsr {
 public:
  using value_type = T;
  using index_type = Index;

  Array<T> to_dense() const { return self().to_csr().to_dense(); }
  sparse::Coo<T, Index> to_coo() const { return self().to_csr().to_coo(); }
  sparse::Csc<T, Index> to_csc() const { return self().to_csr().to_csc(); }
  sparse::Bsr<T, Index> to_bsr(const Shape& blocksize) const {
    return self().to_csr().to_bsr(blocksize);
  }
  Self copy() const { return self().to(self().device()); }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace cusk::detail
