#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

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

/// An n-dimensional array on one device, as a shared handle like NumPy's.
///
/// Copying the handle shares the elements, and `=` on a named array rebinds it. Write with
/// `a.assign(b)` or `a(slices) = b`. `const Array<T>` fixes the handle, `Array<const T>` the
/// elements. Work goes to the current stream, and only functions that say so wait for it.
template <class T>
class Array {
 public:
  using value_type = std::remove_const_t<T>;
  static_assert(detail::Element<value_type>,
                "an Array holds bool, an integer, a float or a complex");

  /// Shape (0,), on the CPU.
  Array() = default;
  ~Array() = default;

  Array(const Array& other) : untyped_(other.untyped_) {}
  Array(Array&& other) noexcept : untyped_(other.release()) {}

  /// A read-only handle to the same elements.
  template <class Writable>
  requires std::same_as<T, const Writable> Array(const Array<Writable>& other)
      : untyped_(other.untyped()) {}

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
      prepare_rebinding(other, origin_ != Origin::placed);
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
  template <ArrayLikeOf<value_type> Source>
  Array& operator=(Source&& source) && {
    assign(std::forward<Source>(source));
    return *this;
  }
  Array& operator=(value_type value) && {
    assign(value);
    return *this;
  }

  /// Lets go of the elements, leaving shape (0,).
  void reset() noexcept { release(); }

  friend void swap(Array& a, Array& b) noexcept { std::swap(a.untyped_, b.untyped_); }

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
  T* data() const { return reinterpret_cast<T*>(untyped_.data()); }

  /// A view, by NumPy's rules for integers, `slice`, `newaxis` and `ellipsis`.
  template <detail::IsSubscript... Subscripts>
  Array operator()(Subscripts... subscripts) const {
    return Array(detail::subscript(untyped_, {detail::to_subscript(subscripts)...}));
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
  template <ArrayLikeOf<value_type> Source>
  void assign(Source&& source) const {
    static_assert(!std::is_const_v<T>, "an Array<const T> cannot be written");
    detail::assign(untyped_, std::forward<Source>(source).eval().untyped());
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

  detail::UntypedArray release() noexcept {
    origin_ = Origin::placed;
    return std::exchange(untyped_, unbound());
  }

  // Containers shuffle their elements with `=`, which to the compiler is the same as a user's slip.
  // Only the handles' origins tell the two apart.
  void prepare_rebinding(const Array& source, bool named_by_user) {
    const bool from_result = source.origin_ == Origin::returned;
    if (is_borrowed() && (named_by_user || from_result)) detail::throw_rebinding_borrowed();
    origin_ = from_result ? Origin::bound : Origin::placed;
  }

  detail::UntypedArray untyped_ = unbound();
  Origin origin_ = Origin::placed;
};

/// NumPy's function forms of the members.
template <class T>
Array<T> reshape(const Array<T>& array, const Shape& shape) {
  return array.reshape(shape);
}
template <class T>
Array<T> transpose(const Array<T>& array) {
  return array.transpose();
}
template <class T>
Array<T> transpose(const Array<T>& array, const Axes& axes) {
  return array.transpose(axes);
}
template <class T>
Array<T> broadcast_to(const Array<T>& array, const Shape& shape) {
  return array.broadcast_to(shape);
}

/// The array itself if it is contiguous, otherwise a copy.
template <class T>
Array<T> ascontiguousarray(const Array<T>& array) {
  if (array.is_contiguous()) return array;
  return array.copy();
}

}  // namespace cusk
