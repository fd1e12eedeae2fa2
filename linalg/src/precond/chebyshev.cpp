// Chebyshev's iteration from zero, on A scaled by its diagonal (Y. Saad, "Iterative Methods for
// Sparse Linear Systems", chapter 12). The top of the spectrum comes from power steps, and both
// ends are held to Gershgorin's bounds.

#include <algorithm>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_values.hpp>

#include "base/vector_kernels.hpp"
#include "operator/diagonal.hpp"
#include "operator/fused_product.hpp"
#include "precond/kinds.hpp"

namespace cusk::detail {
namespace {

constexpr int power_steps = 15;
constexpr double power_margin = 1.15;

template <class K>
struct GershgorinRadius {
  csr::PatternView a;
  const K *values, *inverse_diagonal;

  CUSK_HOST_DEVICE Largest<double> operator()(int64_t row) const {
    // One thread would be slow on a longer row, and the bound of little use.
    if (a.length(row) > 4096) return {INFINITY};
    double sum = 0;
    for (int64_t k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      if (a.indices[k] != row) sum += magnitude(values[k]);
    }
    return {sum * magnitude(inverse_diagonal[row])};
  }
};

// next = y + momentum (y - last) + length D (r - A y), written over last. The first step has no y,
// and the second no last.
template <class K>
struct TakeStep {
  const double* momentum_and_length;
  const K *inverse_diagonal, *r, *y;
  K* last;
  bool has_last;

  struct Operands {
    K known, weight;
  };
  CUSK_HOST_DEVICE Operands load(int64_t i) const {
    const K weight = times(momentum_and_length[1], inverse_diagonal[i]);
    const K moved = y[i] + times(momentum_and_length[0], y[i] - (has_last ? last[i] : K{}));
    return {moved + weight * r[i], weight};
  }
  CUSK_HOST_DEVICE void operator()(int64_t i, K product, Operands own) const {
    last[i] = own.known - own.weight * product;
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    last[i] = times(momentum_and_length[1], inverse_diagonal[i]) * r[i];
  }
};

std::vector<double> coefficients_for(double low, double high, int64_t degree) {
  const double center = (high + low) / 2;
  const double half_width = (high - low) / 2;
  std::vector<double> coefficients{0, 1 / center};
  double rho = half_width / center;
  for (int64_t k = 1; k < degree; ++k) {
    const double next = 1 / (2 * center / half_width - rho);
    coefficients.insert(coefficients.end(), {next * rho, 2 * next / half_width});
    rho = next;
  }
  return coefficients;
}

class Chebyshev final : public PreconditionerImpl {
 public:
  explicit Chebyshev(int64_t degree) : degree_(degree) {}

  Change set_up(const MatrixInfo& matrix) override {
    const csr::Matrix a = matrix.entries();
    adjoint_.reset();
    const bool is_new = !scaled_ || scaled_->a.refresh(*matrix.matrix()) == Change::pattern;
    if (is_new) {
      scaled_.reset();
      const FastOperator packed(matrix.matrix());
      scaled_ = {packed, packed.new_operand()};
      other_ = packed.new_operand();
      room_ = packed.new_operand();
      coefficients_ = empty<double>(2 * degree_, a.device());
    }
    const Scaled& scaled = scaled_.value();
    invert_diagonal(a, scaled.inverse_diagonal, "chebyshev");
    const VectorScratch scratch(a.device(), a.rows());
    const double radius = with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
      return sum_on_host(scratch, a.rows(),
                         GershgorinRadius<K>{csr::view_of(a), csr::values_in<K>(a.data),
                                             scaled.inverse_diagonal.in<K>()})
          .value;
    });
    const double largest = power_iteration(scratch, other_, power_steps, [&] {
      scaled.a.apply(other_, room_);
      multiply_elements(scaled.inverse_diagonal, room_, other_);
    });
    // The eigenvalues' mean is one.
    const double high = std::min(1 + radius, power_margin * std::max(1.0, largest));
    // A polynomial of this degree can do little further down, and Krylov's method does the rest.
    const double reach = high / static_cast<double>(1 + degree_ * degree_);
    const double low = std::clamp(1 - radius, reach, 0.99 * high);
    coefficients_.assign(asarray(coefficients_for(low, high, degree_), Device::cpu()));
    return is_new ? Change::pattern : Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override { iterate(scaled_.value(), x, y); }

  // The adjoint of p(D A) D is p(D^H A^H) D^H.
  void apply_adjoint(const Vector& x, const Vector& y) const override {
    if (!adjoint_) {
      const Scaled& scaled = scaled_.value();
      const Vector conjugates = room_.empty_like();
      conjugates.fill(1);
      multiply_conjugates(scaled.inverse_diagonal, conjugates, conjugates);
      adjoint_ = {FastOperator(scaled.a.packed()->unpacked()->adjoint()), conjugates};
    }
    iterate(*adjoint_, x, y);
  }

 private:
  struct Scaled {
    FastOperator a;
    Vector inverse_diagonal;
  };

  // Each step after the first moves A and 5 vectors.
  void iterate(const Scaled& with, const Vector& r, const Vector& result) const {
    with_scalar_type(r.dtype, [&]<class T>(T /*type*/) {
      using K = Kernel<T>;
      for (int64_t k = 0; k < degree_; ++k) {
        const bool into_result = (degree_ - k) % 2 == 1;
        const Vector& y = into_result ? other_ : result;
        const Vector& next = into_result ? result : other_;
        const TakeStep<K> step{pointer(coefficients_) + 2 * k,
                               with.inverse_diagonal.in<K>(),
                               r.in<K>(),
                               y.in<K>(),
                               next.out<K>(),
                               k > 1};
        const auto launch_rows = [&](const auto& functor, Tiling tiling) {
          for_each(r.device(), r.size(), functor, tiling.heading(k % 2 == 1));
        };
        if (k == 0) {
          launch_rows(step, {});
        } else {
          with_product(with.a, Array<T>(y), Array<T>(room_), step, launch_rows);
        }
      }
    });
  }

  int64_t degree_;
  std::optional<Scaled> scaled_;
  mutable std::optional<Scaled> adjoint_;
  Vector other_, room_;
  Array<double> coefficients_;  // On the device, so that a recorded loop sees new ones.
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_chebyshev(const PreconditionerSpec& spec) {
  return std::make_unique<Chebyshev>(spec.options.precond_options.degree);
}

}  // namespace cusk::detail
