#pragma once

#include <memory>
#include <string>

#include <cusk/internal/space.hpp>
#include <cusk/linalg/null_space.hpp>

namespace cusk::detail {

struct DotsScratch;

/// Removes a vector's part in a null space. A shared handle.
template <class T>
class Projection {
 public:
  /// Throws, with the option's name, for vectors of another length or that depend on each other.
  /// Waits.
  Projection(const linalg::NullSpace& vectors, std::int64_t length, Device device,
             const Space& space, const std::string& name = "null_space", std::int64_t most = 1000);

  /// Orthonormal rows.
  const Array<T>& basis() const { return basis_; }

  /// Neither waits nor allocates.
  void remove_from(const Array<T>& v) const { remove(static_cast<int>(basis_.shape(0)), v); }

  /// The norm of what the last call removed. Waits.
  double removed_norm() const;

 private:
  void remove(int vectors, const Array<T>& v) const;

  Array<T> basis_;
  Buffer weights_;
  std::shared_ptr<const DotsScratch> scratch_;
};

}  // namespace cusk::detail
