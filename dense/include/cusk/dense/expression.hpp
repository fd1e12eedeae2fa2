#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include <cusk/core/array.hpp>
#include <cusk/dense/detail/term.hpp>

namespace cusk {

/// An ArrayLike or a C++ scalar.
template <class X>
concept Operand = ArrayLike<X> || detail::Element<std::remove_cvref_t<X>>;

namespace detail {

#define CUSK_EVALUATING_MEMBER(name)                                            \
  template <class... Arguments>                                                 \
  auto name(Arguments&&... arguments)&& {                                       \
    return std::move(*this).eval().name(std::forward<Arguments>(arguments)...); \
  }                                                                             \
  template <class... Arguments>                                                 \
  auto name(Arguments&&... arguments) const& {                                  \
    return eval().name(std::forward<Arguments>(arguments)...);                  \
  }

/// What expressions and selections share: an Array's members, for rvalues only.
template <class Self, class T>
class LazyArray : public DenseMembers<Self> {
 public:
  using value_type = T;
  static constexpr bool is_lazy = true;

  /// Computes the elements into a new array.
  Array<T> eval() && { return Array<T>(dense::evaluate(static_cast<Self&>(*this).term())); }

  Array<T> eval() const& {
    static_assert(sizeof(T) == 0,
                  "an expression kept in a variable would read its arrays later, when they may "
                  "have changed: declare the variable as Array<T>, or use auto x = eval(...)");
    return {};
  }

  // These evaluate first.
  CUSK_EVALUATING_MEMBER(item)
  CUSK_EVALUATING_MEMBER(to_vector)
  CUSK_EVALUATING_MEMBER(to)
  CUSK_EVALUATING_MEMBER(operator())
  Array<T> copy() && { return std::move(*this).eval(); }
  Array<T> copy() const& { return eval(); }
  Array<T> transpose() && { return std::move(*this).eval().transpose(); }
  Array<T> transpose() const& { return eval(); }
  Array<T> transpose(const Axes& axes) && { return std::move(*this).eval().transpose(axes); }
  Array<T> transpose(const Axes& /*axes*/) const& { return eval(); }
  Array<T> reshape(const Shape& shape) && { return std::move(*this).eval().reshape(shape); }
  Array<T> reshape(const Shape& /*shape*/) const& { return eval(); }

  explicit operator bool() && requires std::same_as<T, bool> { return std::move(*this).item(); }

  friend std::ostream& operator<<(std::ostream& out, Self&& lazy) {
    return out << std::move(lazy).eval();
  }
};

#undef CUSK_EVALUATING_MEMBER

}  // namespace detail

/// Element-wise work that has not run yet. It becomes one kernel when it is assigned, reduced or
/// turned into an Array. Only an rvalue is accepted, so it cannot be kept until its arrays change.
template <class T>
class [[nodiscard]] Expression : public detail::LazyArray<Expression<T>, T> {
 public:
  const Shape& shape() const { return term_.peek().shape(); }
  std::int64_t shape(int axis) const { return shape()[axis]; }
  int ndim() const { return shape().size(); }
  std::int64_t size() const { return term_.peek().size(); }
  Device device() const { return term_.peek().device(); }

  // For cusk's own modules.
  explicit Expression(detail::dense::Term term) : term_(std::move(term)) {}
  const detail::dense::Term& term() const { return term_.take(); }

 private:
  detail::dense::Deferred term_;
};

/// An expression's elements in a new array, or an array itself.
template <ArrayLike A>
auto eval(A&& a) {
  return std::forward<A>(a).eval();
}

namespace detail {
namespace dense {

template <class X>
constexpr OperandType operand_type() {
  using Plain = std::remove_cvref_t<X>;
  if constexpr (Element<Plain>) {
    return {dtype_of<Plain>(), true};
  } else {
    return {dtype_of<typename Plain::value_type>(), false};
  }
}

template <class X>
inline constexpr DType dtype = operand_type<X>().dtype;

template <class A, class B>
inline constexpr DType promoted = promote(operand_type<A>(), operand_type<B>());

template <int Id>
using ArrayOf = Array<TypeOf<Id>>;

template <int Id>
using ExpressionOf = Expression<TypeOf<Id>>;

/// A new array with A's element type.
template <class A>
using CopyOf = Array<typename std::remove_cvref_t<A>::value_type>;

/// A view of A's elements, read-only if they are.
template <class A>
using ViewOf = std::remove_cvref_t<decltype(std::declval<A>().eval())>;

template <class A>
concept RealArray = ArrayLike<A> &&(dtype<A>.kind != Kind::complex);

template <class A>
UntypedArray array_of(A&& a) {
  return std::forward<A>(a).eval().untyped();
}

template <class X>
Term term_of(X&& x) {
  if constexpr (Element<std::remove_cvref_t<X>>) {
    return Term(x);
  } else if constexpr (Lazy<X> && !std::is_reference_v<X>) {
    return x.term();
  } else if constexpr (requires { x.untyped(); }) {
    return Term(x.untyped());
  } else {
    // For a named expression, this is the compile error that says what to do.
    return Term(array_of(std::forward<X>(x)));
  }
}

template <class T, class Source>
constexpr void require_assignable() {
  static_assert(!std::is_const_v<T>, "an Array<const T> cannot be written");
  static_assert(is_complex<std::remove_const_t<T>> || dtype<Source>.kind != Kind::complex,
                "this would drop imaginary parts: use real() or abs()");
}

}  // namespace dense

template <class T, class Source>
void needs_dense_assign(const UntypedArray& target, std::type_identity<T> /*tag*/,
                        Source&& source) {
  dense::require_assignable<T, Source>();
  dense::store(target, dense::term_of(std::forward<Source>(source)));
}

}  // namespace detail
}  // namespace cusk
