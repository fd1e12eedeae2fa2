#pragma once

#include <cusk/core/creation.hpp>

#include "base/vector_scratch.hpp"
#include "krylov/iteration.hpp"
#include "operator/fast_operator.hpp"

namespace cusk::detail {

template <class T>
struct ProductVectors {
  Array<T> x, y;
  std::optional<Array<T>> against{};

  /// From room_beside, where y's old values are kept. Otherwise y may be written after a stop.
  std::optional<Array<T>> room{};
};

template <class T>
std::optional<Array<T>> room_beside(const FastOperator& a) {
  const bool fuses = a.is_sliced() || a.adjoint_slices() != nullptr;
  return fuses ? std::nullopt : std::optional(empty<T>(a.shape()[0], a.device()));
}

/// The product that Iteration::Product describes, with the sums against^H y and y^H y.
template <class T>
void multiply_and_sum(const FastOperator& a, const ProductVectors<T>& vectors, Iteration* iteration,
                      const VectorScratch& scratch, bool backwards);

}  // namespace cusk::detail
