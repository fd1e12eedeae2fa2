#include "vendor.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <type_traits>

#include <cusparse.h>

namespace bench {
namespace {

using cusk::Array;
using cusk::sparse::Csr;
using std::int32_t;
using std::int64_t;

constexpr int64_t slice_rows = 32;
constexpr double one = 1;
constexpr double zero = 0;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw cusk::Error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
  }
}

struct SlicedEll {
  Array<int32_t> offsets;
  Array<int32_t> columns;
  Array<double> values;
};

// Built on the host, so that it owes nothing to our own packing.
std::optional<SlicedEll> to_sliced_ell(const Csr<double>& a) {
  const auto indptr = a.indptr().to_vector();
  std::vector<int32_t> offsets{0};
  for (int64_t first = 0; first < a.shape(0); first += slice_rows) {
    int64_t width = 0;
    for (int64_t row = first; row < std::min(first + slice_rows, a.shape(0)); ++row) {
      width = std::max<int64_t>(width, indptr[row + 1] - indptr[row]);
    }
    const int64_t end = offsets.back() + width * slice_rows;
    if (end > std::min<int64_t>(4 * a.nnz(), INT32_MAX)) return std::nullopt;
    offsets.push_back(static_cast<int32_t>(end));
  }
  const auto indices = a.indices().to_vector();
  const auto data = a.data().to_vector();
  std::vector<int32_t> columns(offsets.back(), -1);
  std::vector<double> values(offsets.back(), 0);
  for (int64_t row = 0; row < a.shape(0); ++row) {
    int64_t place = offsets[row / slice_rows] + row % slice_rows;
    for (int64_t k = indptr[row]; k < indptr[row + 1]; ++k, place += slice_rows) {
      columns[place] = indices[k];
      values[place] = data[k];
    }
  }
  return SlicedEll{cusk::asarray(offsets), cusk::asarray(columns), cusk::asarray(values)};
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle, class Destroy, class... Parameters, class... Arguments>
Owned<Handle> create(cusparseStatus_t (*make)(Handle*, Parameters...), Destroy destroy,
                     Arguments... arguments) {
  Handle handle = nullptr;
  check(make(&handle, arguments...));
  return {handle, destroy};
}

Owned<cusparseHandle_t> new_handle() {
  auto handle = create(cusparseCreate, cusparseDestroy);
  check(cusparseSetStream(handle.get(), cusk::Stream::current().native()));
  return handle;
}

auto describe(const Csr<double>& a) {
  return create(cusparseCreateConstCsr, cusparseDestroySpMat, a.shape(0), a.shape(1), a.nnz(),
                a.indptr().data(), a.indices().data(), a.data().data(), CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
}

auto describe(const Csr<double>& a, const SlicedEll& ell) {
  return create(cusparseCreateConstSlicedEll, cusparseDestroySpMat, a.shape(0), a.shape(1), a.nnz(),
                ell.values.size(), slice_rows, ell.offsets.data(), ell.columns.data(),
                ell.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                CUDA_R_64F);
}

auto describe_vector(const Array<double>& x) {
  return create(cusparseCreateDnVec, cusparseDestroyDnVec, x.size(), x.data(), CUDA_R_64F);
}

auto describe_matrix(const Array<double>& x) {
  const bool by_rows = x.is_contiguous();
  return create(cusparseCreateDnMat, cusparseDestroyDnMat, x.shape(0), x.shape(1),
                x.shape(by_rows ? 1 : 0), x.data(), CUDA_R_64F,
                by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

}  // namespace

std::function<void()> vendor_product(VendorAlgorithm algorithm, const Csr<double>& a,
                                     const Array<double>& x, const Array<double>& y) {
  std::optional<SlicedEll> sliced;
  auto chosen =
      algorithm == VendorAlgorithm::csr_fast ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
  if (algorithm == VendorAlgorithm::sliced_ell) {
    sliced = to_sliced_ell(a);
    if (!sliced) return nullptr;
    chosen = CUSPARSE_SPMV_SELL_ALG1;
  }
  const auto call = [handle = new_handle(), matrix = sliced ? describe(a, *sliced) : describe(a),
                     in = describe_vector(x), out = describe_vector(y),
                     chosen](auto routine, auto last) {
    check(routine(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), in.get(),
                  &zero, out.get(), CUDA_R_64F, chosen, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const cusk::Buffer work(bytes);
  if (!sliced) call(cusparseSpMV_preprocess, work.data());
  return [call, sliced, work, address = work.data()] { call(cusparseSpMV, address); };
}

std::function<void()> vendor_columns_product(int algorithm, const Csr<double>& a,
                                             const Array<double>& x, const Array<double>& y) {
  constexpr std::array algorithms{CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2,
                                  CUSPARSE_SPMM_CSR_ALG3};
  const auto call = [handle = new_handle(), matrix = describe(a), in = describe_matrix(x),
                     out = describe_matrix(y),
                     chosen = algorithms.at(algorithm - 1)](auto routine, auto last) {
    check(routine(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  &one, matrix.get(), in.get(), &zero, out.get(), CUDA_R_64F, chosen, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  const cusk::Buffer work(bytes);
  call(cusparseSpMM_preprocess, work.data());
  return [call, work, address = work.data()] { call(cusparseSpMM, address); };
}

}  // namespace bench
