#pragma once

// The parameters of the distributions, under NumPy's names. All must be finite. One that NumPy
// gives no default is a std::optional here, and leaving it out throws.

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <cusk/core/array.hpp>

namespace cusk {

namespace detail {

/// A value of any integer type, from -2^63 to 2^64 - 1.
struct AnyInteger {
  template <std::integral I>
  constexpr AnyInteger(I value) : bits(static_cast<std::uint64_t>(+value)) {
    if constexpr (std::is_signed_v<I>) negative = value < 0;
  }
  std::uint64_t bits;
  bool negative = false;
};

}  // namespace detail

namespace random {

struct UniformOptions {
  double low = 0;
  double high = 1;
};

struct IntegersOptions {
  detail::AnyInteger low = 0;
  std::optional<detail::AnyInteger> high{};
  bool endpoint = false;  ///< Whether `high` itself can be drawn.
};

struct NormalOptions {
  double loc = 0;
  double scale = 1;
};

/// Those of the normal distribution that the logarithm follows.
struct LognormalOptions {
  double mean = 0;
  double sigma = 1;
};

struct ExponentialOptions {
  double scale = 1;
};

struct GammaOptions {
  std::optional<double> shape{};
  double scale = 1;
};

struct BetaOptions {
  std::optional<double> a{};
  std::optional<double> b{};
};

struct ChisquareOptions {
  std::optional<double> df{};
};

struct StandardTOptions {
  std::optional<double> df{};
};

struct PoissonOptions {
  double lam = 1;  ///< At most 1e15.
};

struct BinomialOptions {
  std::optional<std::int64_t> n{};  ///< At most 1e15.
  std::optional<double> p{};
};

struct ChoiceOptions {
  bool replace = true;
  /// A weight for each item. They need not sum to one.
  std::optional<Array<const double>> p{};
  int axis = 0;
};

struct ShuffleOptions {
  int axis = 0;
};

}  // namespace random
}  // namespace cusk
