// Powers, and the exponential by A. H. Al-Mohy and N. J. Higham, "A New Scaling and Squaring
// Algorithm for the Matrix Exponential" (2009), always with the Padé approximant of degree 13.

#include <array>
#include <cmath>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/linalg/matrix_functions.hpp>

#include "factor/factors.hpp"

namespace cusk::detail::factor {
namespace {

constexpr int degree = 13;

// Of the numerator, scaled so that the first is one.
constexpr std::array<double, degree + 1> pade = [] {
  std::array<double, degree + 1> c{1};
  for (int j = 1; j <= degree; ++j) c[j] = c[j - 1] * (degree + 1 - j) / (j * (2 * degree + 1 - j));
  return c;
}();

template <class W>
Array<double> one_norms(const Array<W>& a) {
  return norm(a, 1, {1, 2});
}

// How often each matrix must be halved. The norms of its powers can be far below the powers of its
// norm, and every needless squaring loses accuracy.
template <class W>
Array<double> halvings(const Array<W>& given) {
  constexpr double reach = 4.25;
  // The approximant's error starts with this times A^27.
  constexpr double first_error = 8.829961602018678e-36;
  const auto with_axes = [](const Array<double>& each) { return each(slice(), newaxis, newaxis); };

  // So that the tenth power stays in range.
  const Array<double> first = maximum(ceil(log2(one_norms(given))) - 100, 0.0);
  const Array<W> a = given * pow(0.5, with_axes(first));
  const Array<W> a2 = matmul(a, a);
  const Array<W> a4 = matmul(a2, a2);
  const Array<W> a6 = matmul(a2, a4);
  const Array<double> d8 = pow(one_norms<W>(matmul(a4, a4)), 1.0 / 8);
  const Array<double> size = minimum(maximum(pow(one_norms(a6), 1.0 / 6), d8),
                                     maximum(d8, pow(one_norms<W>(matmul(a4, a6)), 0.1)));

  // Rounding follows |A|^27, whose norm is that of a row of ones times it.
  const Array<double> norms = maximum(one_norms(a), std::numeric_limits<double>::min());
  const Array<double> magnitudes = abs(a) / with_axes(norms);
  Array<double> row = sum(magnitudes, {.axis = 1, .keepdims = true});
  for (int power = 1; power <= 2 * degree; ++power) row = matmul(row, magnitudes);
  const Array<double> for_rounding =
      log2(norms) + (log2(max(row, {1, 2})) + std::log2(first_error) + 53) / (2 * degree);
  return with_axes(first + maximum(ceil(maximum(log2(size / reach), for_rounding)), 0.0));
}

template <class W>
Array<W> approximant(const Array<W>& a) {
  const Array<W> a2 = matmul(a, a);
  const Array<W> a4 = matmul(a2, a2);
  const Array<W> a6 = matmul(a2, a4);
  const auto identity = eye<double>(a.shape(-1), a.device());
  const auto even_terms = [&](int first) -> Array<W> {
    const double* c = &pade[first];
    return matmul(a6, c[12] * a6 + c[10] * a4 + c[8] * a2) + c[6] * a6 + c[4] * a4 + c[2] * a2 +
           c[0] * identity;
  };
  const Array<W> odd = matmul(a, even_terms(1));
  const Array<W> even = even_terms(0);
  // Far from normal matrices make it look ill-conditioned, though its eigenvalues are near one.
  return linalg::solve(even - odd, even + odd,
                       {.overwrite_a = true, .allow_ill_conditioned = true});
}

// Squaring loses a slow rate beside a fast one. A triangle's diagonal is known, and is set anew.
template <class W>
Array<W> scale_and_square(const Array<W>& a, const Array<bool>& is_full) {
  const Array<double> counts = halvings(a);
  const double most = max(counts).item();
  if (!std::isfinite(most)) throw OverflowError("the norm of a overflows; scale it down");
  const Array<W> result = approximant<W>(a * pow(0.5, counts));
  const Array<W> ends = diagonal(result, 0, 1, 2);
  for (int done = 0;; ++done) {
    const Array<double> left = maximum(counts(ellipsis, 0) - done, 0.0);
    ends.assign(where(is_full(ellipsis, 0), ends, exp(diagonal(a, 0, 1, 2) * pow(0.5, left))));
    if (done == most) return result;
    result.assign(where(counts > done, matmul(result, result), result));
  }
}

// Lower triangles are turned over, so that no pivoting mixes their rows.
template <class W>
Array<W> exponentials(const Array<W>& a) {
  const auto has_upper_part = [](const Array<W>& m) -> Array<bool> {
    return any(triu(m, 1) != 0.0, {.axis = {1, 2}, .keepdims = true});
  };
  const Array<bool> stays = has_upper_part(a);
  const auto upright = [&](const Array<W>& m) -> Array<W> {
    return where(stays, m, swapaxes(m, 1, 2));
  };
  return upright(scale_and_square<W>(upright(a), stays && has_upper_part(swapaxes(a, 1, 2))));
}

UntypedArray inverse_of(const UntypedArray& a) {
  if (!dense::is_inexact(a.dtype) || a.dtype == dtype_of<float16>()) {
    throw ValueError(fmt::format("a matrix of {} has no negative powers; convert it with astype",
                                 name_of(a.dtype)));
  }
  return with_scalar_type(
      a.dtype, [&]<class T>(T /*type*/) { return linalg::inv(Array<const T>(a)).untyped(); });
}

}  // namespace

UntypedArray matrix_power(const UntypedArray& a, int64_t n) {
  if (a.shape.size() < 2 || a.shape[-1] != a.shape[-2]) require_square("a", a.shape);
  const Device device = a.buffer.device();
  if (n == 0) {
    const UntypedArray identity = dense::eye(a.shape[-1], a.shape[-1], 0, a.dtype, device);
    return copy(broadcast_to(identity, a.shape), device);
  }
  UntypedArray square = n < 0 ? inverse_of(a) : copy(a, device);
  std::optional<UntypedArray> product;
  for (uint64_t left = n < 0 ? -static_cast<uint64_t>(n) : n;;
       square = dense::matmul(square, square, {})) {
    if (left % 2 == 1) product = product ? dense::matmul(*product, square, {}) : square;
    left /= 2;
    if (left == 0) return *product;
  }
}

template <class T>
Array<T> expm(const Array<const T>& a) {
  using W = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  require_square("a", a.shape());
  const auto stack = Stack<T>::of(a);
  stack.require_finite("a");
  // The stack holds the transposes, whose exponentials are the transposes of those wanted.
  if (a.size() > 0) stack.elements.assign(exponentials<W>(astype<W>(stack.elements)));
  stack.require_in_range("the elements of the exponential of");
  return stack.result();
}

#define CUSK_INSTANTIATE(T) template Array<T> expm(const Array<const T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
