#pragma once

#include <memory>
#include <tuple>

#include <cusk/linalg/factorizations.hpp>

#include "factor/stack.hpp"

namespace cusk::detail::factor {

struct Triangle {
  bool lower;
  bool unit_diagonal = false;
  linalg::Trans trans = linalg::Trans::none;
};

/// LAPACK's routines, on each matrix of a stack and in place. No extent is zero. `info` starts at
/// zero, and has one element for each item. Other arrays have a row for each.
template <class T>
class Routines {
 public:
  virtual ~Routines() = default;

  virtual void lu(const Stack<T>& a, const Array<int>& pivots, const Array<int>& info) = 0;
  virtual void solve_lu(const Stack<T>& lu, const Array<const int>& pivots, linalg::Trans trans,
                        const Stack<T>& b) = 0;
  virtual void solve_triangular(const Stack<T>& a, Triangle triangle, const Stack<T>& b) = 0;

  /// Reads and writes the lower triangle.
  virtual void cholesky(const Stack<T>& a, const Array<int>& info) = 0;

  /// Leaves R and the reflectors, and fills the first columns of Q if `q` has any.
  virtual void qr(const Stack<T>& a, const Stack<T>& q, const Array<int>& info) = 0;

  /// a is stored whole. It becomes the vectors if they are wanted, and is lost otherwise.
  virtual void eigh(const Stack<T>& a, const Array<Real<T>>& values, bool wants_vectors,
                    const Array<int>& info) = 0;

  /// a has no more columns than rows, and is lost. Without columns in `u`, there are no vectors.
  virtual void svd(const Stack<T>& a, const Array<Real<T>>& values, const Stack<T>& u,
                   const Stack<T>& vh, const Array<int>& info) = 0;
};

/// LAPACK or cuSOLVER, one matrix after another.
template <class T>
class Vendor : public Routines<T> {
 public:
  /// Values and vectors are packed as for unpack_pairs if T is real. `vectors` may be empty.
  virtual void eig(const Stack<T>& a, const Stack<T>& values, const Stack<T>& vectors,
                   const Array<int>& info) = 0;
};

/// Where divide and conquer would need a longer workspace, eigh and svd take the QR iteration.
template <class T>
std::unique_ptr<Vendor<T>> lapack(int64_t most_workspace = INT32_MAX);
template <class T>
std::unique_ptr<Vendor<T>> cusolver(Device device);

/// Picks one of the four forms of a vendor's routine.
template <class T, class S, class D, class C, class Z>
auto routine_for(S s, D d, C c, Z z) {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0)>(std::tuple(s, d, c, z));
}

/// Our own kernels, on all the matrices at once.
template <class T>
std::unique_ptr<Routines<T>> batched();

template <class T>
std::unique_ptr<Vendor<T>> vendor(Device device);

enum class Work : std::uint8_t { elimination, rotations };

/// A team of lanes is slow on a large matrix, so that pays only where a GPU can work on many at
/// once. Jacobi's rotations take some ten times the work of an elimination.
inline bool suits_batched(Device device, int64_t count, int size, Work work) {
  if (size <= 32) return count > 1;
  return device.is_cuda() && size <= (work == Work::elimination ? 128 : 64) && count >= size;
}

template <class T>
std::unique_ptr<Routines<T>> routines_for(const Stack<T>& a, Work work = Work::elimination) {
  const int size = greater(a.rows(), a.columns());
  if (suits_batched(a.device(), a.count(), size, work)) return batched<T>();
  return vendor<T>(a.device());
}

}  // namespace cusk::detail::factor
