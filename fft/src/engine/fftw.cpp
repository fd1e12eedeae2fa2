#include <array>
#include <mutex>
#include <vector>

#include <fftw3.h>
#include <fmt/core.h>
#include <omp.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/launch.hpp>
#include <cusk/internal/openmp.hpp>

#include "engine/engine.hpp"

namespace cusk::detail::spectral {
namespace {

// Fewer than this do not pay for waking threads.
constexpr std::int64_t least_elements_for_threads = 1 << 15;

template <class R>
struct Fftw;

#define CUSK_FFTW_FUNCTIONS(R, prefix)                                   \
  template <>                                                            \
  struct Fftw<R> {                                                       \
    using Plan = prefix##_plan_s;                                        \
    using Complex = prefix##_complex;                                    \
    static constexpr auto init_threads = prefix##_init_threads;          \
    static constexpr auto threads = prefix##_planner_nthreads;           \
    static constexpr auto set_threads = prefix##_plan_with_nthreads;     \
    static constexpr auto plan_complex = prefix##_plan_guru64_dft;       \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto run_complex = prefix##_execute_dft;            \
    static constexpr auto run_from_real = prefix##_execute_dft_r2c;      \
    static constexpr auto run_to_real = prefix##_execute_dft_c2r;        \
    static constexpr auto destroy = prefix##_destroy_plan;               \
  };
CUSK_FFTW_FUNCTIONS(float, fftwf)
CUSK_FFTW_FUNCTIONS(double, fftw)

// Of FFTW's functions, only those that run a plan are safe from several threads.
std::mutex& planner_mutex() {
  static auto* const instance = new std::mutex;
  return *instance;
}

struct Dimensions {
  std::vector<fftw_iodim64> transformed;
  std::array<fftw_iodim64, 2> batch{};
  std::int64_t elements = 0;
};

Dimensions dimensions_of(const Layout& layout) {
  const int rank = layout.lengths.size();
  Dimensions dimensions{std::vector<fftw_iodim64>(rank)};
  std::int64_t in = layout.inner;
  std::int64_t out = layout.inner;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const std::int64_t n = layout.lengths[axis];
    dimensions.transformed[axis] = {n, in, out};
    const bool last = axis == rank - 1;
    in *= last && layout.domain == Domain::to_real ? n / 2 + 1 : n;
    out *= last && layout.domain == Domain::from_real ? n / 2 + 1 : n;
  }
  dimensions.batch = {{{layout.outer, in, out}, {layout.inner, 1, 1}}};
  dimensions.elements = layout.outer * std::max(in, out);
  return dimensions;
}

// FFTW_ESTIMATE times nothing, so each run picks the same algorithm and gets the same bits. It
// reads the arrays' addresses alone, for their alignment and to see whether they are the same.
template <class R>
std::shared_ptr<typename Fftw<R>::Plan> make_plan(const Layout& layout, bool in_place) {
  using F = Fftw<R>;
  const Dimensions d = dimensions_of(layout);
  const int rank = layout.lengths.size();
  alignas(64) typename F::Complex source[1];
  alignas(64) typename F::Complex other[1];
  auto* const target = in_place ? source : other;

  std::unique_lock lock(planner_mutex());
  F::init_threads();
  const int callers_threads = F::threads();
  F::set_threads(d.elements < least_elements_for_threads ? 1 : omp_get_max_threads());
  auto* const plan =
      layout.domain == Domain::complex
          ? F::plan_complex(rank, d.transformed.data(), 2, d.batch.data(), source, target,
                            layout.inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE)
      : layout.domain == Domain::from_real
          ? F::plan_from_real(rank, d.transformed.data(), 2, d.batch.data(), *source, target,
                              FFTW_ESTIMATE)
          : F::plan_to_real(rank, d.transformed.data(), 2, d.batch.data(), source, *target,
                            FFTW_ESTIMATE);
  F::set_threads(callers_threads);
  lock.unlock();
  if (plan == nullptr) {
    throw DeviceError(fmt::format("FFTW has no plan for lengths {}", to_string(layout.lengths)));
  }
  return {plan, [](typename F::Plan* unused) {
            const std::lock_guard guard(planner_mutex());
            F::destroy(unused);
          }};
}

template <class R>
class FftwEngine final : public Engine {
 public:
  explicit FftwEngine(const Layout& layout)
      : domain_(layout.domain),
        apart_(make_plan<R>(layout, false)),
        in_place_(domain_ == Domain::complex ? make_plan<R>(layout, true) : nullptr) {}

  std::size_t work_bytes() const override { return 0; }

  void run(const UntypedArray& in, const UntypedArray& out, const Buffer& /*work*/) const override {
    using Complex = typename F::Complex;
    void* const source =
        domain_ == Domain::to_real ? in.data() : const_cast<std::byte*>(in.data_to_read());
    void* const target = out.data();
    const auto transform = [=, domain = domain_, plan = source == target ? in_place_ : apart_] {
      if (domain == Domain::complex) {
        F::run_complex(plan.get(), static_cast<Complex*>(source), static_cast<Complex*>(target));
      } else if (domain == Domain::from_real) {
        F::run_from_real(plan.get(), static_cast<R*>(source), static_cast<Complex*>(target));
      } else {
        F::run_to_real(plan.get(), static_cast<Complex*>(source), static_cast<R*>(target));
      }
    };
    launch_on_cpu(1, [transform](auto) { with_openmp(transform); });
  }

 private:
  using F = Fftw<R>;
  Domain domain_;
  std::shared_ptr<typename F::Plan> apart_;
  std::shared_ptr<typename F::Plan> in_place_;
};

}  // namespace

std::shared_ptr<const Engine> plan_on_cpu(const Layout& layout) {
  if (layout.single_precision) return std::make_shared<FftwEngine<float>>(layout);
  return std::make_shared<FftwEngine<double>>(layout);
}

}  // namespace cusk::detail::spectral
