// A. Bjorck, "Iterative refinement of linear least squares solutions I" (1967). G is A or its
// adjoint, whichever is tall, with columns scaled to about unit norm. P holds the damping.
//
//     K = | weight I    G |    tall: K (r / weight, x) = (b, 0)
//         | G^H        -P |    wide: K (x, multipliers) = (0, b)

#include "direct/augmented.hpp"

#include <algorithm>
#include <array>

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse.hpp>

#include "operator/vector_kernels.hpp"

namespace cusk::detail::direct {

template <class W>
AugmentedSystem<W>::AugmentedSystem(const sparse::Csr<W>& a, double damp, std::size_t memory_limit)
    : is_wide_(a.shape(0) < a.shape(1) && damp == 0),
      damp_(damp),
      memory_limit_(memory_limit),
      g_(is_wide_ ? a.adjoint() : a),
      norms_(hypot(sparse::norm(g_, {.axis = 0}), damp)),
      // Powers of two round nothing.
      scales_(astype<W>(where(norms_ > 0, exp2(-floor(log2(norms_))), 1.0))),
      scratch_(a.device(), a.shape(0) + a.shape(1)) {
  g_ = sparse::scale_columns(g_, scales_);
}

// A weight of one keeps the pivots on the diagonal and the factors sparse, but squares A's
// condition number. A small one does not, but then a long column of G fills in as a dense block.
template <class W>
bool AugmentedSystem<W>::allows_small_weight() const {
  const auto longest = static_cast<double>(max(bincount(g_.indices(), {.minlength = 1})).item());
  return 4 * sizeof(W) * longest * longest <= static_cast<double>(memory_limit_);
}

template <class W>
bool AugmentedSystem<W>::factor() {
  for (const double weight : {1.0, 0x1p-26, 0x1p-46}) {
    if (weight < 1 && !allows_small_weight()) break;
    try {
      factor(weight, 0, Pivots::stable);
    } catch (const LinAlgError&) {
      continue;
    }
    if (is_regular()) return true;
  }
  return false;
}

template <class W>
void AugmentedSystem<W>::factor(double weight, double damp_of_scaled, Pivots pivots) {
  // An empty column gets a pivot of its own.
  const Array<W> minus_p = where(
      norms_ > 0, -(square(damp_ * scales_) + damp_of_scaled * damp_of_scaled) / weight, W(-1));
  const sparse::Csr<W> k =
      sparse::bmat<W>({{sparse::diags(full<W>(g_.shape(0), weight, g_.device())), g_},
                       {g_.adjoint(), sparse::diags(minus_p)}});
  k_ = sparse_operator<W>(k.untyped());
  lu_ = std::make_unique<Lu<W>>(pivots, MemoryLimit{memory_limit_, solver_limit_option});
  lu_->factor(k.untyped());
}

// For a singular K, a random right-hand side has no solution, and so refinement gains nothing.
template <class W>
bool AugmentedSystem<W>::is_regular() const {
  const Array<W> rhs = random_in_second_block();
  const Array<W> z = correction(zeros_like(rhs), rhs);
  const double first = length(z(second_block()));
  // One correction may be small by chance.
  return std::ranges::all_of(std::array{0.25, 1e-2, 1e-3, 1e-4}, [&](double share) {
    const Array<W> step = correction(z, rhs);
    add_scaled<W>(z, 1, step, z);
    return length(step(second_block())) <= share * first;
  });
}

template <class W>
RefinedSolution<W> AugmentedSystem<W>::solve(const Array<const W>& b) const {
  const auto rhs = zeros<W>(k_->shape()[0], b.device());
  if (is_wide_) {
    rhs(second_block()).assign(scales_ * b);
  } else {
    rhs(first_block()).assign(b);
  }
  const Slice wanted = is_wide_ ? first_block() : second_block();
  const Array<W> z = zeros_like(rhs);
  Array<W> step;
  constexpr double negligible = 0x1p-104;  // Of the solution: the square of a rounding.
  // Small unknowns still gain once the norm has stopped falling.
  int steps_without_gain = 0;
  for (double last = INFINITY; steps_without_gain < 3;) {
    step = correction(z, rhs);
    add_scaled<W>(z, 1, step, z);
    const double size = length(step(wanted));
    steps_without_gain += size < last / 2 && size > negligible * length(z(wanted)) ? 0 : 1;
    last = size;
  }
  if (is_wide_) return {z(wanted), step(wanted)};
  return {scales_ * z(wanted), scales_ * step(wanted)};
}

// Inverse iteration, with a damping just above the rounding of the factors.
template <class W>
Array<W> AugmentedSystem<W>::least_singular_vector() {
  const bool is_fine = allows_small_weight();
  factor(is_fine ? 0x1p-36 : 1, is_fine ? 0x1p-44 : 0x1p-24, Pivots::lenient);
  const Array<W> z = random_in_second_block();
  for (int step = 0; step < 6; ++step) {
    lu_->solve(z, linalg::Trans::none, false);
    z(first_block()).assign(W(0));
    scale<W>(1 / length(z), z, z);
  }
  return scales_ * z(second_block());
}

template <class W>
Array<W> AugmentedSystem<W>::random_in_second_block() const {
  Array<W> v = zeros<W>(k_->shape()[0], k_->device());
  fill_at_random(v(second_block()));
  return v;
}

template <class W>
Array<W> AugmentedSystem<W>::correction(const Array<W>& z, const Array<W>& rhs) const {
  Array<W> step = empty_like(rhs);
  k_->residual(z, rhs, step);
  lu_->solve(step, linalg::Trans::none, false);
  return step;
}

template <class W>
double AugmentedSystem<W>::length(const Array<W>& v) const {
  return norm_of<W>(scratch_, v);
}

template class AugmentedSystem<double>;
template class AugmentedSystem<std::complex<double>>;

}  // namespace cusk::detail::direct
