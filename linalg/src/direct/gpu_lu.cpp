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

// A matrix can pass as Hermitian although its triangles agree only in their leading digits.
bool triangles_differ(const csr::Matrix& a) {
  constexpr double rounding = 256 * std::numeric_limits<double>::epsilon();
  return find_asymmetry(a, Mirror::conjugate, rounding).has_value();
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
  return {Form::hermitian, Form::general, Form::matched};
}

// cuDSS replaces a tiny pivot and carries on, so a singular matrix would pass for one near it.
template <class W>
bool GpuLu<W>::factors_stably(const sparse::Csr<W>& a) {
  factors_->factor(a);
  needs_refinement_ = pivots_ == Pivots::diagonal && triangles_differ(a.untyped());
  if (pivots_ == Pivots::diagonal) return true;
  if (pivots_ == Pivots::lenient || !factors_->has_replaced_pivots()) {
    const Trial trial = try_factors(a, *factors_);
    const bool reads_one_triangle = form_ == Form::hermitian || form_ == Form::saddle_point;
    needs_refinement_ = trial.is_stable && pivots_ == Pivots::stable && reads_one_triangle &&
                        trial.unrefined_error > 1e-12 && triangles_differ(a.untyped());
    return trial.is_stable;
  }
  // Only there are the new pivots large enough for a residual to tell the two apart.
  return form_ == Form::saddle_point && is_stable_and_regular(a, *factors_);
}

template <class W>
std::shared_ptr<const Factors<W>> GpuLu<W>::factor(const Balanced<W>& a) {
  try {
    const std::vector<Form> forms = forms_for(a);
    const csr::Pattern pattern = a.matrix.untyped();
    if (factors_ && std::ranges::count(forms, form_) > 0 && pattern.device() == pattern_.device() &&
        csr::same_pattern(pattern, pattern_) && factors_stably(a.matrix)) {
      return factors_;
    }
    for (const Form form : forms) {
      // It would repeat the Hermitian form's failure, unless the other triangle was the cause.
      if (form == Form::general && a.is_hermitian && !triangles_differ(a.matrix.untyped())) {
        continue;
      }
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
