#pragma once

// `asarray`, `empty`, `zeros`, `ones` and `full` are in core.

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/expression.hpp>

namespace cusk {

struct LinspaceOptions {
  detail::ByName by_name{};
  bool endpoint = true;
};

enum class Indexing : std::uint8_t {
  xy,  ///< The first two axes are swapped, as in a picture.
  ij,
};

struct MeshgridOptions {
  detail::ByName by_name{};
  Indexing indexing = Indexing::xy;
  bool sparse = false;  ///< Leaves the other axes at length one, to be broadcast.
};

namespace detail::dense {

UntypedArray arange(std::int64_t start, std::int64_t stop, std::int64_t step, DType dtype,
                    Device device);
UntypedArray arange(double start, double stop, double step, DType dtype, Device device);
UntypedArray linspace(double start, double stop, std::int64_t num, bool endpoint, DType dtype,
                      Device device);
UntypedArray eye(std::int64_t rows, std::int64_t columns, std::int64_t k, DType dtype,
                 Device device);
UntypedArray diag(const UntypedArray& v, std::int64_t k);
UntypedArray triangle(const Term& m, std::int64_t k, bool lower);
UntypedArray grid_of(const UntypedArray& values, Shape lengths, int number,
                     const MeshgridOptions& options);

template <class N>
concept RealNumber = std::is_arithmetic_v<N>;

template <class T, class Otherwise>
using Either = std::conditional_t<std::is_void_v<T>, Otherwise, T>;

template <class T, class A>
using LikeType = Either<T, typename std::remove_cvref_t<A>::value_type>;

template <class... Results, class... Arrays>
auto meshgrid(const MeshgridOptions& options, const Arrays&... arrays) {
  const Shape lengths(arrays.size()...);
  int number = 0;
  using Common = std::common_type_t<Results...>;
  static_assert((std::is_same_v<Results, Common> && ...), "meshgrid needs one element type");
  return std::array<Common, sizeof...(Arrays)>{
      Common(grid_of(arrays, lengths, number++, options))...};
}

}  // namespace detail::dense

/// An array with `a`'s shape, device and, unless T is given, element type.
template <class T = void, ArrayLike A>
auto empty_like(const A& a) {
  return empty<detail::dense::LikeType<T, A>>(a.shape(), a.device());
}
template <class T = void, ArrayLike A>
auto zeros_like(const A& a) {
  return zeros<detail::dense::LikeType<T, A>>(a.shape(), a.device());
}
template <class T = void, ArrayLike A>
auto ones_like(const A& a) {
  return ones<detail::dense::LikeType<T, A>>(a.shape(), a.device());
}
template <class T = void, ArrayLike A>
auto full_like(const A& a, detail::dense::LikeType<T, A> value) {
  return full(a.shape(), value, a.device());
}

/// From `start` up to but not `stop`. Unless T is given, integers make int64 and floats float64.
template <class T = void, detail::dense::RealNumber Start, detail::dense::RealNumber Stop,
          detail::dense::RealNumber Step = int>
auto arange(Start start, Stop stop, Step step = 1, Device device = Device::current()) {
  using namespace detail;
  if constexpr (std::is_integral_v<std::common_type_t<Start, Stop, Step>>) {
    using Result = dense::Either<T, std::int64_t>;
    return Array<Result>(
        dense::arange(to_int64(start), to_int64(stop), to_int64(step), dtype_of<Result>(), device));
  } else {
    using Result = dense::Either<T, double>;
    return Array<Result>(dense::arange(static_cast<double>(start), static_cast<double>(stop),
                                       static_cast<double>(step), dtype_of<Result>(), device));
  }
}
template <class T = void, detail::dense::RealNumber Start, detail::dense::RealNumber Stop>
auto arange(Start start, Stop stop, Device device) {
  return arange<T>(start, stop, 1, device);
}
template <class T = void, detail::dense::RealNumber Stop>
auto arange(Stop stop, Device device = Device::current()) {
  return arange<T>(0, stop, 1, device);
}

template <detail::Element T = double>
Array<T> linspace(double start, double stop, std::int64_t num = 50,
                  const LinspaceOptions& options = {}, Device device = Device::current()) {
  return Array<T>(
      detail::dense::linspace(start, stop, num, options.endpoint, detail::dtype_of<T>(), device));
}
template <detail::Element T = double, std::same_as<Device> OnDevice>
Array<T> linspace(double start, double stop, std::int64_t num, OnDevice device) {
  return linspace<T>(start, stop, num, {}, device);
}

/// Ones on the diagonal `k` places above the main one.
template <detail::Element T = double>
Array<T> eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
             Device device = Device::current()) {
  return Array<T>(detail::dense::eye(rows, columns, k, detail::dtype_of<T>(), device));
}
template <detail::Element T = double>
Array<T> eye(std::int64_t n, Device device = Device::current()) {
  return eye<T>(n, n, 0, device);
}

/// A matrix with a vector on diagonal `k`, or a copy of that diagonal of a matrix.
template <ArrayLike A>
auto diag(A&& v, std::int64_t k = 0) {
  using namespace detail::dense;
  return CopyOf<A>(detail::dense::diag(array_of(std::forward<A>(v)), k));
}

/// A copy with zeros above (tril) or below (triu) diagonal `k` of the last two axes.
template <ArrayLike A>
auto tril(A&& m, std::int64_t k = 0) {
  using namespace detail::dense;
  return CopyOf<A>(triangle(term_of(std::forward<A>(m)), k, true));
}
template <ArrayLike A>
auto triu(A&& m, std::int64_t k = 0) {
  using namespace detail::dense;
  return CopyOf<A>(triangle(term_of(std::forward<A>(m)), k, false));
}

/// `auto [x, y] = meshgrid(xs, ys)`, for two or three arrays of one element type.
template <ArrayLike X, ArrayLike Y>
auto meshgrid(X&& x, Y&& y, const MeshgridOptions& options = {}) {
  using namespace detail::dense;
  return detail::dense::meshgrid<CopyOf<X>, CopyOf<Y>>(options, array_of(std::forward<X>(x)),
                                                       array_of(std::forward<Y>(y)));
}
template <ArrayLike X, ArrayLike Y, ArrayLike Z>
auto meshgrid(X&& x, Y&& y, Z&& z, const MeshgridOptions& options = {}) {
  using namespace detail::dense;
  return detail::dense::meshgrid<CopyOf<X>, CopyOf<Y>, CopyOf<Z>>(
      options, array_of(std::forward<X>(x)), array_of(std::forward<Y>(y)),
      array_of(std::forward<Z>(z)));
}

}  // namespace cusk
