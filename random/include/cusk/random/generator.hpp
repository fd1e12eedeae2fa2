#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/random/detail/draws.hpp>

namespace cusk::random {

/// NumPy's Generator, on Philox4x32-10. A value depends on the seed and its position alone, so it
/// is the same on every device, in every shape, and however the draws are split into calls.
///
/// Each distribution has two forms. Given a shape, it returns a new array on the current device.
/// Given an array or a view, it fills that in row-major order. Neither waits.
///
/// A copy repeats the original's numbers. One generator serves one thread at a time: see spawn().
/// A draw throws while a Graph is recorded, since each replay would repeat it. A draw that throws
/// leaves the state as it was.
class Generator {
 public:
  /// Seeded by the operating system.
  Generator();
  explicit Generator(std::uint64_t seed) : state_{.seed = seed} {}

  /// Goes on where state() was taken.
  static Generator from_state(const State& state);
  State state() const { return state_; }

  /// Skips as many elements of any distribution, in constant time.
  Generator& advance(std::uint64_t draws);

  /// New generators, independent of this one, of each other and of those of earlier calls.
  std::vector<Generator> spawn(std::int64_t children);

  /// Uniform on [0, 1).
  template <detail::draws::Floating T = double>
  Array<T> random(const Shape& shape) {
    return fill(empty<T>(shape), UniformOptions{});
  }
  template <detail::draws::FloatingArray Out>
  void random(const Out& out) {
    fill(out, UniformOptions{});
  }

  /// Uniform on [low, high): rounding never gives `high`.
  template <detail::draws::Floating T = double>
  Array<T> uniform(const Shape& shape, const UniformOptions& options = {}) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void uniform(const Out& out, const UniformOptions& options = {}) {
    fill(out, options);
  }

  /// Each integer of [low, high) with exactly the same chance.
  template <std::integral T = std::int64_t>
  Array<T> integers(const Shape& shape, const IntegersOptions& options) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::IntegerArray Out>
  void integers(const Out& out, const IntegersOptions& options) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> standard_normal(const Shape& shape) {
    return fill(empty<T>(shape), NormalOptions{});
  }
  template <detail::draws::FloatingArray Out>
  void standard_normal(const Out& out) {
    fill(out, NormalOptions{});
  }

  template <detail::draws::Floating T = double>
  Array<T> normal(const Shape& shape, const NormalOptions& options = {}) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void normal(const Out& out, const NormalOptions& options = {}) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> lognormal(const Shape& shape, const LognormalOptions& options = {}) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void lognormal(const Out& out, const LognormalOptions& options = {}) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> exponential(const Shape& shape, const ExponentialOptions& options = {}) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void exponential(const Out& out, const ExponentialOptions& options = {}) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> gamma(const Shape& shape, const GammaOptions& options) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void gamma(const Out& out, const GammaOptions& options) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> beta(const Shape& shape, const BetaOptions& options) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void beta(const Out& out, const BetaOptions& options) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> chisquare(const Shape& shape, const ChisquareOptions& options) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void chisquare(const Out& out, const ChisquareOptions& options) {
    fill(out, options);
  }

  template <detail::draws::Floating T = double>
  Array<T> standard_t(const Shape& shape, const StandardTOptions& options) {
    return fill(empty<T>(shape), options);
  }
  template <detail::draws::FloatingArray Out>
  void standard_t(const Out& out, const StandardTOptions& options) {
    fill(out, options);
  }

  Array<std::int64_t> poisson(const Shape& shape, const PoissonOptions& options = {}) {
    return fill(empty<std::int64_t>(shape), options);
  }
  template <detail::draws::Int64Array Out>
  void poisson(const Out& out, const PoissonOptions& options = {}) {
    fill(out, options);
  }

  Array<std::int64_t> binomial(const Shape& shape, const BinomialOptions& options) {
    return fill(empty<std::int64_t>(shape), options);
  }
  template <detail::draws::Int64Array Out>
  void binomial(const Out& out, const BinomialOptions& options) {
    fill(out, options);
  }

  /// A sample of the integers below `n`. Waits if it has weights or does not replace.
  Array<std::int64_t> choice(std::int64_t n, const Shape& shape,
                             const ChoiceOptions& options = {}) {
    auto out = empty<std::int64_t>(shape, options.p ? options.p->device() : Device::current());
    choice(n, out, options);
    return out;
  }
  template <detail::draws::Int64Array Out>
  void choice(std::int64_t n, const Out& out, const ChoiceOptions& options = {}) {
    detail::draws::choose(state_, n, out.untyped(), options);
  }

  /// A sample of the slices of `a` along an axis, which `shape` replaces.
  template <ArrayLike A>
  auto choice(A&& a, const Shape& shape, const ChoiceOptions& options = {}) {
    const auto items = std::forward<A>(a).eval();
    auto out = empty<typename decltype(items)::value_type>(
        detail::draws::shape_of_choice(items.shape(), shape, options.axis), items.device());
    choice(items, out, options);
    return out;
  }
  template <detail::draws::Writable Out, ArrayLikeOf<typename Out::value_type> A>
  void choice(A&& a, const Out& out, const ChoiceOptions& options = {}) {
    detail::draws::choose(state_, std::forward<A>(a).eval().untyped(), out.untyped(), options);
  }

  /// The integers below `n`, in a random order.
  Array<std::int64_t> permutation(std::int64_t n) {
    auto out = empty<std::int64_t>(n < 0 ? 0 : n);
    permutation(n, out);
    return out;
  }
  template <detail::draws::Int64Array Out>
  void permutation(std::int64_t n, const Out& out) {
    detail::draws::permute(state_, n, out.untyped());
  }

  /// The slices of `x` along an axis, in a random order.
  template <ArrayLike X>
  auto permutation(X&& x, const ShuffleOptions& options = {}) {
    const auto items = std::forward<X>(x).eval();
    auto out = empty<typename decltype(items)::value_type>(items.shape(), items.device());
    permutation(items, out, options);
    return out;
  }
  template <detail::draws::Writable Out, ArrayLikeOf<typename Out::value_type> X>
  void permutation(X&& x, const Out& out, const ShuffleOptions& options = {}) {
    detail::draws::permute(state_, std::forward<X>(x).eval().untyped(), out.untyped(),
                           options.axis);
  }

  /// The same in place, through a temporary.
  template <detail::draws::Writable X>
  void shuffle(const X& x, const ShuffleOptions& options = {}) {
    permutation(x, x, options);
  }

 private:
  template <class T, class Options>
  Array<T> fill(const Array<T>& out, const Options& options) {
    detail::draws::draw(state_, out.untyped(), options);
    return Array<T>(out.untyped());
  }

  State state_;
};

}  // namespace cusk::random
