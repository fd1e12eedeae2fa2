#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/singular_values.hpp>
#include <cusk/linalg/matrix_functions.hpp>
#include <cusk/linalg/spectra.hpp>

#include "factor/factors.hpp"

namespace cusk {
namespace {

[[noreturn]] void refuse_order(std::string_view given) {
  throw ValueError(
      fmt::format(R"(a matrix norm has order ±1, ±2, ±infinity, "fro" or "nuc", not {})", given));
}

}  // namespace

linalg::MatrixOrder::MatrixOrder(double ord) : number_(ord) {
  if (std::abs(ord) != 1 && std::abs(ord) != 2 && !std::isinf(ord)) {
    refuse_order(fmt::format("{}", ord));
  }
}

linalg::MatrixOrder::MatrixOrder(const char* name) {
  const std::string_view given = name;
  if (given != "fro" && given != "nuc") refuse_order(given);
  kind_ = given == "fro" ? Kind::frobenius : Kind::nuclear;
}

namespace detail::factor {

using Kind = linalg::MatrixOrder::Kind;

bool lend_singular_values() noexcept {
  dense::find_singular_values_with([](const UntypedArray& a) {
    return a.dtype == dtype_of<double>() ? svdvals(Array<const double>(a)).untyped()
                                         : svdvals(Array<const std::complex<double>>(a)).untyped();
  });
  return true;
}

template <class T>
Array<Real<T>> matrix_norm(const Array<const T>& a, linalg::MatrixOrder ord) {
  if (a.ndim() < 2) require_matrices("a", a.shape());
  if (ord.kind() == Kind::nuclear) return sum(svdvals(a), -1);
  if (ord.kind() == Kind::frobenius) return norm(a, {.axis = {-2, -1}});
  return norm(a, ord.number(), {-2, -1});
}

template <class T>
Array<Real<T>> cond(const Array<const T>& a, linalg::MatrixOrder p) {
  using R = Real<T>;
  constexpr R infinity = std::numeric_limits<R>::infinity();
  require_matrices("a", a.shape());
  if (a.shape(-1) == 0 || a.shape(-2) == 0) {
    throw ShapeError(
        fmt::format("a matrix of shape {} has no condition number", to_string(a.shape())));
  }
  if (std::abs(p.number()) == 2) {
    const Array<R> s = svdvals(a);
    const Array<R> ratio =
        p.number() > 0 ? s(ellipsis, 0) / s(ellipsis, -1) : s(ellipsis, -1) / s(ellipsis, 0);
    return where(isnan(ratio), infinity, ratio);
  }
  require_square("a", a.shape());
  const LuFactors<T> factors(Stack<T>::of(a));
  const auto inverse = Stack<T>::empty(factors.lu.batch, a.shape(-1), a.shape(-1), a.device());
  reduce_to(Part::identity, inverse);
  factors.solve(inverse, linalg::Trans::none);
  const Array<bool> exists = all(isfinite(inverse.matrices()), {-2, -1});
  inverse.elements.assign(where(isfinite(inverse.elements), inverse.elements, R(0)));
  return where(exists, matrix_norm(a, p) * matrix_norm<T>(inverse.matrices(), p), infinity);
}

#define CUSK_INSTANTIATE(T)                                                        \
  template Array<Real<T>> matrix_norm(const Array<const T>&, linalg::MatrixOrder); \
  template Array<Real<T>> cond(const Array<const T>&, linalg::MatrixOrder);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace detail::factor
}  // namespace cusk
