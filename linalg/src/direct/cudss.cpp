#include "direct/cudss.hpp"

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include <cudss.h>
#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/cuda_status.hpp>
#include <cusk/internal/launch.hpp>

namespace cusk::detail::direct {
namespace {

// Its arguments and constants change from one minor version to the next.
static_assert(CUDSS_VERSION / 100 == 7);

void check_cudss(cudssStatus_t status, const char* doing) {
  if (status == CUDSS_STATUS_SUCCESS) return;
  ignore(cudaGetLastError());
  if (status == CUDSS_STATUS_ALLOC_FAILED) {
    throw OutOfMemoryError(fmt::format("out of memory in cuDSS, while {}", doing));
  }
  const bool refuses = status == CUDSS_STATUS_INVALID_VALUE || status == CUDSS_STATUS_NOT_SUPPORTED;
  throw DeviceError(fmt::format("cuDSS failed while {}: {}", doing,
                                refuses ? "it does not take this matrix"
                                        : "it reports an error of its own or of the device"));
}

// cuDSS's memory comes from cusk's allocator, and so counts towards its cap and its figures.
class Blocks {
 public:
  explicit Blocks(Device device) : device_(device) {}

  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;

  const cudssDeviceMemHandler_t* handler() const { return &handler_; }

  void rethrow_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  // cuDSS overlooks some failures and then writes through null, which ends the CUDA context. So
  // after one it finishes its phase in pinned memory, and only then is the failure thrown.
  static int allocate(void* context, void** address, std::size_t bytes, cudaStream_t /*current*/) {
    auto& self = *static_cast<Blocks*>(context);
    *address = nullptr;
    if (bytes == 0) return cudaSuccess;
    try {
      const Buffer block(bytes, self.device_);
      self.blocks_.emplace(block.data(), block);
      *address = block.data();
      return cudaSuccess;
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    const cudaError_t status = cudaMallocHost(address, bytes);
    if (status == cudaSuccess) self.stand_ins_.emplace_back(*address, cudaFreeHost);
    return status;
  }

  static int release(void* context, void* address, std::size_t /*bytes*/, cudaStream_t /*own*/) {
    static_cast<Blocks*>(context)->blocks_.erase(address);
    return cudaSuccess;
  }

  cudssDeviceMemHandler_t handler_{this, allocate, release, "cusk"};
  Device device_;
  std::map<void*, Buffer> blocks_;
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> stand_ins_;
  std::exception_ptr failure_;
};

template <class Object>
using Owned = std::shared_ptr<std::remove_pointer_t<Object>>;

template <class Object, class Create, class Destroy>
Owned<Object> owned(const Create& create, Destroy destroy) {
  Object object = nullptr;
  check_cudss(create(&object), "starting");
  return {object, std::move(destroy)};
}

// It works on a stream of its own, since a handle keeps its stream and a borrowed one may not last.
// A handle serves one matrix: version 0.7 goes wrong if one sees several types of value.
template <class W>
class Cudss final : public GpuFactors<W> {
 public:
  Cudss(const sparse::Csr<W>& a, Form form)
      : stream_(a.device()),
        a_(a),
        b_(zeros<W>(a.shape(0), a.device())),
        x_(zeros<W>(a.shape(0), a.device())),
        is_hermitian_(form == Form::hermitian || form == Form::saddle_point),
        blocks_(a.device()) {
    const OnGpu on(a.device());
    const StreamScope scope(stream_);
    handle_ = owned<cudssHandle_t>(cudssCreate, cudssDestroy);
    check_cudss(cudssSetDeviceMemHandler(handle_.get(), blocks_.handler()), "starting");
    check_cudss(cudssSetStream(handle_.get(), stream_.native()), "starting");
    config_ = owned<cudssConfig_t>(cudssConfigCreate, cudssConfigDestroy);
    set(CUDSS_CONFIG_DETERMINISTIC_MODE, 1);
    if (form == Form::matched) set(CUDSS_CONFIG_USE_MATCHING, 1);
    // This balances the change to the matrix against the growth that a small pivot causes.
    if (form == Form::saddle_point) set(CUDSS_CONFIG_PIVOT_EPSILON, 1e-8);
    data_ = owned<cudssData_t>(
        [this](cudssData_t* data) { return cudssDataCreate(handle_.get(), data); },
        [handle = handle_](cudssData_t data) { return cudssDataDestroy(handle.get(), data); });
    matrix_ = describe(a);
    rhs_ = describe(b_);
    solution_ = describe(x_);
  }

  ~Cudss() override { ignore(cudaStreamSynchronize(stream_.native())); }

  Cudss(const Cudss&) = delete;
  Cudss& operator=(const Cudss&) = delete;

  void analyse(std::size_t memory_limit) {
    execute(CUDSS_PHASE_ANALYSIS, "ordering a matrix");
    const std::int64_t peak = get<std::array<std::int64_t, 16>>(CUDSS_DATA_MEMORY_ESTIMATES)[1];
    if (std::cmp_greater(peak, memory_limit)) {
      throw OutOfMemoryError(fmt::format("cuDSS would take {} bytes", peak));
    }
    // Factoring in pinned memory would take long, so a lack of room has to show before it.
    static_cast<void>(Buffer(static_cast<std::size_t>(peak), a_.device()));
    const auto stored = get<std::int64_t>(CUDSS_DATA_LU_NNZ);
    entries_ = is_hermitian_ ? 2 * stored - a_.shape(0) : stored;
  }

