#pragma once

// The parameters of the distributions, under NumPy's names. All must be finite. One that NumPy
// gives no default is a std::optional here, and leaving it out throws.

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <cusk/core/array.hpp>
#include <cusk/core/detail/by_name.hpp>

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
  detail::ByName by_name{};
  double low = 0;
  double high = 1;
};

struct IntegersOptions {
  detail::ByName by_name{};
  detail::AnyInteger low = 0;
  std::optional<detail::AnyInteger> high{};
  bool endpoint = false;  ///< Whether `high` itself can be drawn.
};

struct NormalOptions {
  detail::ByName by_name{};
  double loc = 0;
  double scale = 1;
};

/// Those of the normal distribution that the logarithm follows.
struct LognormalOptions {
  detail::ByName by_name{};
  double mean = 0;
  double sigma = 1;
};

struct ExponentialOptions {
  detail::ByName by_name{};
  double scale = 1;
};

struct GammaOptions {
  detail::ByName by_name{};
  std::optional<double> shape{};
  double scale = 1;
};

struct BetaOptions {
  detail::ByName by_name{};
  std::optional<double> a{};
  std::optional<double> b{};
};

struct ChisquareOptions {
  detail::ByName by_name{};
  std::optional<double> df{};
};

struct StandardTOptions {
  detail::ByName by_name{};
  std::optional<double> df{};
};

struct PoissonOptions {
  detail::ByName by_name{};
  double lam = 1;  ///< At most 1e15.
};

struct BinomialOptions {
  detail::ByName by_name{};
  std::optional<std::int64_t> n{};  ///< At most 1e15.
  std::optional<double> p{};
};

struct ChoiceOptions {
  detail::ByName by_name{};
  bool replace = true;
  /// A weight for each item. They need not sum to one.
  std::optional<Array<const double>> p{};
  int axis = 0;
};

struct ShuffleOptions {
  detail::ByName by_name{};
  int axis = 0;
};

}  // namespace random
}  // namespace cusk
