#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <cusk/core/detail/dense_members.hpp>
#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/core/error.hpp>

namespace cusk {

template <class T>
class Array;

/// An array, a const array, or anything whose eval() gives one, such as an expression.
template <class A>
concept ArrayLike = requires(A&& a) {
  {
    std::forward<A>(a).eval()
    } -> std::convertible_to<Array<const typename std::remove_cvref_t<A>::value_type>>;
};

/// An ArrayLike whose elements are T.
template <class A, class T>
concept ArrayLikeOf = ArrayLike<A> && std::same_as<typename std::remove_cvref_t<A>::value_type, T>;

namespace detail {

/// Elements that are not computed yet, such as an expression's.
template <class L>
concept Lazy = std::remove_cvref_t<L>::is_lazy;

template <class K>
concept IsKey = IsSubscript<std::remove_cvref_t<K>> || ArrayLike<K>;

template <class L, class T>
concept LazyOf = Lazy<L> &&
    (dtype_of<typename std::remove_cvref_t<L>::value_type>() == dtype_of<T>());

}  // namespace detail

/// An n-dimensional array on one device, as a shared handle like NumPy's.
///
/// Copying the handle shares the elements, and `=` on a named array rebinds it. Write with
/// `a.assign(b)` or `a(slices) = b`. `const Array<T>` fixes the handle, `Array<const T>` the
/// elements. Work goes to the current stream, and only functions that say so wait for it.
///
/// With <cusk/dense.hpp>, common functions are members too: `a.sum(1)`, `a.astype<float>()`.
template <class T>
class Array : public detail::DenseMembers<Array<T>> {
 public:
  using value_type = std::remove_const_t<T>;
  static_assert(detail::Element<value_type>,
                "an Array holds bool, an integer, a float or a complex");

  /// Shape (0,), on the CPU.
  Array() = default;
  ~Array() {
    if (is_frozen()) detail::note_lost_handle();
  }

  Array(const Array& other) : untyped_(other.untyped_) {}
  Array(Array&& other) noexcept : untyped_(other.release()) {}

  /// A read-only handle to the same elements.
  template <class Writable>
  requires std::same_as<T, const Writable> Array(const Array<Writable>& other)
      : untyped_(other.untyped()) {}

  /// Evaluates an expression into a new array.
  template <detail::LazyOf<value_type> Source>
  Array(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): never an Array
      : Array(std::forward<Source>(source).eval().untyped()) {}

  /// Wraps the caller's row-major memory without a copy. It must outlive all work on it.
  static Array borrow(T* pointer, const Shape& shape, Device device) {
    return borrow(pointer, shape, device, detail::row_major_strides(shape));
  }

  /// The same with strides, in elements. `pointer` is the element whose indices are all zero.
  static Array borrow(T* pointer, const Shape& shape, Device device, const Strides& strides) {
    return Array(detail::borrow(pointer, detail::dtype_of<value_type>(), shape, strides, device));
  }

  /// Rebinds. Throws ValueError if this array is borrowed, because the caller's memory would stay
  /// unwritten: use assign() to write, or reset() first to rebind.
  Array& operator=(const Array& other) & {
    if (this != &other) {
      prepare_rebinding(other, origin_ != Origin::placed || could_be_written_from(other));
      untyped_ = other.untyped_;
    }
    return *this;
  }
  Array& operator=(Array&& other) & {  // NOLINT(performance-noexcept-move-constructor)
    if (this != &other) {
      prepare_rebinding(other, origin_ == Origin::returned);
      untyped_ = other.release();
    }
    return *this;
  }

  /// `a(slices) = source` writes, as assign() does.
  Array& operator=(const Array& source) && {
    assign(source);
    return *this;
  }
  template <ArrayLike Source>
  Array& operator=(Source&& source) && {
    assign(std::forward<Source>(source));
    return *this;
  }
  Array& operator=(value_type value) && {
    assign(value);
    return *this;
  }

