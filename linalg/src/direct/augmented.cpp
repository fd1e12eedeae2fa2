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
#include <cusk/linalg/factorizations.hpp>
#include <cusk/sparse.hpp>

#include "base/vector_kernels.hpp"

namespace cusk::detail::direct {

template <class W>
AugmentedSystem<W>::AugmentedSystem(const sparse::Csr<W>& a, double damp, std::size_t memory_limit)
    : is_wide_(a.shape(0) < a.shape(1) && damp == 0),
      damp_(damp),
      memory_limit_(memory_limit),
      g_(is_wide_ ? a.adjoint() : a),
      norms_(hypot(sparse::norm(g_, {.axis = 0}), damp)),
      // Powers of two round nothing.
      scales_(astype<W>(where(norms_ > 0, exp2(minimum(-floor(log2(norms_)), 1023.0)), 1.0))),
      scratch_(a.device(), a.shape(0) + a.shape(1)) {
  g_ = sparse::scale_columns(g_, scales_);
}

// A weight of one keeps the pivots on the diagonal and the factors sparse, but squares A's
// condition number. A small one does not, but then a long column of G fills in as a dense block,
// and a dense QR factorization is cheaper.
template <class W>
bool AugmentedSystem<W>::allows_small_weight() const {
  const auto longest = static_cast<double>(max(bincount(g_.indices(), {.minlength = 1})).item());
  return 4 * sizeof(W) * longest * longest <= static_cast<double>(memory_limit_);
}

template <class W>
bool AugmentedSystem<W>::allows_qr() const {
  constexpr int64_t most_columns = 1000;
  const int64_t elements = (g_.shape(0) + g_.shape(1)) * g_.shape(1);
  return g_.shape(1) <= most_columns && 4 * sizeof(W) * elements <= memory_limit_;
}

template <class W>
bool AugmentedSystem<W>::factor() {
  const auto serves = [this](const auto& make_factors) {
    try {
      make_factors();
      return is_regular();
    } catch (const LinAlgError&) {
      return false;
    }
  };
  const auto serves_with = [&](double weight) {
    return serves([&] { factor_by_lu(weight, 0, Pivots::stable); });
  };
  if (serves_with(1)) return true;
  if (allows_small_weight()) return serves_with(0x1p-26) || serves_with(0x1p-46);
  return allows_qr() && serves([this] { factor_by_qr(0); });
}

// Returns P's diagonal.
template <class W>
Array<W> AugmentedSystem<W>::assemble(double weight, double damp_of_scaled) {
  // An empty column gets a pivot of its own.
  Array<W> p =
      where(norms_ > 0, (square(damp_ * scales_) + damp_of_scaled * damp_of_scaled) / weight, W(1));
  const sparse::Csr<W> k =
      sparse::bmat<W>({{sparse::diags(full<W>(g_.shape(0), weight, g_.device())), g_},
                       {g_.adjoint(), sparse::diags(-p)}});
  k_ = sparse_operator(k.untyped());
  return p;
}

template <class W>
void AugmentedSystem<W>::factor_by_lu(double weight, double damp_of_scaled, Pivots pivots) {
  solve_ = nullptr;
  assemble(weight, damp_of_scaled);
  const auto lu = std::make_shared<Lu<W>>(pivots, MemoryLimit{memory_limit_, solver_limit_option});
  lu->factor(k_->entries());
  factored_on_ = lu->device();
  solve_ = [lu](const Array<W>& z) { lu->solve(z, linalg::Trans::none, false); };
}

// With a weight of one, and G above sqrt(P) as Q R: K (s, y) = (f, g) has R y = Q^H f - R^-H g.
template <class W>
void AugmentedSystem<W>::factor_by_qr(double damp_of_scaled) {
  solve_ = nullptr;
  const Array<W> p = assemble(1, damp_of_scaled);
  const linalg::Qr<W> both = linalg::qr(concatenate<W>({g_.to_dense(), diag(eval(sqrt(p)))}));
  factored_on_ = g_.device();
  const Array<W> q = both.q(first_block());
  const Array<W> q_adjoint = conj(q.transpose());
  solve_ = [q, q_adjoint, r = both.r](const Array<W>& z) {
    const Array<W> f = z(slice(q.shape(0)));
    const Array<W> g = z(slice(q.shape(0), none));
    const Array<W> ry = matmul(q_adjoint, f) -
                        linalg::solve_triangular(
                            r, g, {.trans = linalg::Trans::adjoint, .allow_ill_conditioned = true});
    f -= matmul(q, ry);
    g.assign(linalg::solve_triangular(r, ry, {.allow_ill_conditioned = true}));
  };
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
    add_scaled(z, 1, step, z);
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
    add_scaled(z, 1, step, z);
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
  if (allows_small_weight()) {
    factor_by_lu(0x1p-36, 0x1p-44, Pivots::lenient);
  } else if (allows_qr()) {
    factor_by_qr(0x1p-44);
  } else {
    factor_by_lu(1, 0x1p-24, Pivots::lenient);
  }
  const Array<W> z = random_in_second_block();
  for (int step = 0; step < 6; ++step) {
    solve_(z);
    z(first_block()).assign(W(0));
    scale(1 / length(z), z, z);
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
  solve_(step);
  return step;
}

template <class W>
double AugmentedSystem<W>::length(const Array<W>& v) const {
  return norm_of(scratch_, v);
}

template class AugmentedSystem<double>;
template class AugmentedSystem<std::complex<double>>;

}  // namespace cusk::detail::direct
