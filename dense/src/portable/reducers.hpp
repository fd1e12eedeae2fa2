#pragma once

// A reducer makes a State `of` each value and its position, merges states in any order, and
// finishes the last one. T is Int64, Uint64, double or Complex<double>.

#include "portable/comparisons.hpp"

namespace cusk::detail::scalar {

template <class T>
struct Sum {
  using State = T;
  static T identity() { return cast<T>(0); }
  static T of(T value, Int64 /*position*/) { return value; }
  static T merge(T a, T b) { return add(a, b); }
  static T finish(T state, double /*divisor*/) { return state; }
};

template <class T>
struct Mean : Sum<T> {
  static T finish(T state, double divisor) {
    if constexpr (is_complex<T>) {
      return {state.re / divisor, state.im / divisor};
    } else {
      return state / divisor;
    }
  }
};

template <class T>
struct RootMean : Sum<T> {
  static T finish(T state, double divisor) { return sqrt(state / divisor); }
};

template <class T>
struct Product : Sum<T> {
  static T identity() { return cast<T>(1); }
  static T merge(T a, T b) {
    if constexpr (is_complex<T>) {
      // The identity's zero would turn an infinity into NaN.
      if (equal(a, identity())) return b;
      if (equal(b, identity())) return a;
    }
    return multiply(a, b);
  }
};

template <class T>
struct Least : Sum<T> {
  static T identity() {
    if constexpr (Float<T>) {
      return infinity<T>();
    } else {
      return static_cast<T>(~0UL >> (is_signed<T> ? 1 : 0));
    }
  }
  static T merge(T a, T b) { return minimum(a, b); }
};

template <class T>
struct Greatest : Sum<T> {
  static T identity() {
    if constexpr (Float<T>) {
      return -infinity<T>();
    } else {
      return invert(Least<T>::identity());
    }
  }
  static T merge(T a, T b) { return maximum(a, b); }
};

/// The first NaN, or else the first of the least or greatest values.
template <class T, bool Largest, bool GivesPosition>
struct FirstExtreme {
  struct State {
    T value;
    Int64 position;
  };
  static State identity() { return {cast<T>(0), -1}; }
  static State of(T value, Int64 position) { return {value, position}; }

  static State merge(State a, State b) {
    if (a.position < 0 || b.position < 0) return a.position < 0 ? b : a;
    if (isnan(a.value) != isnan(b.value)) return isnan(a.value) ? a : b;
    if (less(a.value, b.value)) return Largest ? b : a;
    if (less(b.value, a.value)) return Largest ? a : b;
    return a.position < b.position ? a : b;
  }

  static auto finish(State state, double /*divisor*/) {
    if constexpr (GivesPosition) {
      return state.position;
    } else {
      return state.value;
    }
  }
};

template <class T>
using FirstLeast = FirstExtreme<T, false, false>;
template <class T>
using FirstGreatest = FirstExtreme<T, true, false>;
template <class T>
using PositionOfLeast = FirstExtreme<T, false, true>;
template <class T>
using PositionOfGreatest = FirstExtreme<T, true, true>;

/// The Euclidean norm in one pass, with tiny and huge values scaled and summed apart.
/// J. L. Blue, "A Portable Fortran Program to Find the Euclidean Norm of a Vector" (1978).
template <class T>
struct Length {
  struct State {
    double tiny, middling, huge;
  };
  static constexpr double scale = 0x1p600;

  static State identity() { return {0, 0, 0}; }

  static State of(T value, [[maybe_unused]] Int64 position) {
    if constexpr (is_complex<T>) {
      return merge(of_real(value.re), of_real(value.im));
    } else {
      return of_real(value);
    }
  }

  static State of_real(double x) {
    if (abs(x) > 0x1p480) return {0, 0, square(x * (1 / scale))};
    if (abs(x) < 0x1p-480) return {square(x * scale), 0, 0};
    return {0, x * x, 0};
  }

  static State merge(State a, State b) {
    return {a.tiny + b.tiny, a.middling + b.middling, a.huge + b.huge};
  }

  static double finish(State sums, double /*divisor*/) {
    if (sums.huge > 0) return sqrt(sums.huge + sums.middling / scale / scale) * scale;
    if (sums.middling == 0) return sqrt(sums.tiny) / scale;
    return sqrt(sums.middling + sums.tiny / scale / scale);
  }
};

}  // namespace cusk::detail::scalar
