#pragma once

// The table of methods. Their names, the program's help and the report of unused options follow
// from it.

#include <array>
#include <span>
#include <string_view>

#include <cusk/linalg/options.hpp>

#include "krylov/krylov.hpp"

namespace cusk::detail {

enum class MethodFamily : std::uint8_t { general, cg, minres, least_squares };

struct MethodRow {
  /// The basis vectors that the options ask for.
  struct Sizes {
    int restart, shadow_vectors;
  };

  linalg::Method kind;
  std::string_view name;
  MethodFamily family;

  /// Null where the solver turns the name into another method.
  KrylovPointer (*make)(const Problem&, Sizes);

  /// Those that it reads, beside the ones that all methods do.
  std::array<std::string_view, 1> options{};
};

std::span<const MethodRow> method_table();
const MethodRow& row_of(linalg::Method method);

inline bool is_cg(linalg::Method method) { return row_of(method).family == MethodFamily::cg; }
inline bool needs_hermitian(linalg::Method method) {
  return is_cg(method) || row_of(method).family == MethodFamily::minres;
}
inline bool is_least_squares(linalg::Method method) {
  return row_of(method).family == MethodFamily::least_squares;
}

}  // namespace cusk::detail
