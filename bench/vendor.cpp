#include "vendor.hpp"

#include <algorithm>
#include <memory>
#include <optional>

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

struct Product {
  Product() = default;
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product() {
    cusparseDestroyDnVec(x);
    cusparseDestroyDnVec(y);
    if (a != nullptr) cusparseDestroySpMat(a);
    cusparseDestroy(handle);
  }

  template <class Routine, class Last>
  void call(Routine routine, Last last) const {
    check(routine(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, x, &zero, y, CUDA_R_64F,
                  algorithm, last));
  }

  cusparseHandle_t handle = nullptr;
  cusparseConstSpMatDescr_t a = nullptr;
  cusparseDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
  cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_SELL_ALG1;
  std::optional<SlicedEll> sliced;
  cusk::Buffer work;
};

}  // namespace

std::function<void()> vendor_product(VendorAlgorithm algorithm, const Csr<double>& a,
                                     const Array<double>& x, const Array<double>& y) {
  const auto product = std::make_shared<Product>();
  check(cusparseCreate(&product->handle));
  check(cusparseSetStream(product->handle, cusk::Stream::current().native()));
  check(cusparseCreateDnVec(&product->x, x.size(), x.data(), CUDA_R_64F));
  check(cusparseCreateDnVec(&product->y, y.size(), y.data(), CUDA_R_64F));
  if (algorithm == VendorAlgorithm::sliced_ell) {
    product->sliced = to_sliced_ell(a);
    if (!product->sliced) return nullptr;
    const SlicedEll& ell = *product->sliced;
    check(cusparseCreateConstSlicedEll(&product->a, a.shape(0), a.shape(1), a.nnz(),
                                       ell.values.size(), slice_rows, ell.offsets.data(),
                                       ell.columns.data(), ell.values.data(), CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  } else {
    product->algorithm =
        algorithm == VendorAlgorithm::csr_fast ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
    check(cusparseCreateConstCsr(&product->a, a.shape(0), a.shape(1), a.nnz(), a.indptr().data(),
                                 a.indices().data(), a.data().data(), CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  }
  std::size_t bytes = 0;
  product->call(cusparseSpMV_bufferSize, &bytes);
  product->work = cusk::Buffer(bytes);
  void* work = product->work.data();
  if (!product->sliced) product->call(cusparseSpMV_preprocess, work);
  return [product, work] { product->call(cusparseSpMV, work); };
}

}  // namespace bench
