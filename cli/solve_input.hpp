#pragma once

// From the arguments of a solve to its operands and options.

#include <optional>

#include <cusk/linalg.hpp>

#include "commands.hpp"
#include "hints.hpp"
#include "operand.hpp"

namespace cli {

struct Operands {
  Operands(Operand a, const SolveArguments& arguments);

  Operand matrix;
  std::optional<Operand> rhs, guess, null_space, near_null_space, coordinates;
  HintFiles hints;

  bool is_complex() const {
    return matrix.is_complex() || (rhs && rhs->is_complex()) || (guess && guess->is_complex()) ||
           (null_space && null_space->is_complex());
  }
};

cusk::linalg::SolverOptions options_of(const SolveArguments& arguments);
void require_usable_outputs(const Operands& operands, const SolveArguments& arguments);

/// A matrix that is not square gets least squares, unless another method is named.
void suit_method_to(const Operand& matrix, cusk::linalg::SolverOptions& options);

/// Of a solid or a shell with these coordinates. Throws unless they suit the rows and the options.
std::int64_t unknowns_at_node(const Operand& coordinates, std::int64_t rows,
                              const cusk::linalg::SolverOptions& options);

/// A file's doubles are rounded only here, since a reader refuses to change a value.
template <class T, class Given>
auto rounded(const Given& given) {
  if constexpr (std::is_same_v<T, typename Given::value_type>) {
    return given;
  } else if constexpr (cusk::ArrayLike<Given>) {
    return cusk::Array<T>(cusk::astype<T>(given));
  } else {
    return given.template astype<T>();
  }
}

template <class T>
using Wide = std::conditional_t<cusk::detail::is_complex<T>, std::complex<double>, double>;
template <class T>
using Narrow = std::conditional_t<cusk::detail::is_complex<T>, std::complex<float>, float>;

}  // namespace cli
