#pragma once

#include <cstdint>
#include <optional>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/reduce_options.hpp>

namespace cusk::fft {

/// Which direction is divided by the length. With `ortho`, each is divided by its square root.
enum class Norm { backward, ortho, forward };

struct Options {
  detail::ByName by_name{};

  /// The signal's length. The input is cut, or padded with zeros, to fit.
  std::optional<std::int64_t> n{};
  int axis = -1;
  Norm norm = Norm::backward;
  /// Lets the transform destroy a writable input, and return its memory.
  bool overwrite_x = false;
};

struct NdOptions {
  detail::ByName by_name{};

  /// The signal's length along each of `axes`; -1 stands for the default.
  Shape shape{};
  /// By default the last two for a 2-D form; otherwise as many as `shape` has, or all.
  AxisSelection axes{};
  Norm norm = Norm::backward;
  bool overwrite_x = false;
};

/// For sine transforms too.
struct DctOptions {
  detail::ByName by_name{};
  int type = 2;
  std::optional<std::int64_t> n{};
  int axis = -1;
  Norm norm = Norm::backward;
  bool overwrite_x = false;
  /// Weights the ends so that `ortho` gives an orthogonal matrix. By default, on with `ortho`.
  std::optional<bool> orthogonalize{};
};

struct DctnOptions {
  detail::ByName by_name{};
  int type = 2;
  Shape shape{};
  AxisSelection axes{};
  Norm norm = Norm::backward;
  bool overwrite_x = false;
  std::optional<bool> orthogonalize{};
};

}  // namespace cusk::fft
