#include <cusk/linalg/linear_operator.hpp>

#include "factor/conditioning.hpp"
#include "factor/factors.hpp"
#include "factor/refinement.hpp"
#include "factor/tiny_systems.hpp"

namespace cusk {
namespace detail::factor {
namespace {

template <class T>
std::pair<Array<T>, linalg::Slogdet<T>> determinants_of(const Array<const T>& a) {
  require_square("a", a.shape());
  const LuFactors<T> factors(Stack<T>::of(a));
  const Shape& batch = factors.lu.batch;
  const auto value = empty<T>(batch, a.device());
  const linalg::Slogdet<T> parts{empty<T>(batch, a.device()), empty<Real<T>>(batch, a.device())};
  determinants<T>(factors.lu, factors.pivots, value, parts.sign, parts.logabsdet);
  return {value, parts};
}

template <class T>
LuFactors<T> factors_to_solve_with(const Input<T>& a, const linalg::FactorOptions& options) {
  const bool checks = !options.allow_ill_conditioned;
  const Magnitudes magnitudes = checks ? dense_magnitudes<T>(a, options.overwrite_a) : Magnitudes{};
  std::optional<Array<const T>> original;
  if (has_uneven_rows(magnitudes)) original = a.copy();
  LuFactors<T> factors(Stack<T>::of(a, options.overwrite_a));
  factors.original = original;
  factors.require_regular();
  if (checks) {
    require_well_conditioned<T>("a", magnitudes, std::bind_front(&LuFactors<T>::solve, &factors));
  }
  return factors;
}

// x starts as b.
template <class T>
void solve_and_refine(const LuFactors<T>& factors, const Stack<T>& x, linalg::Trans trans) {
  const Array<T> b = factors.original ? x.matrices().copy() : Array<T>();
  factors.solve(x, trans);
  if (factors.original && !x.find_non_finite_item()) {
    refine_solution<T>(*factors.original, factors, trans, b, x.matrices());
  }
}

}  // namespace

template <class T>
LuFactors<T>::LuFactors(const Stack<T>& a)
    : lu(a),
      pivots(empty<int>({a.count(), lesser(a.rows(), a.columns())}, a.device())),
      info(zeros<int>(a.count(), a.device())) {
  if (a.elements.size() == 0) return;
  a.require_finite("a");
  routines_for(a)->lu(a, pivots, info);
  require_accepted(info);
  a.require_in_range("the LU factors of");
}

template <class T>
void LuFactors<T>::require_regular() const {
  if (const auto failure = first_failure(info)) throw_singular("a", lu.batch, *failure);
}

template <class T>
void LuFactors<T>::solve(const Stack<T>& b, linalg::Trans trans) const {
  if (b.elements.size() == 0) return;
  const Stack<T> sides = side_by_side(b, lu.count());
  const Stack<T> factors = lu.broadcast_to(sides.batch);
  const Array<const int> swaps =
      factors.count() == lu.count()
          ? pivots
          : ascontiguousarray(pivots.reshape(joined(lu.batch, {lu.rows()}))
                                  .broadcast_to(joined(b.batch, {lu.rows()})))
                .reshape({-1, lu.rows()});
  routines_for(factors)->solve_lu(factors, swaps, trans, sides);
}

template <class T>
Array<T> solve(const Input<T>& a, const Array<const T>& b, const linalg::FactorOptions& options) {
  require_square("a", a.shape());
  const RightSides<T> sides(a.shape(), a.device(), b);
  if (auto x = solve_tiny<T>(a, sides, options.allow_ill_conditioned)) return *std::move(x);
  // Before a is overwritten, which b may overlap.
  const Stack<T> x = sides.stacked();
  solve_and_refine(factors_to_solve_with(a, options), x, linalg::Trans::none);
  return sides.checked(x);
}

template <class T>
Array<T> inv(const Input<T>& a, const linalg::FactorOptions& options) {
  require_square("a", a.shape());
  const auto identity = Stack<T>::empty({}, a.shape(-1), a.shape(-1), a.device());
  reduce_to(Part::identity, identity);
  return solve<T>(a, identity.matrices(), options);
}

template <class T>
Array<T> det(const Array<const T>& a) {
  return determinants_of(a).first;
}

template <class T>
linalg::Slogdet<T> slogdet(const Array<const T>& a) {
  return determinants_of(a).second;
}

template <class T>
linalg::Lu<T> lu(const Array<const T>& a) {
  require_matrices("a", a.shape());
  const LuFactors<T> factors(Stack<T>::of(a));
  const Stack<T>& both = factors.lu;
  const int steps = lesser(both.rows(), both.columns());
  const auto p = Stack<T>::empty(both.batch, both.rows(), both.rows(), a.device());
  const Stack<T> l = both.corner(both.rows(), steps);
  const Stack<T> u = both.corner(steps, both.columns());
  reduce_to(Part::identity, p);
  swap_rows<T>(p, factors.pivots, true);
  reduce_to(Part::unit_lower, l);
  reduce_to(Part::upper, u);
  return {p.result(), l.result(), u.result()};
}

}  // namespace detail::factor

template <detail::Scalar T>
linalg::LuFactorization<T>::LuFactorization(const detail::factor::Input<T>& a,
                                            const FactorOptions& options) {
  using namespace detail::factor;
  require_square("a", a.shape());
  factors_ = std::make_shared<LuFactors<T>>(factors_to_solve_with(a, options));
}

template <detail::Scalar T>
Array<T> linalg::LuFactorization<T>::solve(const Array<const T>& b, Trans trans) const {
  const detail::factor::RightSides<T> sides(factors_->lu.matrices().shape(), factors_->lu.device(),
                                            b);
  const auto x = sides.stacked();
  detail::factor::solve_and_refine(*factors_, x, trans);
  return sides.checked(x);
}

template <detail::Scalar T>
linalg::LuFactorization<T>::operator LinearOperator<T>() const {
  const auto solver = [*this](Trans trans) {
    return [*this, trans](const Array<const T>& b) { return solve(b, trans); };
  };
  return {factors_->lu.matrices().shape(),
          solver(Trans::none),
          solver(Trans::adjoint),
          {.device = factors_->lu.device()}};
}

#define CUSK_INSTANTIATE(T)                                                                      \
  template class linalg::LuFactorization<T>;                                                     \
  namespace detail::factor {                                                                     \
  template struct LuFactors<T>;                                                                  \
  template Array<T> solve(const Input<T>&, const Array<const T>&, const linalg::FactorOptions&); \
  template Array<T> inv(const Input<T>&, const linalg::FactorOptions&);                          \
  template Array<T> det(const Array<const T>&);                                                  \
  template linalg::Slogdet<T> slogdet(const Array<const T>&);                                    \
  template linalg::Lu<T> lu(const Array<const T>&);                                              \
  }
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
