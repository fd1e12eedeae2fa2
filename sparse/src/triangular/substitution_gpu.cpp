#include <complex>
#include <map>
#include <mutex>
#include <type_traits>

#include <cusparse.h>
#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/cuda_status.hpp>

#include "triangular/substitution.hpp"

namespace cusk::detail::csr {
namespace {

void check_sparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const std::string message = fmt::format("cuSPARSE failed: {}", cusparseGetErrorString(status));
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw OutOfMemoryError(message);
  throw DeviceError(message);
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle, class Destroy, class... Parameters, class... Arguments>
Owned<Handle> create(cusparseStatus_t (*make)(Handle*, Parameters...), Destroy destroy,
                     Arguments... arguments) {
  Handle handle = nullptr;
  check_sparse(make(&handle, arguments...));
  return {handle, destroy};
}

cudaDataType cuda_type(DType dtype) {
  if (dtype.kind == DType::Kind::real) return dtype.bytes == 4 ? CUDA_R_32F : CUDA_R_64F;
  return dtype.bytes == 8 ? CUDA_C_32F : CUDA_C_64F;
}

// A device's one handle, on the current stream, for as long as this lives.
class LockedHandle {
 public:
  explicit LockedHandle(Device device) : on_(device), lock_(shared().mutex) {
    cusparseHandle_t& kept = shared().handles[device.index()];
    if (kept == nullptr) check_sparse(cusparseCreate(&kept));
    handle_ = kept;
    check_sparse(cusparseSetStream(handle_, Stream::current(device).native()));
  }

  cusparseHandle_t get() const { return handle_; }

 private:
  struct Shared {
    std::mutex mutex;
    std::map<int, cusparseHandle_t> handles;
  };
  static Shared& shared() {
    static auto* never_destroyed = new Shared;
    return *never_destroyed;
  }

  OnGpu on_;
  std::lock_guard<std::mutex> lock_;
  cusparseHandle_t handle_;
};

class GpuSubstitution final : public Substitution {
 public:
  GpuSubstitution(const Matrix& a, bool lower) : a_(a), type_(cuda_type(a.data.dtype)) {
    const OnGpu on(a.device());
    const auto index_type = a.index_type() == int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    matrix_ = create(cusparseCreateCsr, cusparseDestroySpMat, a.rows(), a.rows(), a.nnz(),
                     to_read(a.indptr).data, to_read(a.indices).data, a.data.data(), index_type,
                     index_type, CUSPARSE_INDEX_BASE_ZERO, type_);
    cusparseFillMode_t fill = lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    check_sparse(
        cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    check_sparse(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                           sizeof diagonal));
    analysis_ = create(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);

    const UntypedArray b = zero_values(a.data.dtype, a.rows(), a.device());
    const UntypedArray x = zero_values(a.data.dtype, a.rows(), a.device());
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, b, x, &bytes);
    work_ = Buffer(bytes, a.device());
    keeps_analysis_ = Buffer::borrow(work_.data(), bytes, a.device());
    BufferAccess::keep_alive(keeps_analysis_, analysis_);
    call(cusparseSpSV_analysis, b, x, work_.data());
  }

  void refresh() override {
    announce_memory();
    check_sparse(cusparseSpSV_updateMatrix(LockedHandle(a_.device()).get(), analysis_.get(),
                                           a_.data.data(), CUSPARSE_SPSV_UPDATE_GENERAL));
  }

  void solve(const UntypedArray& b, const UntypedArray& x) override {
    call(cusparseSpSV_solve, b, x);
  }

 private:
  // cuSPARSE has these addresses already. Asking again orders the streams, and tells a Graph.
  void announce_memory() const {
    view_of(a_);
    a_.data.data_to_read();
    work_.data();
    keeps_analysis_.data();
  }

  template <class Routine, class... Last>
  void call(Routine routine, const UntypedArray& b, const UntypedArray& x, Last... last) const {
    alignas(16) static constexpr std::complex<double> one = 1;
    alignas(16) static constexpr std::complex<float> single_one = 1;
    const bool is_single = type_ == CUDA_R_32F || type_ == CUDA_C_32F;
    const auto vector = [&](const UntypedArray& v) {
      return create(cusparseCreateDnVec, cusparseDestroyDnVec, v.size(), v.data(), type_);
    };
    announce_memory();
    check_sparse(routine(LockedHandle(a_.device()).get(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                         is_single ? static_cast<const void*>(&single_one) : &one, matrix_.get(),
                         vector(b).get(), vector(x).get(), type_, CUSPARSE_SPSV_ALG_DEFAULT,
                         analysis_.get(), last...));
  }

  Matrix a_;
  cudaDataType type_;
  Buffer work_;
  Buffer keeps_analysis_;
  Owned<cusparseSpMatDescr_t> matrix_;
  Owned<cusparseSpSVDescr_t> analysis_;
};

}  // namespace

std::unique_ptr<Substitution> substitution_on_gpu(const Matrix& triangle, bool lower) {
  return std::make_unique<GpuSubstitution>(triangle, lower);
}

}  // namespace cusk::detail::csr
