#pragma once

// Reading and writing by masks and by arrays of indices.

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/axis_options.hpp>
#include <cusk/dense/operators.hpp>
#include <cusk/dense/shapes.hpp>

namespace cusk {

/// What becomes of an index outside an axis. Only `raise` waits, so a Graph needs another.
enum class IndexMode : std::uint8_t {
  raise,  ///< IndexError, before anything is written. Negative indices count from the end.
  wrap,
  clip,  ///< The nearer end; a negative index is 0.
};

struct IndexOptions {
  detail::ByName by_name{};
  AxisSelection axis{};  ///< Without one, indices count through the flattened array.
  IndexMode mode = IndexMode::raise;
};

struct AddAtOptions {
  detail::ByName by_name{};
  AxisSelection axis = 0;
  IndexMode mode = IndexMode::raise;
};

namespace detail::dense {

UntypedArray take(const UntypedArray& a, const Term& indices, const IndexOptions& options);
void put(const UntypedArray& a, const Term& indices, const Term& values,
         const IndexOptions& options);
void add_at(const UntypedArray& a, const Term& indices, const Term& values,
            const AddAtOptions& options);
UntypedArray flatnonzero(const Term& x);
Arrays nonzero(const Term& x);

using Key = std::variant<Subscript, Term>;

class Selected {
 public:
  Selected(const UntypedArray& array, const std::vector<Key>& keys);

  Device device() const { return view_.buffer.device(); }
  Shape shape() const;
  Term read() const;
  void write(const Term& values) const;
  void update(Op op, const Term& values) const;

 private:
  bool is_whole_mask_for(const Term& values) const;
  void write_under_mask(const Term& values) const;

  UntypedArray view_;  ///< After the slices, with the indexed axes together from `first_` on.
  Deferred values_;
  int first_ = 0;
  std::vector<Deferred> keys_;
};

template <class K>
Key key_of(K&& key) {
  if constexpr (ArrayLike<K>) {
    static_assert(!is_inexact(dtype<K>), "an array is indexed by masks or arrays of integers");
    return term_of(std::forward<K>(key));
  } else {
    return Key(std::in_place_index<0>, to_subscript(key));
  }
}

}  // namespace detail::dense

/// What `a(mask)` and `a(slice(), columns)` give: read it like an expression, or assign to it.
///
/// It waits, to count the mask or to check the indices, unless a scalar is written under a mask.
/// Where indices repeat, the last value is written; add_at adds them all.
template <class T>
class [[nodiscard]] Indexed : public detail::LazyArray<Indexed<T>, std::remove_const_t<T>> {
 public:
  Indexed(const Indexed&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator): it writes elements, and yields nothing
  template <Operand X>
  void operator=(X&& values) && {
    detail::dense::require_assignable<T, X>();
    selected_.write(detail::dense::term_of(std::forward<X>(values)));
  }
  // NOLINTEND(misc-unconventional-assign-operator)

#define CUSK_UPDATE(symbol, op)                                 \
  template <Operand X>                                          \
  void operator symbol##=(X&& values)&& {                       \
    using namespace detail::dense;                              \
    require_updatable<Op::op, T, X>();                          \
    selected_.update(Op::op, term_of(std::forward<X>(values))); \
  }
  CUSK_ARITHMETIC_OPERATORS(CUSK_UPDATE)
#undef CUSK_UPDATE

  Shape shape() const { return selected_.shape(); }
  std::int64_t shape(int axis) const { return shape()[axis]; }
  int ndim() const { return shape().size(); }
  std::int64_t size() const { return detail::checked_size(shape(), detail::dense::boolean); }
  Device device() const { return selected_.device(); }

  // For cusk's own modules.
  explicit Indexed(detail::dense::Selected selected) : selected_(std::move(selected)) {}
  detail::dense::Term term() const { return selected_.read(); }

 private:
  const detail::dense::Selected selected_;
};

namespace detail {

template <class T, class... Keys>
Indexed<T> needs_dense_select(const UntypedArray& array, std::type_identity<T> /*tag*/,
                              Keys&&... keys) {
  return Indexed<T>({array, {dense::key_of(std::forward<Keys>(keys))...}});
}

}  // namespace detail

/// The elements at `indices`, whose axes take the place of the indexed one.
template <ArrayLike A, Operand Indices>
auto take(A&& a, Indices&& indices, const IndexOptions& options = {}) {
  using namespace detail::dense;
  static_assert(is_integer(dtype<Indices>), "indices are integers");
  return CopyOf<A>(detail::dense::take(array_of(std::forward<A>(a)),
                                       term_of(std::forward<Indices>(indices)), options));
}
template <ArrayLike A, Operand Indices, detail::AxisArgument Axis>
auto take(A&& a, Indices&& indices, Axis axis) {
  return cusk::take(std::forward<A>(a), std::forward<Indices>(indices), {.axis = axis});
}

template <ArrayLike A>
auto take(A&& a, std::initializer_list<std::int64_t> indices, const IndexOptions& options = {}) {
  const auto listed = asarray(indices, a.device());
  return cusk::take(std::forward<A>(a), listed, options);
}

/// Writes the elements that `take` would read; the last of repeated indices counts. Without an
/// axis, too few values start over, as in NumPy. With one, they are broadcast.
template <class T, Operand Indices, Operand Values>
void put(const Array<T>& a, Indices&& indices, Values&& values, const IndexOptions& options = {}) {
  using namespace detail::dense;
  static_assert(is_integer(dtype<Indices>), "indices are integers");
  require_assignable<T, Values>();
  detail::dense::put(a.untyped(), term_of(std::forward<Indices>(indices)),
                     term_of(std::forward<Values>(values)), options);
}

template <class T, Operand Values>
void put(const Array<T>& a, std::initializer_list<std::int64_t> indices, Values&& values,
         const IndexOptions& options = {}) {
  cusk::put(a, asarray(indices, a.device()), std::forward<Values>(values), options);
}

/// numpy.add.at: adds every value, also where indices repeat. The result repeats bit for bit.
template <class T, Operand Indices, Operand Values>
void add_at(const Array<T>& a, Indices&& indices, Values&& values,
            const AddAtOptions& options = {}) {
  using namespace detail::dense;
  static_assert(is_integer(dtype<Indices>), "indices are integers");
  require_updatable<Op::add, T, Values>();
  detail::dense::add_at(a.untyped(), term_of(std::forward<Indices>(indices)),
                        term_of(std::forward<Values>(values)), options);
}

/// The indices of the elements that are not zero, in an array for each axis. Waits.
template <ArrayLike X>
std::vector<Array<std::int64_t>> nonzero(X&& x) {
  using namespace detail::dense;
  return typed_all<Array<std::int64_t>>(detail::dense::nonzero(term_of(std::forward<X>(x))));
}

/// Their positions in the flattened array. Waits.
template <ArrayLike X>
Array<std::int64_t> flatnonzero(X&& x) {
  using namespace detail::dense;
  return Array<std::int64_t>(detail::dense::flatnonzero(term_of(std::forward<X>(x))));
}

}  // namespace cusk
