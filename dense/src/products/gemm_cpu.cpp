#include <complex>

#include <cblas.h>

#include <cusk/internal/launch.hpp>
#include <cusk/internal/openmp.hpp>

#include "products/gemm.hpp"

namespace cusk::detail::dense {
namespace {

// `Part` is what the routine's pointers point to; it takes complex scalars by address.
template <class Part, class Routine, class Scalar>
void multiply_with(Routine routine, Scalar one, Scalar zero, const Gemm& g) {
  const auto order = [](const Gemm::Factor& f) { return f.transposed ? CblasTrans : CblasNoTrans; };
  const auto narrow = [](std::int64_t size) { return static_cast<int>(size); };
  for (std::int64_t i = 0; i < g.batch; ++i) {
    const auto matrix = [&](const Gemm::Factor& f) {
      return reinterpret_cast<const Part*>(f.data + i * f.batch_stride * g.dtype.bytes);
    };
    routine(CblasRowMajor, order(g.a), order(g.b), narrow(g.rows), narrow(g.columns),
            narrow(g.depth), one, matrix(g.a), narrow(g.a.leading), matrix(g.b),
            narrow(g.b.leading), zero,
            reinterpret_cast<Part*>(g.c + i * g.c_batch_stride * g.dtype.bytes), narrow(g.columns));
  }
}

template <class R, class Routine>
void multiply_complex(Routine routine, const Gemm& gemm) {
  const std::complex<R> one = 1;
  const std::complex<R> zero = 0;
  multiply_with<R>(routine, &one, &zero, gemm);
}

}  // namespace

// One block, because BLAS has threads of its own.
void gemm_on_cpu(const Gemm& gemm) {
  const auto multiply = [gemm] {
    if (gemm.dtype == dtype_of<float>()) multiply_with<float>(cblas_sgemm, 1.0F, 0.0F, gemm);
    if (gemm.dtype == dtype_of<double>()) multiply_with<double>(cblas_dgemm, 1.0, 0.0, gemm);
    if (gemm.dtype == dtype_of<std::complex<float>>()) multiply_complex<float>(cblas_cgemm, gemm);
    if (gemm.dtype == dtype_of<std::complex<double>>()) multiply_complex<double>(cblas_zgemm, gemm);
  };
  launch_on_cpu(1, [multiply](std::int64_t /*block*/) { with_openmp(multiply); });
}

}  // namespace cusk::detail::dense