  void factor(const sparse::Csr<W>& a) override {
    // The analysis may hold the addresses of the first matrix's arrays.
    if (a.data().data() != a_.data().data()) a_.data().assign(a.data());
    execute(CUDSS_PHASE_FACTORIZATION, "factoring a matrix");
    if (get<int>(CUDSS_DATA_INFO) != 0) throw DeviceError("cuDSS broke off a factorization");
    has_replaced_pivots_ = get<int>(CUDSS_DATA_NPIVOTS) != 0;
    is_positive_definite_ = is_hermitian_ && !has_replaced_pivots_ &&
                            get<std::array<int, 2>>(CUDSS_DATA_INERTIA)[0] == a.shape(0);
  }

  void solve(const Array<W>& x, bool /*is_adjoint*/) const override {
    const std::lock_guard lock(mutex_);
    b_.assign(x);
    execute(CUDSS_PHASE_SOLVE, "solving with sparse factors");
    x.assign(x_);
  }

  bool solves_adjoint() const override { return is_hermitian_; }
  std::int64_t entries() const override { return entries_; }
  bool has_replaced_pivots() const override { return has_replaced_pivots_; }
  bool is_positive_definite() const override { return is_positive_definite_; }

 private:
  static constexpr cudaDataType_t type = is_complex<W> ? CUDA_C_64F : CUDA_R_64F;

  template <class Value>
  void set(cudssConfigParam_t setting, Value value) {
    check_cudss(cudssConfigSet(config_.get(), setting, &value, sizeof value), "starting");
  }

  Owned<cudssMatrix_t> describe(const sparse::Csr<W>& a) const {
    const auto hermitian = is_complex<W> ? CUDSS_MTYPE_HERMITIAN : CUDSS_MTYPE_SYMMETRIC;
    return owned<cudssMatrix_t>(
        [&](cudssMatrix_t* matrix) {
          // cuDSS only reads them.
          return cudssMatrixCreateCsr(
              matrix, a.shape(0), a.shape(1), a.nnz(), const_cast<int*>(a.indptr().data()), nullptr,
              const_cast<int*>(a.indices().data()), a.data().data(), CUDA_R_32I, type,
              is_hermitian_ ? hermitian : CUDSS_MTYPE_GENERAL,
              is_hermitian_ ? CUDSS_MVIEW_UPPER : CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO);
        },
        cudssMatrixDestroy);
  }

  static Owned<cudssMatrix_t> describe(const Array<W>& v) {
    return owned<cudssMatrix_t>(
        [&](cudssMatrix_t* matrix) {
          return cudssMatrixCreateDn(matrix, v.size(), 1, v.size(), v.data(), type,
                                     CUDSS_LAYOUT_COL_MAJOR);
        },
        cudssMatrixDestroy);
  }

  void execute(cudssPhase_t phase, const char* doing) const {
    const OnGpu on(a_.device());
    const StreamScope scope(stream_);
    // Asking for an address orders this stream after the array's other users.
    for (const Array<W>& operand : {a_.data(), b_, x_}) static_cast<void>(operand.data());
    const cudssStatus_t status = cudssExecute(handle_.get(), phase, config_.get(), data_.get(),
                                              matrix_.get(), solution_.get(), rhs_.get());
    blocks_.rethrow_failure();
    check_cudss(status, doing);
  }

  template <class Value>
  Value get(cudssDataParam_t what) const {
    const OnGpu on(a_.device());
    const StreamScope scope(stream_);
    Value value{};
    std::size_t written = 0;
    check_cudss(cudssDataGet(handle_.get(), data_.get(), what, &value, sizeof value, &written),
                "describing its factors");
    return value;
  }

  Stream stream_;
  sparse::Csr<W> a_;
  Array<W> b_, x_;
  bool is_hermitian_;
  bool has_replaced_pivots_ = false;
  bool is_positive_definite_ = false;
  std::int64_t entries_ = 0;
  mutable std::mutex mutex_;
  mutable Blocks blocks_;
  Owned<cudssHandle_t> handle_;
  Owned<cudssConfig_t> config_;
  Owned<cudssData_t> data_;
  Owned<cudssMatrix_t> matrix_, rhs_, solution_;
};

}  // namespace

template <class W>
std::unique_ptr<GpuFactors<W>> analyse_with_cudss(const sparse::Csr<W>& a, Form form,
                                                  std::size_t memory_limit) {
  auto factors = std::make_unique<Cudss<W>>(a, form);
  factors->analyse(memory_limit);
  return factors;
}

template std::unique_ptr<GpuFactors<double>> analyse_with_cudss(const sparse::Csr<double>&, Form,
                                                                std::size_t);
template std::unique_ptr<GpuFactors<std::complex<double>>> analyse_with_cudss(
    const sparse::Csr<std::complex<double>>&, Form, std::size_t);

}  // namespace cusk::detail::direct
