#pragma once

// The program runs on four ranks. A test must not ASSERT: a rank that left would hold up the rest.

#include <filesystem>
#include <functional>

#include <cusk/distributed.hpp>

#include "amg/systems.hpp"

namespace support {

using cusk::distributed::Range;

template <class T>
using Spread = cusk::distributed::Matrix<T>;

/// Some of the program's ranks, in the reverse of their order in the world.
struct Group {
  MPI_Comm comm;
  int rank;
  int size;

  bool is_last() const { return rank + 1 == size; }

  /// Of uneven lengths, in multiples of `unit`. Of four ranks, the second has nothing.
  Range share_of(std::int64_t total, std::int64_t unit = 1) const;

  template <class T>
  Spread<T> spread(const Matrix& a, std::int64_t unit = 1) const {
    const auto [first, count] = share_of(a.rows, unit);
    return {comm, first, to_device<T, std::int64_t>(a)(cusk::slice(first, first + count))};
  }

  /// On every rank.
  Vector whole(const Vector& own) const;

  template <class T>
  Vector whole(const cusk::Array<T>& own) const {
    return whole(to_reference(own));
  }

  /// The first rank's.
  std::string shared(std::string text) const;
};

/// Calls `test` on groups of each size from `least` to four.
void on_groups(const std::function<void(const Group&)>& test, int least = 1);

template <class T>
cusk::Array<T> part_of(const Vector& whole, Range own) {
  return to_device<T>({whole.begin() + own.first, whole.begin() + own.first + own.count});
}

/// A System, spread over a group.
template <class T>
struct DistributedSystem {
  DistributedSystem(const Group& ranks, const System<T>& serial, std::int64_t unit = 1)
      : group(ranks),
        matrix(to_reference(serial.a)),
        rhs(to_reference(serial.b)),
        a(ranks.spread<T>(matrix, unit)),
        b(part_of<T>(rhs, a.rows())),
        x(cusk::zeros<T>(a.columns().count)) {}

  Report solve(const cusk::linalg::SolverOptions& options = {}) const {
    x.assign(T(0));
    return Solver<T>(a, options).solve(b, x);
  }

  double true_residual() const { return reference::relative_residual(matrix, group.whole(x), rhs); }

  Group group;
  Matrix matrix;
  Vector rhs;
  Spread<T> a;
  cusk::Array<T> b, x;
};

}  // namespace support
