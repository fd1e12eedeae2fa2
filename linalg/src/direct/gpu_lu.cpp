#include "direct/gpu_lu.hpp"

#include <algorithm>
#include <limits>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/trace.hpp>

#include "direct/ordering.hpp"
#include "direct/refine.hpp"

namespace cusk::detail::direct {
namespace {

constexpr bool cudss_built = CUSK_WITH_CUDSS;
constexpr std::int64_t least_rows = 10'000;

void log_refusal(const std::string& cause) {
  log_event("solver", [&] { return "no factors on the GPU: " + cause; });
}

}  // namespace

bool suits_gpu(const csr::Pattern& a) {
  return cudss_built && a.device().is_cuda() && a.rows() >= least_rows;
}

// The cheapest first.
template <class W>
std::vector<Form> GpuLu<W>::forms_for(const Balanced<W>& a) const {
  const bool stays_on_diagonal = pivots_ == Pivots::diagonal;
  if (a.has_weak_diagonal()) {
    // The host names the column that makes a pattern singular.
    const Columns rows{a.matrix.indptr().to_vector(), a.matrix.indices().to_vector()};
    if (stays_on_diagonal || find_unmatched_column(rows)) return {};
    if (a.is_hermitian) return {Form::saddle_point, Form::matched};
    return {Form::matched};
  }
  if (stays_on_diagonal) return a.is_hermitian ? std::vector{Form::hermitian} : std::vector<Form>{};
  if (!a.is_hermitian) return {Form::general, Form::matched};
  if (triangles_differ_) return {Form::hermitian, Form::general, Form::matched};
  return {Form::hermitian, Form::matched};
}

// cuDSS replaces a tiny pivot and carries on, so a singular matrix would pass for one near it.
template <class W>
bool GpuLu<W>::factors_stably(const sparse::Csr<W>& a) {
  factors_->factor(a);
  if (pivots_ == Pivots::diagonal) return true;
  if (pivots_ == Pivots::lenient || !factors_->has_replaced_pivots()) {
    return is_stable(a, *factors_);
  }
  // Only there are the new pivots large enough for a residual to tell the two apart.
  return form_ == Form::saddle_point && is_stable_and_regular(a, *factors_);
}

template <class W>
std::shared_ptr<const Factors<W>> GpuLu<W>::factor(const Balanced<W>& a) {
  try {
    constexpr double rounding = 256 * std::numeric_limits<double>::epsilon();
    triangles_differ_ =
        a.is_hermitian && find_asymmetry(a.matrix.untyped(), Mirror::conjugate, rounding);
    const std::vector<Form> forms = forms_for(a);
    const csr::Pattern pattern = a.matrix.untyped();
    if (factors_ && std::ranges::count(forms, form_) > 0 && pattern.device() == pattern_.device() &&
        csr::same_pattern(pattern, pattern_) && factors_stably(a.matrix)) {
      return factors_;
    }
    for (const Form form : forms) {
      factors_.reset();
      if constexpr (cudss_built) factors_ = analyse_with_cudss(a.matrix, form, memory_limit_);
      pattern_ = pattern;
      form_ = form;
      if (factors_stably(a.matrix)) return factors_;
    }
    log_refusal("the matrix needs more pivoting than cuDSS does, or is singular");
  } catch (const OutOfMemoryError& error) {
    log_refusal(error.what());
  } catch (const DeviceError& error) {
    // A fault of the device itself comes again with the copy to the host.
    log_refusal(error.what());
  }
  *this = GpuLu(pivots_, memory_limit_);
  return nullptr;
}

template class GpuLu<double>;
template class GpuLu<std::complex<double>>;

}  // namespace cusk::detail::direct
