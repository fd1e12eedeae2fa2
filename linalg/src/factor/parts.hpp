#pragma once

// Element-wise work on stacks, around the factorizations. None of it waits, unless it says so.

#include <complex>

#include "factor/stack.hpp"

namespace cusk::detail::factor {

enum class Part : std::uint8_t {
  lower,
  upper,
  unit_lower,
  unit_upper,
  identity,
  hermitian_from_lower,
  hermitian_from_upper,
};

/// Keeps that part, and sets the other elements as it implies.
template <class T>
void reduce_to(Part part, const Stack<T>& a);

template <class T>
void conjugate_in_place(const Stack<T>& a);
template <class T>
void transpose_in_place(const Stack<T>& a);

/// Makes LAPACK's row swaps, or undoes them.
template <class T>
void swap_rows(const Stack<T>& a, const Array<const int>& pivots, bool undoes);

/// From the LU factors, without overflow on the way. Each output has one element for each item.
template <class T>
void determinants(const Stack<T>& lu, const Array<const int>& pivots, const Array<T>& value,
                  const Array<T>& sign, const Array<Real<T>>& logarithm);

/// LAPACK's eigenvalues and vectors of real matrices, as complex ones. `parts` has the real parts
/// in one column and the imaginary ones in the next.
template <class R>
void unpack_pairs(const Stack<R>& parts, const Stack<R>& packed,
                  const Stack<std::complex<R>>& values, const Stack<std::complex<R>>& vectors);

/// These wait.
void require_accepted(const Array<const int>& info);

/// The first of LAPACK's `info` that is not zero.
std::optional<Failure> first_failure(const Array<const int>& info);
template <class T>
std::optional<Failure> first_zero_on_diagonal(const Stack<T>& a);

}  // namespace cusk::detail::factor
