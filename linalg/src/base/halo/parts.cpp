#include <cusk/internal/halo/parts.hpp>

namespace cusk::detail {

void take(const UntypedArray& target, const UntypedArray& source, const UntypedArray& positions) {
  if (source.dtype == csr::int32 || source.dtype == csr::int64) {
    return csr::copy_indices(target, source, positions);
  }
  csr::combine(csr::Op::first, target, {source, positions});
}

UntypedArray taken(const UntypedArray& source, const UntypedArray& positions) {
  UntypedArray target = allocate(source.dtype, positions.shape, source.buffer.device());
  take(target, source, positions);
  return target;
}

csr::Matrix top_rows(const csr::Matrix& a, int64_t count) {
  const int64_t nnz = csr::element(a.indptr, count);
  return {
      csr::Pattern{
          {count, a.columns()}, csr::part(a.indptr, 0, count + 1), csr::part(a.indices, 0, nnz)},
      csr::part(a.data, 0, nnz)};
}

csr::Matrix rows_from(const csr::Matrix& a, int64_t first) {
  const int64_t start = csr::element(a.indptr, first);
  const int64_t count = a.rows() - first;
  const UntypedArray indptr = allocate(csr::int32, count + 1, a.device());
  csr::copy_indices(indptr, csr::part(a.indptr, first, count + 1), {}, -start);
  return {csr::Pattern{{count, a.columns()}, indptr, csr::part(a.indices, start, a.nnz() - start)},
          csr::part(a.data, start, a.nnz() - start)};
}

csr::Matrix squared_up(const csr::Matrix& a) {
  const UntypedArray indptr = csr::counting(a.columns() + 1, csr::int32, a.device(), a.nnz(), 0);
  assign(csr::part(indptr, 0, a.rows() + 1), a.indptr);
  return {csr::Pattern{{a.columns(), a.columns()}, indptr, a.indices}, a.data};
}

}  // namespace cusk::detail
