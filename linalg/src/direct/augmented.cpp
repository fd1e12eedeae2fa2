// A. Bjorck, "Iterative refinement of linear least squares solutions I" (1967). With G as A or its
// adjoint, whichever is tall, and with columns of about unit norm:
//
//     K = | weight I    G |    tall: K (r / weight, x) = (b, 0)
//         | G^H        -P |    wide: K (x, multipliers) = (0, b)

#include "direct/augmented.hpp"

#include <cusk/dense.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse.hpp>

#include "direct/lu.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::direct {
namespace {

template <class W>
class Augmented {
 public:
  Augmented(const sparse::Csr<W>& k, std::size_t memory_limit)
      : k_(sparse_operator<W>(k.untyped())),
        lu_(Pivots::stable, {memory_limit, solver_limit_option}),
        scratch_(k.device(), k.shape(0)) {
    lu_.factor(k.untyped());
  }

  Device factored_on() const { return lu_.device(); }

  // For a singular K, a random right-hand side has no solution, and so refinement gains nothing.
  bool is_regular(int64_t first_of_second_block) const {
    const auto rhs = zeros<W>(k_->shape()[0], k_->device());
    const auto second = slice(first_of_second_block, none);
    fill_at_random(rhs(second));
    const Array<W> z = correction(zeros_like(rhs), rhs);
    return length(correction(z, rhs)(second)) <= length(z(second)) / 4;
  }

  // Returns the solution's part that is `wanted`, and its last correction.
  std::pair<Array<W>, Array<W>> solve(const Array<W>& rhs, const Slice& wanted) const {
    const Array<W> z = zeros_like(rhs);
    Array<W> step;
    // Small unknowns still gain once the norm has stopped falling.
    int steps_without_gain = 0;
    for (double last = INFINITY; steps_without_gain < 3;) {
      step = correction(z, rhs);
      add_scaled<W>(z, 1, step, z);
      const double size = length(step(wanted));
      const bool has_gained =
          size < last / 2 && size > epsilon_of<W> * epsilon_of<W> * length(z(wanted));
      steps_without_gain += has_gained ? 0 : 1;
      last = size;
    }
    return {z(wanted), step(wanted)};
  }

 private:
  double length(const Array<W>& v) const { return norm_of<W>(scratch_, v); }

  Array<W> correction(const Array<W>& z, const Array<W>& rhs) const {
    const Array<W> step = empty_like(rhs);
    k_->residual(z, rhs, step);
    lu_.solve(step, linalg::Trans::none, false);
    return step;
  }

  std::shared_ptr<const SparseOperator<W>> k_;
  Lu<W> lu_;
  VectorScratch scratch_;
};

// A weight of one keeps the pivots on the diagonal and the factors sparse, but squares A's
// condition number. A small one does not, but then a long column of G fills in as a dense block.
template <class W>
std::vector<double> weights_for(const sparse::Csr<W>& g_adjoint, std::size_t memory_limit) {
  const double longest = max(diff(g_adjoint.indptr())).item();
  if (4 * sizeof(W) * longest * longest > static_cast<double>(memory_limit)) return {1};
  return {1, 0x1p-26, 0x1p-46};
}

template <class W>
std::optional<RefinedSolution<W>> solve_in_double(const sparse::Csr<W>& a, const Array<W>& b,
                                                  double damp, std::size_t memory_limit) {
  const bool is_wide = a.shape(0) < a.shape(1) && damp == 0;
  const sparse::Csr<W> tall = is_wide ? a.adjoint() : a;
  const int64_t rows = tall.shape(0);
  const Array<double> norms = hypot(sparse::norm(tall, {.axis = 0}), damp);
  // Powers of two round nothing.
  const Array<W> scales = astype<W>(where(norms > 0, exp2(-floor(log2(norms))), 1.0));
  const sparse::Csr<W> g = sparse::scale_columns(tall, scales);
  const sparse::Csr<W> g_adjoint = g.adjoint();
  const auto rhs = zeros<W>(rows + scales.size(), a.device());
  if (is_wide) {
    rhs(slice(rows, none)).assign(scales * b);
  } else {
    rhs(slice(rows)).assign(b);
  }

  for (const double weight : weights_for(g_adjoint, memory_limit)) {
    // An empty column gets a pivot of its own.
    const Array<W> minus_p = where(norms > 0, -square(damp * scales) / weight, W(-1));
    const sparse::Csr<W> k = sparse::bmat<W>({{sparse::diags(full<W>(rows, weight, a.device())), g},
                                              {g_adjoint, sparse::diags(minus_p)}});
    try {
      const Augmented<W> system(k, memory_limit);
      if (!system.is_regular(rows)) continue;
      const auto [x, step] = system.solve(rhs, is_wide ? slice(rows) : slice(rows, none));
      if (is_wide) return RefinedSolution<W>{x, step, system.factored_on()};
      return RefinedSolution<W>{scales * x, scales * step, system.factored_on()};
    } catch (const LinAlgError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

template <class T>
std::optional<RefinedSolution<T>> solve_augmented(const csr::Matrix& a, const Array<const T>& b,
                                                  double damp, std::size_t memory_limit) {
  using W = Double<T>;
  const sparse::Csr<W> copy(csr::astype(a, dtype_of<W>(), dtype_of<std::int32_t>()));
  const auto found = solve_in_double<W>(copy, astype<W>(b), damp, memory_limit);
  if (!found) return std::nullopt;
  return RefinedSolution<T>{astype<T>(found->x), astype<T>(found->last_correction),
                            found->factored_on};
}

#define CUSK_INSTANTIATE(T)                                   \
  template std::optional<RefinedSolution<T>> solve_augmented( \
      const csr::Matrix&, const Array<const T>&, double, std::size_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::direct
