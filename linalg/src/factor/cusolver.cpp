#include <algorithm>
#include <optional>
#include <vector>

#include <cusolverDn.h>
#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/vendor_handles.hpp>

#include "factor/parts.hpp"
#include "factor/routines.hpp"

namespace cusk::detail::factor {
namespace {

void check_solver(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    throw OutOfMemoryError(fmt::format("out of memory in cuSOLVER, while {}", doing));
  }
  const char* cause = "it reports an error of its own or of the device";
  if (status == CUSOLVER_STATUS_NOT_INITIALIZED) cause = "it could not start on this device";
  if (status == CUSOLVER_STATUS_INVALID_VALUE || status == CUSOLVER_STATUS_NOT_SUPPORTED ||
      status == CUSOLVER_STATUS_INVALID_WORKSPACE) {
    cause = "it does not take a matrix of this size";
  }
  throw DeviceError(fmt::format("cuSOLVER failed while {}: {}", doing, cause));
}

struct Handles {
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t params = nullptr;
};

Handles create_handles() {
  Handles handles;
  check_solver(cusolverDnCreate(&handles.solver), "starting");
  check_solver(cusolverDnCreateParams(&handles.params), "starting");
  return handles;
}

cublasOperation_t operation_of(linalg::Trans trans, bool is_complex) {
  if (trans == linalg::Trans::none) return CUBLAS_OP_N;
  return trans == linalg::Trans::adjoint && is_complex ? CUBLAS_OP_C : CUBLAS_OP_T;
}

#define CUSK_CUSOLVER(real, complex) \
  routine_for<T>(cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, cusolverDnZ##complex)

template <class T>
class Cusolver final : public Vendor<T> {
 public:
  explicit Cusolver(Device device) : device_(device), on_(device), lease_(device, create_handles) {
    check_solver(cusolverDnSetStream(handle(), Stream::current(device).native()), "starting");
  }

  // The host's workspace and the handle's own memory are in use until then.
  ~Cusolver() override { ignore(cudaStreamSynchronize(stream_)); }

  Cusolver(const Cusolver&) = delete;
  Cusolver& operator=(const Cusolver&) = delete;

  void lu(const Stack<T>& a, const Array<int>& pivots, const Array<int>& info) override {
    constexpr const char* doing = "factoring a matrix";
    int size = 0;
    check_solver(CUSK_CUSOLVER(getrf_bufferSize, getrf_bufferSize)(
                     handle(), a.rows(), a.columns(), native(a.item(0)), a.rows(), &size),
                 doing);
    const auto work = workspace(size, doing);
    for (int64_t i = 0; i < a.count(); ++i) {
      check_solver(
          CUSK_CUSOLVER(getrf, getrf)(handle(), a.rows(), a.columns(), native(a.item(i)), a.rows(),
                                      native(work.data()), pivots(i).data(), info.data() + i),
          doing);
    }
  }

  void solve_lu(const Stack<T>& lu, const Array<const int>& pivots, linalg::Trans trans,
                const Stack<T>& b) override {
    const auto info = zeros<int>(b.count(), device_);
    for (int64_t i = 0; i < b.count(); ++i) {
      check_solver(CUSK_CUSOLVER(getrs, getrs)(handle(), operation_of(trans, is_complex<T>),
                                               b.rows(), b.columns(), native(lu.item_to_read(i)),
                                               b.rows(), pivots(i).data(), native(b.item(i)),
                                               b.rows(), info.data() + i),
                   "solving with LU factors");
    }
    require_accepted(info);
  }

  void solve_triangular(const Stack<T>& a, Triangle triangle, const Stack<T>& b) override {
    const BlasHandle blas(device_);
    alignas(16) const T one = 1;
    const auto trsm = routine_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm);
    for (int64_t i = 0; i < b.count(); ++i) {
      check_blas(trsm(blas.get(), CUBLAS_SIDE_LEFT,
                      triangle.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                      operation_of(triangle.trans, is_complex<T>),
                      triangle.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, b.rows(),
                      b.columns(), native(&one), native(a.item_to_read(i)), b.rows(),
                      native(b.item(i)), b.rows()));
    }
  }

  void cholesky(const Stack<T>& a, const Array<int>& info) override {
    for (int64_t i = 0; i < a.count(); ++i) {
      call("factoring a matrix", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, info.data() + i,
           CUBLAS_FILL_MODE_LOWER, a.rows(), type, a.item(i), a.rows(), type);
    }
  }

  void qr(const Stack<T>& a, const Stack<T>& q, const Array<int>& info) override {
    constexpr const char* doing = "finding a QR factorization";
    const int m = a.rows();
    const int steps = lesser(m, a.columns());
    // geqrf's blocks hand these to each other in a way that initcheck cannot follow.
    const auto taus = zeros<T>({a.count(), steps}, device_);
    for (int64_t i = 0; i < a.count(); ++i) {
      call(doing, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, info.data() + i, m, a.columns(),
           type, a.item(i), m, type, taus(i).data(), type);
    }
    if (q.columns() == 0) return;
    require_accepted(info);
    q.elements(slice(), slice(steps)) = a.elements(slice(), slice(steps));
    q.elements(slice(), slice(steps, none)) = T(0);
    int size = 0;
    check_solver(
        CUSK_CUSOLVER(orgqr_bufferSize, ungqr_bufferSize)(
            handle(), m, q.columns(), steps, native(q.item(0)), m, native(taus.data()), &size),
        doing);
    const auto work = workspace(size, doing);
    for (int64_t i = 0; i < a.count(); ++i) {
      check_solver(CUSK_CUSOLVER(orgqr, ungqr)(handle(), m, q.columns(), steps, native(q.item(i)),
                                               m, native(taus(i).data()), native(work.data()), size,
                                               info.data() + i),
                   doing);
    }
  }

  void eigh(const Stack<T>& a, const Array<Real<T>>& values, bool wants_vectors,
            const Array<int>& info) override {
    for (int64_t i = 0; i < a.count(); ++i) {
      call("finding eigenvalues", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, info.data() + i,
           mode_of(wants_vectors), CUBLAS_FILL_MODE_LOWER, a.rows(), type, a.item(i), a.rows(),
           real_type, values(i).data(), type);
    }
  }

  void svd(const Stack<T>& a, const Array<Real<T>>& values, const Stack<T>& u, const Stack<T>& vh,
           const Array<int>& info) override {
    const signed char job = u.columns() == 0 ? 'N' : u.columns() == a.rows() ? 'A' : 'S';
    for (int64_t i = 0; i < a.count(); ++i) {
      call("finding singular values", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd,
           info.data() + i, job, job, a.rows(), a.columns(), type, a.item(i), a.rows(), real_type,
           values(i).data(), type, u.item(i), a.rows(), type, vh.item(i), a.columns(), type);
    }
  }

  void eig(const Stack<T>& a, const Stack<T>& values, const Stack<T>& vectors,
           const Array<int>& info) override {
    const int n = a.rows();
    // geev copies parts of its results before it writes them.
    values.elements.assign(T(0));
    vectors.elements.assign(T(0));
    for (int64_t i = 0; i < a.count(); ++i) {
      call("finding eigenvalues", cusolverDnXgeev_bufferSize, cusolverDnXgeev, info.data() + i,
           mode_of(false), mode_of(vectors.rows() > 0), n, type, a.item(i), n, type, values.item(i),
           type, nullptr, n, type, vectors.item(i), n, type);
    }
  }

 private:
  static constexpr bool is_single = sizeof(Real<T>) == 4;
  static constexpr cudaDataType real_type = is_single ? CUDA_R_32F : CUDA_R_64F;
  static constexpr cudaDataType type = !is_complex<T> ? real_type
                                       : is_single    ? CUDA_C_32F
                                                      : CUDA_C_64F;
  using Native =
      std::conditional_t<is_complex<T>, std::conditional_t<is_single, float2, double2>, T>;

  static Native* native(T* elements) { return reinterpret_cast<Native*>(elements); }
  static const Native* native(const T* elements) {
    return reinterpret_cast<const Native*>(elements);
  }

  static cusolverEigMode_t mode_of(bool wants_vectors) {
    return wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }

  cusolverDnHandle_t handle() const { return lease_.get().solver; }

  // The typed routines count it in 32 bits, which may have wrapped.
  Array<T> workspace(int size, const char* doing) const {
    if (size < 0) check_solver(CUSOLVER_STATUS_INVALID_WORKSPACE, doing);
    return empty<T>(greater(size, 1), device_);
  }

  // The generic routines take the arguments of their query, and then the workspaces.
  template <class Query, class Routine, class... Arguments>
  void call(const char* doing, Query query, Routine routine, int* info, Arguments... arguments) {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check_solver(query(handle(), lease_.get().params, arguments..., &on_device, &on_host), doing);
    // An earlier call may still read the host's.
    if (!host_work_.empty()) check(cudaStreamSynchronize(stream_), "waiting for the device");
    host_work_.resize(on_host);
    // gesvd and geev read parts of it before they write them.
    const auto work = zeros<std::uint8_t>(on_device, device_);
    check_solver(routine(handle(), lease_.get().params, arguments..., work.data(), on_device,
                         host_work_.data(), on_host, info),
                 doing);
  }

  Device device_;
  OnGpu on_;
  HandleLease<Handles> lease_;
  cudaStream_t stream_ = Stream::current(device_).native();
  std::vector<std::byte> host_work_;
};

}  // namespace

template <class T>
std::unique_ptr<Vendor<T>> cusolver(Device device) {
  return std::make_unique<Cusolver<T>>(device);
}

#define CUSK_INSTANTIATE(T) template std::unique_ptr<Vendor<T>> cusolver(Device);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