  /// Lets go of the elements, leaving shape (0,).
  void reset() {
    require_not_frozen();
    release();
  }

  // NOLINTNEXTLINE(performance-noexcept-swap): it throws during a recording
  friend void swap(Array& a, Array& b) {
    a.require_not_frozen();
    b.require_not_frozen();
    std::swap(a.untyped_, b.untyped_);
  }

  const Shape& shape() const { return untyped_.shape; }
  std::int64_t shape(int axis) const { return untyped_.shape[axis]; }
  const Strides& strides() const { return untyped_.strides; }
  int ndim() const { return untyped_.shape.size(); }
  std::int64_t size() const { return untyped_.size(); }
  std::size_t nbytes() const { return static_cast<std::size_t>(size()) * sizeof(T); }
  Device device() const { return untyped_.buffer.device(); }
  bool is_borrowed() const { return untyped_.buffer.is_borrowed(); }

  /// Whether the elements lie in row-major order without gaps.
  bool is_contiguous() const { return untyped_.is_contiguous(); }

  /// The first element's address on device(), for work on Stream::current().
  T* data() const {
    if constexpr (std::is_const_v<T>) {
      return reinterpret_cast<T*>(untyped_.data_to_read());
    } else {
      return reinterpret_cast<T*>(untyped_.data());
    }
  }

  /// A view, by NumPy's rules for integers, `slice`, `newaxis` and `ellipsis`.
  template <detail::IsSubscript... Subscripts>
  Array operator()(Subscripts... subscripts) const {
    return Array(detail::subscript(untyped_, {detail::to_subscript(subscripts)...}));
  }

  /// With <cusk/dense.hpp>: the same where some keys are masks or arrays of indices.
  template <detail::IsKey... Keys>
  requires(ArrayLike<Keys> || ...) auto operator()(Keys&&... keys) const {
    return needs_dense_select(untyped_, std::type_identity<T>{}, std::forward<Keys>(keys)...);
  }

  /// A view where the strides allow one, otherwise a copy. One extent may be -1.
  Array reshape(const Shape& shape) const { return Array(detail::reshape(untyped_, shape)); }

  /// A view with the axes reversed, or in the given order.
  Array transpose() const { return Array(detail::transpose(untyped_)); }
  Array transpose(const Axes& axes) const { return Array(detail::transpose(untyped_, axes)); }

  /// A view that repeats the elements to fill `shape`. Writing to repeated elements throws.
  Array broadcast_to(const Shape& shape) const {
    return Array(detail::broadcast_to(untyped_, shape));
  }

  /// A contiguous copy.
  Array<value_type> copy() const { return to(device()); }

  /// A contiguous copy on `target`, also if the array is already there. Waits if it leaves a GPU.
  Array<value_type> to(Device target) const {
    return Array<value_type>(detail::copy(untyped_, target));
  }

  /// Writes `source`, broadcast to this shape. It may overlap this array or be on another device.
  /// With <cusk/dense.hpp> it may be an expression, or have another element type.
  template <ArrayLike Source>
  void assign(Source&& source) const {
    static_assert(!std::is_const_v<T>, "an Array<const T> cannot be written");
    if constexpr (ArrayLikeOf<Source, value_type> && !detail::Lazy<Source>) {
      detail::assign(untyped_, std::forward<Source>(source).eval().untyped());
    } else {
      needs_dense_assign(untyped_, std::type_identity<T>{}, std::forward<Source>(source));
    }
  }

  /// Sets every element.
  void assign(value_type value) const {
    static_assert(!std::is_const_v<T>, "an Array<const T> cannot be written");
    detail::fill(untyped_, &value);
  }

  /// The value of an array with one element. Waits.
  value_type item() const {
    detail::require_one_element(untyped_);
    value_type value{};
    detail::to_host(untyped_, &value);
    return value;
  }

