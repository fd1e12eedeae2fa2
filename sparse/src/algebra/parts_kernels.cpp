// Diagonals, triangles and stored zeros.

#include <algorithm>

#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/sparse/construct.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

struct FindOnDiagonal {
  PatternView a;
  int64_t k;
  Indices positions;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    positions.set(i, k < 0 ? a.find(i - k, i) : a.find(i, i + k));
  }
};

struct IsInTriangle {
  int64_t diagonal;
  bool lower;
  CUSK_HOST_DEVICE bool operator()(int64_t row, int64_t column, int64_t /*k*/) const {
    return lower ? column - row <= diagonal : column - row >= diagonal;
  }
};

template <class K>
struct IsNonzero {
  const K* values;
  CUSK_HOST_DEVICE bool operator()(int64_t /*row*/, int64_t /*column*/, int64_t k) const {
    return !(values[k] == K{});
  }
};

// -1 where the entry is not stored.
UntypedArray diagonal_positions(const Pattern& a, int64_t k) {
  k = std::clamp(k, -a.rows(), a.columns());
  const int64_t length =
      k < 0 ? std::min(a.rows() + k, a.columns()) : std::min(a.rows(), a.columns() - k);
  UntypedArray positions = allocate(a.index_type(), length, a.device());
  for_each(a.device(), length, FindOnDiagonal{view_of(a), k, to_write(positions)});
  return positions;
}

}  // namespace

UntypedArray diagonal(const Matrix& a, int64_t k) {
  const UntypedArray positions = diagonal_positions(a, k);
  UntypedArray values = allocate(a.data.dtype, positions.size(), a.device());
  combine(Op::first, values, {a.data, positions});
  return values;
}

Matrix with_diagonal(const Matrix& a, const UntypedArray& values, int64_t k) {
  require_offset_within(a.shape, k);
  const UntypedArray positions = diagonal_positions(a, k);
  require_same_device("the diagonal", values.buffer.device(), "the matrix", a.device());
  if (!values.shape.empty()) {
    require_vector_for(a.shape, a.device(), "the diagonal", values, positions.size());
  }
  if (find_outside(positions, 0, a.nnz())) {
    const Matrix added = diags({values}, {k}, a.shape, a.index_type());
    return with_diagonal(merge(Op::first, a, added), values, k);
  }
  prepare_to_write(a.data);
  scatter(a.data, positions, copy(values, a.device()));
  return a;
}

Matrix triangle(const Matrix& a, int64_t k, bool lower) {
  return keep_entries(a, IsInTriangle{k, lower}).with(a.data);
}

Matrix without_zeros(const Matrix& a) {
  return with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    return keep_entries(a, IsNonzero<K>{values_in<K>(a.data)}).with(a.data);
  });
}

}  // namespace cusk::detail::csr