  /// For `if (any(mask))`. Waits.
  explicit operator bool() const requires std::same_as<value_type, bool> { return item(); }

  /// The elements in row-major order. Waits.
  std::vector<value_type> to_vector() const {
    const auto count = static_cast<std::size_t>(size());
    // std::vector<bool> has no contiguous storage to copy into.
    std::vector<std::conditional_t<std::is_same_v<value_type, bool>, char, value_type>> host(count);
    detail::to_host(untyped_, host.data());
    if constexpr (std::is_same_v<value_type, bool>) {
      return {host.begin(), host.end()};
    } else {
      return host;
    }
  }

  /// The array itself; see ArrayLike.
  Array eval() const { return *this; }

  /// Prints as NumPy's `print` does. Waits.
  friend std::ostream& operator<<(std::ostream& out, const Array& array) {
    detail::print(out, array.untyped_);
    return out;
  }

  // For cusk's own modules: detail::UntypedArray is not a stable interface.
  explicit Array(detail::UntypedArray untyped)
      : untyped_(std::move(untyped)), origin_(Origin::returned) {}
  const detail::UntypedArray& untyped() const { return untyped_; }

 private:
  // How this handle came by its elements.
  enum class Origin : std::uint8_t {
    returned,  // It is the very object that a cusk function returned.
    bound,     // By `=` from such an object, as a member or a variable declared earlier is.
    placed,    // By a copy or a move of any other, as a container's elements are.
  };

  static detail::UntypedArray unbound() noexcept {
    return {Buffer(), 0, detail::dtype_of<value_type>(), Shape(0), Strides(1)};
  }

  // A replay cannot rebind, so a handle from outside a block is frozen while that is recorded.
  bool is_frozen() const noexcept {
    const std::uint32_t recording = detail::recording_number();
    return recording != 0 && recording != born_in_recording_;
  }

  void require_not_frozen() const {
    if (is_frozen()) detail::throw_rebinding_in_recording();
  }

  detail::UntypedArray release() noexcept {
    if (is_frozen()) return untyped_;
    origin_ = Origin::placed;
    return std::exchange(untyped_, unbound());
  }

  bool could_be_written_from(const Array& source) const {
    return !std::is_const_v<T> && is_borrowed() &&
           detail::looks_like_write(untyped_, source.untyped_);
  }

  // Containers shuffle their elements with `=`, which to the compiler is the same as a user's slip.
  // The handles' origins tell the two apart, and so does a copy that assign() could have made.
  void prepare_rebinding(const Array& source, bool may_be_slip) {
    require_not_frozen();
    const bool from_result = source.origin_ == Origin::returned;
    if (is_borrowed() && (may_be_slip || from_result)) detail::throw_rebinding_borrowed();
    origin_ = from_result ? Origin::bound : Origin::placed;
  }

  detail::UntypedArray untyped_ = unbound();
  Origin origin_ = Origin::placed;
  std::uint32_t born_in_recording_ = detail::recording_number();
};

/// NumPy's function forms of the members.
template <ArrayLike A>
auto reshape(A&& array, const Shape& shape) {
  return std::forward<A>(array).eval().reshape(shape);
}
template <ArrayLike A>
auto transpose(A&& array) {
  return std::forward<A>(array).eval().transpose();
}
template <ArrayLike A>
auto transpose(A&& array, const Axes& axes) {
  return std::forward<A>(array).eval().transpose(axes);
}
template <ArrayLike A>
auto broadcast_to(A&& array, const Shape& shape) {
  return std::forward<A>(array).eval().broadcast_to(shape);
}

/// The array itself if it is contiguous, otherwise a copy.
template <ArrayLike A>
auto ascontiguousarray(A&& array) {
  const auto evaluated = std::forward<A>(array).eval();
  return std::remove_const_t<decltype(evaluated)>(detail::contiguous(evaluated.untyped()));
}

}  // namespace cusk
